"""How items are ranked for a kind that the data gives no examples of."""

from collections.abc import Collection

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from kinpath.core.arrays import Floats
from kinpath.core.schema import ALSO_VIEWED, CO_ORDERED, SIMILAR_TEXT, Kind, Relation
from kinpath.reasoning.flow.tables import TERMS
from kinpath.reasoning.flow.walk import Walk

MASS = 0.4
"""What an item's log-mass counts for."""
WEIGHTS = {
    # text, terms, attributes, users, partners, orders, popularity, vectors, bias
    "substitutes": (1, 4, 2, 4, 2, 0, 0.25, 0.75, 2),
    "complements": (0.3, 4, 0.5, 3, 0, 0, 0.4, 1.5, 2),
    "recommendations": (1, 0, 4, 0, 0, 0, 0, 0, 0),
}
WITH_ORDERS = WEIGHTS | {"substitutes": (1, 4, 2, 4, 2, 0, 0.25, 0, 0), "complements": (0, 0, 0, 0, 0, 30, 0, 0, 0)}
"""Orders tell substitutes from complements. The fused vectors are fitted on them too, and draw the two together."""


def suits(kind: Kind, relation: Relation, relations: Collection[Relation]) -> bool:
    """Whether an untrained walk follows the relation. Likeness gives complements only where there are no orders."""
    is_content = relation.is_attribute or relation.is_background or relation in (SIMILAR_TEXT, ALSO_VIEWED)
    if kind == "substitutes":
        return is_content and not relation.is_link
    return not (is_content and kind == "complements" and CO_ORDERED in relations)


def merit(walk: Walk, kind: Kind) -> Tensor:
    """(queries, longest list)"""
    affinity, items, tables = walk.affinity, walk.shortlist, walk.affinity.tables
    users, partners, orders = (
        affinity.sums(table, items)[:, 0] for table in (tables.same_users, tables.same_partners, tables.same_orders)
    )
    # Rivals have the same buyers and the same partners, but are seldom in one order.
    apart = np.maximum(users - orders, 0) ** 0.5, np.maximum(partners - 2 * orders, 0)
    likeness = affinity.of_nodes(items)
    content = likeness[:, 0], _shared_terms(walk), _shared_attributes(walk)
    vectors = likeness[:, -2:] if walk.config.fused else np.zeros((len(likeness), 2))
    weights = (WITH_ORDERS if CO_ORDERED in walk.graph.relations else WEIGHTS)[kind]
    score = np.column_stack([*content, *apart, orders, np.log1p(_users_of(walk)), vectors]) @ weights
    return (MASS * walk.log_mass() + walk.padded(walk.tensor(score).float())).masked_fill(walk.empty, -1e4)


def _shared_terms(walk: Walk) -> Floats:
    tables, items = walk.affinity.tables, walk.shortlist
    if not tables.terms:
        return np.zeros(len(items.node), np.float32)
    bounds, term, weight = tables.terms
    terms = sp.csr_array((weight[:, 0], term, bounds), shape=(len(bounds) - 1, TERMS))
    own, other = (tables.rows(walk.graph, nodes) for nodes in (walk.affinity.queries[items.owner], items.node))
    return np.asarray(terms[own].multiply(terms[other]).sum(1))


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
