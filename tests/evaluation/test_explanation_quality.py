from dataclasses import replace

import numpy as np
import pytest
import torch

from kinpath.core.schema import KINDS, query_label
from kinpath.cypher.state import read_state
from kinpath.evaluation.faithfulness import faithfulness
from kinpath.evaluation.metrics import summarise
from kinpath.evaluation.paths import path_quality
from kinpath.evaluation.surgery import Route, Surgery
from kinpath.reasoning.flow import Flow
from kinpath.reasoning.interface import Answers, Question


@pytest.fixture(scope="module")
def reasoner(shop):
    return shop.space.generations.served(read_state(shop.space.database)).model.reasoner


@pytest.fixture(scope="module")
def long_route(reasoner, snapshot):
    answers = reasoner.answer(snapshot, Question("recommendations", snapshot.nodes("User")[:40]))
    return next(
        Route.unpadded(n, s) for n, s in zip(answers.nodes[:, 0], answers.slots[:, 0], strict=True) if s[2] >= 0
    )


def facts_on(graph, route):
    facts, found = graph.facts, np.zeros(len(graph.facts), bool)
    for start, slot, end in zip(route.nodes, route.slots, route.nodes[1:], strict=False):
        head, tail = (end, start) if slot % 2 else (start, end)
        found |= (facts.head == head) & (facts.relation == slot // 2) & (facts.tail == tail)
    return found


def figures_of(reasoner, snapshot, kind, sample):
    drops = faithfulness(reasoner, snapshot, Question(kind, snapshot.nodes(query_label(kind))), 0, sample)
    return {figure.metric: figure for figure in summarise(drops, 0)}


@pytest.mark.parametrize("kind", KINDS)
def test_the_shown_path_matters_more_than_another(reasoner, snapshot, kind):
    if kind == "substitutes":  # in the sample all of a type are described alike, so that step singles none out
        reasoner = Flow.train(snapshot, 0, torch.device("cpu"), kinds=[kind], steps=60, text=False)
    figures = figures_of(reasoner, snapshot, kind, 120)
    assert figures["lead_over_random"].queries >= 30
    assert figures["lead_over_random"].low > 0
    assert figures["drop_shown"].value > 1.5 * figures["drop_random"].value


def test_surgery_equals_a_rebuilt_graph_and_leaves_no_scar(snapshot, long_route):
    def assert_same_neighbours(graph, other):
        for slot in range(2 * len(snapshot.relations)):
            np.testing.assert_equal(*(each.group(np.arange(len(snapshot.ids)), slot) for each in (graph, other)))

    surgery = Surgery(snapshot, np.arange(0))
    rebuilt = replace(snapshot, facts=snapshot.facts[~facts_on(snapshot, long_route)])
    with surgery.without(long_route) as graph:
        assert_same_neighbours(graph, rebuilt)
    assert_same_neighbours(surgery.graph, snapshot)


def test_a_control_is_another_true_path_between_the_same_ends(snapshot, long_route):
    slots = np.array([2 * n + back for n, r in enumerate(snapshot.relations) if not r.is_derived for back in (0, 1)])
    surgery, rng = Surgery(snapshot, slots), np.random.default_rng(0)
    drawn = {surgery.another(long_route, rng) for _ in range(20)}
    assert len(drawn) > 5 and long_route not in drawn
    for route in drawn:
        assert route.nodes[::3] == long_route.nodes[::3] and len(set(route.nodes)) == 4
        assert set(route.slots) <= set(slots)
        assert snapshot.facts.weight[facts_on(snapshot, route)].tolist() == [1, 1, 1]


def test_diversity_counts_patterns_and_a_hub_counts_only_on_the_way():
    nodes = np.array([[0, 9, 1, -1], [0, 8, 2, -1], [0, 9, -1, -1], [0, 3, 9, 4]])[:, None]
    slots = np.array([[0, 1, -1], [0, 1, -1], [2, -1, -1], [2, 0, 1]])[:, None]
    answers = Answers(np.zeros(4, int), np.array([1, 2, 9, 4]), np.ones(4), nodes, slots, np.ones((4, 1)))
    quality = path_quality(answers, np.isin(np.arange(10), [0, 9]), 2)
    np.testing.assert_equal(quality, {"path_diversity": [0.75, np.nan], "hub_share": [0.5, np.nan]})
