"""`infer --ray` on a real cluster of two workers, on loopback."""

import psutil
import pytest

from kinpath.api.cluster import cluster
from kinpath.api.infer import answer_lists
from kinpath.api.models import load_model
from kinpath.cypher.state import read_state
from kinpath.reasoning.interface import Question

pytestmark = pytest.mark.stress


def test_answers_equal_those_of_one_process_though_a_worker_is_killed(shop, snapshot, monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Ray's switch for staying on loopback
    pytest.importorskip("ray")
    reasoner, _ = load_model(shop.space, read_state(shop.space.database))
    questions = [Question("complements", part) for part in snapshot.nodes("Item").reshape(20, -1)]
    with cluster("local", answer_lists, reasoner, snapshot) as answer_all:
        results = answer_all(questions)
        found = [next(results)]
        family = psutil.Process().children(recursive=True)
        next(child for child in family if child.name().startswith("ray::_answer") or child.name() == "ray::IDLE").kill()
        found += results
    for question, lists in zip(questions, found, strict=True):
        expected = answer_lists(reasoner, snapshot, question)
        assert (lists.answers["item"], lists.steps) == (expected.answers["item"], expected.steps)
