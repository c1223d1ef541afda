"""What a graph lets flow learn, and how a question becomes a walk."""

from collections.abc import Sequence

import numpy as np

from kinpath.arrays import Mask
from kinpath.graph import Neighbourhoods, Snapshot
from kinpath.reasoning.flow.affinity import Affinity, Tables
from kinpath.reasoning.flow.config import Config
from kinpath.reasoning.flow.lists import Lists
from kinpath.reasoning.flow.network import Network
from kinpath.reasoning.flow.walk import Walk
from kinpath.reasoning.interface import Question
from kinpath.schema import BOUGHT_TOGETHER, CO_CHOSEN, KINDS, SIMILAR_TEXT, USER, Kind, Relation, query_label, stated_by

TASKS = 4
"""Substitutes and complements, among all items or among the unlinked. Recommendations have a network of their own."""
FEWEST_EXAMPLES = 100


def learnable(graph: Snapshot) -> tuple[Kind, ...]:
    """The kinds for which the graph states enough answers, and enough other facts to find them by."""

    def examples(relation: Relation | None) -> int:
        if relation is None:
            return 0
        facts = graph.facts[graph.among(relation)]
        return len(facts) - (len(np.unique(facts.head)) if relation.is_interaction else 0)

    return tuple(kind for kind in KINDS if examples(stated_by(kind, graph.relations)) >= FEWEST_EXAMPLES)


def answerable(graph: Snapshot) -> tuple[Kind, ...]:
    """The kinds that can be learned, and those whose untrained walk has any facts to follow."""
    present, learned = [graph.relations[number] for number in np.unique(graph.facts.relation)], learnable(graph)
    has_users = any(relation.is_interaction for relation in present)
    return tuple(
        kind
        for kind in KINDS
        if kind in learned or (has_users if kind == "recommendations" else any(_suits(kind, r) for r in present))
    )


def start_walk(
    graph: Neighbourhoods,
    network: Network,
    config: Config,
    tables: Tables,
    questions: Sequence[Question],
    trained: bool,
) -> Walk:
    """Walk and shortlist for questions that are all about items, or all about users. The first sets top and filter."""
    first, sizes = questions[0], [len(question.queries) for question in questions]
    for_users, queries = query_label(first.kind) == USER, np.concatenate([q.queries for q in questions])
    task = np.repeat([0 if for_users else KINDS.index(q.kind) + 2 * q.unlinked for q in questions], sizes)
    graph.reach(queries, config.fanout[0])  # in one round trip, what would otherwise be read slot by slot
    known = [question.known(graph) for question in questions]
    owner = np.concatenate([own + before for (own, _), before in zip(known, np.cumsum([0, *sizes]), strict=False)])
    affinity = Affinity(graph, config, tables, queries, for_users)
    walk = Walk(network, affinity, task, _open_slots(graph.relations, config, None if trained else first.kind))
    barred = Lists.of(owner, np.concatenate([node for _, node in known]), len(queries))
    walk.choose(max(config.shortlist, first.top), barred, first.allowed)
    return walk


def _suits(kind: Kind, relation: Relation) -> bool:
    """Without examples: substitutes are alike in content, and complements are chosen together."""
    if kind == "substitutes":
        return relation.is_attribute or relation == SIMILAR_TEXT
    together = relation.is_interaction or relation in (CO_CHOSEN, BOUGHT_TOGETHER, stated_by(kind, [relation]))
    return together or kind == "recommendations"


def _open_slots(relations: Sequence[Relation], config: Config, untrained: Kind | None) -> Mask:
    shut = {SIMILAR_TEXT: not config.text, CO_CHOSEN: not config.co_chosen}
    is_open = np.repeat([not shut.get(r) and (not untrained or _suits(untrained, r)) for r in relations], 2)
    is_open[2 * relations.index(CO_CHOSEN) + 1] = False  # its weights are about what follows from the head
    return is_open
