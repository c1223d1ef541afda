"""How items are ranked for a kind that the data gives no examples of."""

import numpy as np
from torch import Tensor

from kinpath.arrays import Floats
from kinpath.reasoning.flow.walk import Walk
from kinpath.schema import CO_ORDERED, SIMILAR_TEXT, Kind, Relation

MASS, SHARED, USERS, PARTNERS, CHOSEN = 0.4, 4.0, 6.0, 2.0, 0.2
"""Beside the likeness of text: what counts for log-mass, shared attributes, users and partners, and log-popularity."""


def suits(kind: Kind, relation: Relation) -> bool:
    """Whether an untrained walk follows the relation. Substitutes are alike in content."""
    return kind != "substitutes" or relation.is_attribute or relation == SIMILAR_TEXT


def merit(walk: Walk, kind: Kind) -> Tensor:
    """(queries, longest list)"""
    affinity, items, tables = walk.affinity, walk.shortlist, walk.affinity.tables
    score = affinity.of_nodes(items)[:, 0] + SHARED * _shared_attributes(walk)
    if kind != "recommendations":
        users, partners, orders = (
            affinity.sums(table, items)[:, 0] for table in (tables.same_users, tables.same_partners, tables.same_orders)
        )
        if kind == "substitutes":  # the same people buy them, with the same partners, but seldom in one order
            score += np.maximum(USERS * (users - orders) + PARTNERS * (partners - 2 * orders), 0)
        elif CO_ORDERED in walk.graph.relations:
            score = 0.1 * score + 30 * orders
        else:
            score = 0.5 * score + USERS * users
        score += CHOSEN * np.log1p(_users_of(walk))
    return (MASS * walk.log_mass() + walk.padded(walk.tensor(score).float())).masked_fill(walk.empty, -1e4)


def _users_of(walk: Walk) -> Floats:
    chosen = [walk.graph.slot(relation) + 1 for relation in walk.graph.relations if relation.is_interaction]
    return np.asarray(walk.graph.reach(walk.shortlist.node, 0).degree[walk.shortlist.node[:, None], chosen].sum(1))


def _shared_attributes(walk: Walk) -> Floats:
    """(shortlisted,): the Adamic-Adar sum, in which a rare attribute counts for more than a common one."""
    hop = walk.hops[1]
    is_attribute = np.repeat([relation.is_attribute for relation in walk.graph.relations], 2)[hop.slot]
    degree = hop.adjacency.degree[hop.frontier.node[hop.at], hop.slot]
    worth = is_attribute * (hop.slot % 2) / np.log(degree + 1)
    return walk.inflows[-1][1].times(walk.tensor(worth[:, None]).float())[:, 0].log1p().cpu().numpy()
