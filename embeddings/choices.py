"""The two linear models of a graph: one over what users chose, which gives CO_CHOSEN, and one over the links."""

import numpy as np
import scipy.sparse as sp

from kinpath.embeddings.linear import Linear, fit_linear
from kinpath.graph import Facts, Snapshot
from kinpath.schema import CO_CHOSEN, Relation

LINK_RIDGE = 30.0
INCOMING = 0.5
"""What a list of the items that link to one item counts for, beside a list of those that it links to."""


def as_matrix(graph: Snapshot, *relations: Relation) -> sp.csr_array:
    """(nodes, items): 1 for each fact of these relations, even one rated badly."""
    facts = graph.facts[graph.among(*relations)]
    ones, shape = np.ones(len(facts), np.float32), (len(graph.ids), graph.item_count)
    return sp.csr_array((ones, (facts.head, facts.tail)), shape=shape)


def fit_choices(graph: Snapshot) -> Linear:
    chosen = as_matrix(graph, *(relation for relation in graph.relations if relation.is_interaction))
    return fit_linear(chosen, 50 + 2 * chosen.nnz / max(graph.item_count, 1))


def fit_links(graph: Snapshot) -> Linear:
    """Each item heads one list of its outgoing links and one of its incoming links, in each relation."""
    count = graph.item_count
    own, lists = sp.eye_array(count, dtype=np.float32), [sp.csr_array((0, count), dtype=np.float32)]
    for relation in (relation for relation in graph.relations if relation.is_link):
        links = as_matrix(graph, relation)[:count]
        lists += [links + own, INCOMING * (links.T + own)]
    return fit_linear(sp.vstack(lists, format="csr"), LINK_RIDGE)


def with_co_chosen(graph: Snapshot, choices: Linear) -> Snapshot:
    kept, relation = choices.strength > 0, graph.relations.index(CO_CHOSEN)
    facts = Facts.of(kept.nonzero()[0], relation, choices.partners[kept], choices.strength[kept], choices.shared[kept])
    return graph.deriving(CO_CHOSEN, facts)
