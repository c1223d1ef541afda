from dataclasses import replace

import numpy as np
import pytest
import torch
from planted import ITEMS, SERIES, SIZE, planted, snapshot

from kinpath.core.errors import StateError
from kinpath.core.schema import ALSO_VIEWED, ITEM, USER, Relation, query_label
from kinpath.embeddings.fusion import fuse
from kinpath.reasoning.flow import Flow, kernels, training
from kinpath.reasoning.interface import Question

CPU = torch.device("cpu")
BRAND, BOUGHT = Relation("PRODUCED_BY", ITEM, "Brand"), Relation("PURCHASED", USER, ITEM)
TAG = Relation("HAS_TAG", ITEM, "Tag")


def without_links(graph, items):
    facts = graph.facts
    return graph.keeping(~(graph.among(ALSO_VIEWED) & (np.isin(facts.head, items) | np.isin(facts.tail, items))))


def tagged(series_are_tags):
    """Items are viewed with others of their series, and lie on six shelves of twenty. Some have lost their links."""
    items, rng = np.arange(ITEMS), np.random.default_rng(0)
    shelves = np.concatenate([rng.permutation(ITEMS) // 20 + 18 * n for n in range(6)])
    heads = np.repeat(items, 2)
    links = heads, heads - heads % SIZE + (heads + np.tile([1, 2], ITEMS)) % SIZE, 1
    if series_are_tags:
        parts = {TAG: (np.tile(items, 7), np.r_[shelves, 108 + items // SIZE], 1)}
    else:
        parts = {Relation(f"HAS_{n}", ITEM, "Tag"): (items, own, 1) for n, own in enumerate(np.split(shelves, 6))}
        parts[TAG] = items, 108 + items // SIZE, 1
    return without_links(snapshot(parts | {ALSO_VIEWED: links}, {ITEM: ITEMS, "Tag": 168}), items[::SIZE]), items[
        ::SIZE
    ]


@pytest.mark.parametrize("series_are_tags", [False, True], ids=["by relation", "by node"])
def test_with_few_edges_only_the_learned_policy_finds_the_planted_answers(series_are_tags, monkeypatch):
    """Where one relation leads to series and shelves alike, nothing but a choice between nodes can tell them apart."""
    graph, new = tagged(series_are_tags)
    monkeypatch.setattr(training, "LINK_ROUND", ("cold",))

    def found(policy):
        model = Flow.train(graph, 0, CPU, steps=100, edges=(20, 21, 0), policy=policy, linear=False)
        walk = model.walk(graph, Question("substitutes", new))
        assert np.add.reduceat(walk.hops[1].size, walk.hops[1].bounds[:-1]).max() <= 21
        return (new[walk.shortlist.owner] // SIZE == walk.shortlist.node // SIZE).sum() / (len(new) * (SIZE - 1))

    assert found("learned") > 0.95
    assert max(found("uniform"), found("popularity")) < 0.7


def test_a_list_that_the_policys_edges_cannot_fill_is_filled_by_a_wider_walk():
    graph, new = tagged(series_are_tags=True)
    model, question = Flow.train(graph, 0, CPU, steps=1, edges=(20, 21, 0)), Question("substitutes", new[:5], top=40)
    assert np.diff(model.walk(graph, question).shortlist.bounds).max() < 40
    assert model.answer(graph, question).owner.tolist() == np.repeat(np.arange(5), 40).tolist()


@pytest.mark.parametrize("kind", ["complements", "recommendations"])
def test_without_links_the_fused_vectors_tell_tastes_apart(kind):
    """One brand puts all items within reach. Few of a taste's items share a user, but chains of users join them."""
    rng, users = np.random.default_rng(0), np.arange(360)
    chosen = np.concatenate([rng.choice(30, 3, replace=False) * 4 + user % 4 for user in users])
    parts = {BRAND: (np.arange(120), 0, 1), BOUGHT: (np.repeat(users, 3), chosen, 1)}
    graph = fuse(snapshot(parts, {ITEM: 120, "Brand": 1, USER: len(users)}), 0, CPU)
    unknowable = replace(graph, vectors=graph.vectors * np.nan)  # they know the facts that training hides
    model = Flow.train(unknowable, 0, CPU, kinds=[kind], steps=40, linear=False)

    def right(vectors):
        question = Question(kind, graph.nodes(query_label(kind))[:120], top=25)
        answers = model.answer(replace(graph, vectors=vectors), question)
        return (answers.owner % 4 == answers.item % 4).mean()

    assert right(graph.vectors) > right(rng.permutation(graph.vectors)) + 0.03


def test_an_item_that_came_after_training_is_answered():
    graph, related = planted(users=False)
    model = Flow.train(without_links(graph, [0]), 0, CPU, steps=100)
    renamed = replace(without_links(graph, [0]), ids=np.r_[np.array(["A-new"], object), graph.ids[1:]])
    answers = model.answer(renamed, Question("substitutes", np.array([0]), top=3))
    assert related(0, answers.item).all()
    assert len(answers.item) == 3


def test_with_no_examples_substitutes_come_from_content_and_shares_are_exact():
    graph = snapshot(
        {BRAND: ([0, 1, 2, 3], [0, 0, 0, 1], 1), SERIES: ([0, 1], [0, 0], 1)}, {ITEM: 4, "Brand": 2, "Series": 1}
    )
    model = Flow.train(graph, 0, CPU)
    assert (model.kinds, model.from_content) == (("substitutes",), ("substitutes",))
    answers = model.answer(graph, Question("substitutes", np.array([0, 3])))
    assert (answers.owner.tolist(), answers.item.tolist()) == ([0, 0], [1, 2])
    # Half of the mass goes to the series of two, and half to the brand of three: 1/4 and 1/6 arrive.
    assert answers.share[0] == pytest.approx([0.6, 0.4, 0], abs=1e-3)
    assert answers.slots[0, 0, 0] == graph.slot(SERIES)


def test_from_content_several_shared_attributes_beat_one_rare_one():
    common = {Relation(f"HAS_{n}", ITEM, f"Common{n}"): ([0, 1, *range(3 + 9 * n, 12 + 9 * n)], 0, 1) for n in range(4)}
    counts = {ITEM: 39, "Series": 1} | {f"Common{n}": 1 for n in range(4)}
    graph = snapshot(common | {SERIES: ([0, 2], 0, 1)}, counts)
    assert Flow.train(graph, 0, CPU).answer(graph, Question("substitutes", np.array([0]), top=2)).item.tolist() == [
        1,
        2,
    ]


def test_users_with_one_interaction_each_get_recommendations():
    graph = snapshot({BRAND: ([0, 1], [0, 0], 1), BOUGHT: ([0, 1], [0, 2], 1)}, {ITEM: 3, "Brand": 1, USER: 2})
    answers = Flow.train(graph, 0, CPU).answer(graph, Question("recommendations", graph.nodes(USER)))
    assert (answers.owner.tolist(), answers.item.tolist()) == ([0], [1])


def test_a_bad_rating_leads_nowhere():
    graph = snapshot({BRAND: ([0, 1], [0, 0], 1), BOUGHT: ([0], [0], 0)}, {ITEM: 2, "Brand": 1, USER: 1})
    assert not len(Flow.train(graph, 0, CPU).answer(graph, Question("recommendations", graph.nodes(USER))).item)


def test_bare_items_are_refused():
    with pytest.raises(StateError, match="nothing to reason from"):
        Flow.train(snapshot({BRAND: ([], [], 1)}, {ITEM: 3, "Brand": 0}), 0, CPU)


def test_validation_stops_a_training_that_gains_nothing(monkeypatch):
    checks, validate = [], training._validate
    monkeypatch.setattr(training, "CHECK_EVERY", 5)
    monkeypatch.setattr(training, "_validate", lambda *given: checks.append(validate(*given)) or round(checks[-1], 2))
    Flow.train(planted(users=False)[0], 0, CPU, steps=100, rate=0.0)
    assert len(checks) == 1 + training.PATIENCE


@pytest.mark.parametrize("seed", range(20))
def test_heaviest_equals_a_stable_sort(seed):
    rng = np.random.default_rng(seed)
    mass = (rng.integers(0, 40, 300) * 10.0 ** rng.integers(-9, 1, 300)).astype(np.float32)
    node, barred, count = rng.permutation(300).astype(np.int32), np.arange(9, dtype=np.int32), int(rng.integers(1, 320))
    _, kept = kernels.heaviest(np.array([0, 300]), node, mass, count, np.array([0, 9]), barred, 300)
    order = np.argsort(-mass, kind="stable")
    assert set(kept) == set(node[order[(mass[order] > 0) & (node[order] >= 9)]][:count])


@pytest.mark.parametrize("seed", range(20))
def test_edges_go_to_the_larger_flows_and_stay_within_the_limit(seed):
    rng = np.random.default_rng(seed)
    flow, size, limit = rng.random(80).astype(np.float32) ** 4, rng.integers(1, 60, 80), int(rng.integers(200, 1500))
    given = kernels.allotted(np.array([0, 40, 80]), flow, size, limit)
    for flows, sizes, own in zip(*(np.split(column, 2) for column in (flow, size, given)), strict=True):
        assert (own <= sizes).all() and min(limit, sizes.sum()) * 0.8 <= own.sum() <= limit
        cut = own < sizes
        assert (np.diff(own[cut][np.argsort(flows[cut])]) >= 0).all()
