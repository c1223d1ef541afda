"""What a graph lets flow learn, and how a question becomes a walk."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from kinpath.core.arrays import Mask
from kinpath.core.graph import Neighbourhoods, Snapshot
from kinpath.core.schema import (
    CO_CHOSEN,
    CO_ORDERED,
    FOLLOWED_BY,
    KINDS,
    SIMILAR_TEXT,
    SUPPORT,
    Kind,
    Relation,
    stated_by,
)
from kinpath.reasoning.flow.affinity import Affinity
from kinpath.reasoning.flow.baskets import OrderAffinity
from kinpath.reasoning.flow.config import Config
from kinpath.reasoning.flow.histories import HistoryAffinity
from kinpath.reasoning.flow.lists import NodeLists
from kinpath.reasoning.flow.network import Network
from kinpath.reasoning.flow.tables import Tables
from kinpath.reasoning.flow.untrained import suits
from kinpath.reasoning.flow.walk import Walk
from kinpath.reasoning.holdout import hold_out
from kinpath.reasoning.interface import Question

Teacher = Literal["links", "orders", "choices", "histories"]
"""What a network learns from. Each has a network of its own."""
FROM_EVENTS: tuple[Teacher, ...] = ("orders", "histories")
AFFINITIES: dict[Teacher | None, type[Affinity]] = {"orders": OrderAffinity, "histories": HistoryAffinity}
TASKS = 4
"""Substitutes and complements, among all items or among the unlinked."""
FEWEST_EXAMPLES = 100
FEWEST_SURE, FEWEST_LIKELY = 1000, 300
"""With fewer sure pairs to foresee, a network learns from likely ones too. With fewer of those, there is none."""
LINKS_FOR_A_PAIR = 10
"""Orders teach complements unless the shop's links outnumber the pairs that they show by more than this."""


def teachers(graph: Snapshot, config: Config) -> dict[Kind, Teacher]:
    """For each kind that the graph has enough examples of, where they come from."""

    def examples(relation: Relation | None) -> int:
        if relation is None:
            return 0
        facts = graph.facts[graph.among(relation)]
        return len(facts) - (len(np.unique(facts.head)) if relation.is_interaction else 0)

    counts = {kind: examples(stated_by(kind, graph.relations)) for kind in KINDS}
    found: dict[Kind, Teacher] = {kind: "links" for kind in KINDS[:2] if counts[kind] >= FEWEST_EXAMPLES}
    if CO_ORDERED in graph.relations and LINKS_FOR_A_PAIR * examples(CO_ORDERED) >= counts["complements"]:
        found.pop("complements", None)
        foreseen = hold_out(graph, "together", config.hidden_share, np.random.default_rng(0), 0, FEWEST_SURE).targets
        if sum(len(item) for item, _ in foreseen.values()) >= FEWEST_LIKELY:
            found["complements"] = "orders"
    if counts["recommendations"] >= FEWEST_EXAMPLES:
        returning = len(np.unique(graph.choices.user[graph.choices.visits_ago() > 0]))
        is_sequence = graph.choices.are_dated and 4 * returning >= FEWEST_EXAMPLES
        found["recommendations"] = "histories" if is_sequence or graph.choices.are_repeated else "choices"
    return found


def reads_vectors(graph: Snapshot, teacher: Teacher | None) -> bool:
    """Whether the fused vectors are evidence. A network needs them fitted again for each set of hidden facts.

    That pays only where neither links, orders nor times say which items go together.
    """
    has_links = any(relation.is_link for relation in graph.relations)
    return bool(graph.vectors.any()) and (teacher is None or (teacher == "choices" and not has_links))


def answerable(graph: Snapshot) -> tuple[Kind, ...]:
    """The kinds whose untrained walk has any facts to follow. Complements need some sign of what goes together."""
    present = [graph.relations[number] for number in np.unique(graph.facts.relation)]
    has_users = any(relation.is_interaction for relation in present)
    possible = {
        "substitutes": any(suits("substitutes", relation, present) for relation in present),
        "complements": has_users or CO_ORDERED in present or stated_by("complements", present),
        "recommendations": has_users,
    }
    return tuple(kind for kind in KINDS if possible[kind])


def start_walk(
    graph: Neighbourhoods,
    network: Network,
    config: Config,
    tables: Tables,
    questions: Sequence[Question],
    teacher: Teacher | None,
) -> Walk:
    """Walk and shortlist for questions that are all about items, or all about users. The first sets top and filter."""
    first, sizes = questions[0], [len(question.queries) for question in questions]
    queries = np.concatenate([question.queries for question in questions])
    task = np.repeat([KINDS.index(q.kind) + 2 * q.unlinked if teacher == "links" else 0 for q in questions], sizes)
    graph.reach(queries, config.fanout[0])  # in one round trip, what would otherwise be read slot by slot
    known = [question.known(graph) for question in questions]
    owner = np.concatenate([own + before for (own, _), before in zip(known, np.cumsum([0, *sizes]), strict=False)])
    affinity = AFFINITIES.get(teacher, Affinity)(graph, config, tables, queries)
    walk = Walk(network, affinity, task, _open_slots(graph.relations, config, None if teacher else first.kind))
    barred = NodeLists.of(owner, np.concatenate([node for _, node in known]), len(queries))
    walk.choose(first.top, barred, first.allowed)
    return walk


def _open_slots(relations: Sequence[Relation], config: Config, untrained: Kind | None) -> Mask:
    """A counted relation's weights are about what follows from the head, so it is never walked backwards."""
    shut = {SIMILAR_TEXT: not config.text, CO_CHOSEN: not config.co_chosen, FOLLOWED_BY: not config.co_chosen}
    is_open = [not shut.get(r) and (not untrained or suits(untrained, r, relations)) for r in relations]
    return np.array(
        [[forward, forward and r not in SUPPORT] for r, forward in zip(relations, is_open, strict=True)]
    ).ravel()
