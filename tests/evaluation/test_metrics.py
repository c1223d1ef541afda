import runpy

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from kinpath.evaluation.metrics import ranking_quality, summarise


def test_a_short_list_and_an_unanswered_query_count():
    targets = sp.csr_array([[0, 1, 1, 1], [1, 0, 0, 0]])
    quality = ranking_quality(np.array([0, 0]), np.array([0, 2]), targets, 2)
    second = 1 / np.log2(3)
    assert quality["ndcg"] == pytest.approx([second / (1 + second), 0])
    assert quality["recall"] == pytest.approx([1 / 3, 0])
    assert quality["precision"].tolist() == [0.5, 0]
    assert quality["hit_rate"].tolist() == [1, 0]


def test_metrics_equal_the_referees(shared):
    rng = np.random.default_rng(0)
    wanted = rng.random((300, 40)) < rng.random((300, 1)) * 0.5
    wanted[np.arange(300), rng.integers(40, size=300)] = True
    lists = {query: rng.permutation(40)[: rng.integers(14)].tolist() for query in range(300)}
    truth = pd.DataFrame(np.argwhere(wanted), columns=["query", "item"])
    expected = runpy.run_path(str(shared / "referee.py"))["measure"](lists, truth)

    owner, item = np.array([(query, item) for query, items in lists.items() for item in items]).T
    figures = summarise(ranking_quality(owner, item, sp.csr_array(wanted), 10), 0)
    assert {figure.metric: figure.value for figure in figures} == pytest.approx(expected, abs=5.1e-5)


def test_the_interval_is_about_two_standard_errors_and_skips_what_was_not_measured():
    values = np.random.default_rng(0).normal(5, 2, 400)
    (figure,) = summarise({"some": np.r_[values, np.nan], "none": np.full(3, np.nan)}, 0)
    assert figure.queries == 400
    margin = 1.96 * values.std() / 20
    assert [figure.value - figure.low, figure.high - figure.value] == pytest.approx([margin, margin], rel=0.15)
