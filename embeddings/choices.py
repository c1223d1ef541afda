"""The linear models of a graph: over what users chose, which also gives CO_CHOSEN, and over the links.

Each is fitted twice. In the `even` fit every list counts alike, however long, and the two err in different ways.
"""

import numpy as np
import scipy.sparse as sp

from kinpath.core.arrays import Floats, Ints, compiled
from kinpath.core.graph import Facts, Snapshot
from kinpath.core.schema import CO_CHOSEN, Relation
from kinpath.embeddings.linear import BLOCK_WEIGHTS, Linear, fit_linear

LINK_RIDGE, EVEN_LINK_RIDGE, EVEN_CHOICE_RIDGE = 100.0, 2.0, 3.0
INCOMING = 0.5
"""What a list of the items that link to one item counts for, beside a list of those that it links to."""


def as_matrix(graph: Snapshot, *relations: Relation) -> sp.csr_array:
    """(nodes, items): 1 for each fact of these relations, even one rated badly."""
    facts = graph.facts[graph.among(*relations)]
    ones, shape = np.ones(len(facts), np.float32), (len(graph.ids), graph.item_count)
    return sp.csr_array((ones, (facts.head, facts.tail)), shape=shape)


def fit_choices(graph: Snapshot, even: bool = False, block_weights: int = BLOCK_WEIGHTS) -> Linear:
    chosen = as_matrix(graph, *(relation for relation in graph.relations if relation.is_interaction))
    if even:
        return fit_linear(_evened(chosen), EVEN_CHOICE_RIDGE, block_weights)
    return fit_linear(chosen, 50 + 2 * chosen.nnz / max(graph.item_count, 1), block_weights)


def fit_links(graph: Snapshot, even: bool = False, block_weights: int = BLOCK_WEIGHTS) -> Linear:
    """Each item heads one list of its outgoing links and one of its incoming links, in each relation."""
    count = graph.item_count
    own, parts = sp.eye_array(count, dtype=np.float32), [sp.csr_array((0, count), dtype=np.float32)]
    for relation in (relation for relation in graph.relations if relation.is_link):
        links = as_matrix(graph, relation)[:count]
        parts += [links + own, INCOMING * (links.T + own)]
    lists = sp.vstack(parts, format="csr")
    if even:
        return fit_linear(_evened(lists), EVEN_LINK_RIDGE, block_weights)
    return fit_linear(lists, LINK_RIDGE, block_weights)


def with_co_chosen(graph: Snapshot, choices: Linear) -> Snapshot:
    """The linear model learns from bad ratings too, but a pair is a fact only by the users who liked both items."""
    kept = choices.strength > 0
    head, tail, users = kept.nonzero()[0], choices.partners[kept], choices.shared[kept]
    chosen = graph.facts[graph.interactions]
    if not chosen.weight.all():
        liked = chosen[chosen.weight > 0]
        fans = sp.csr_array((liked.weight, (liked.tail, liked.head)), shape=(graph.item_count, len(graph.ids)))
        users = _in_common(fans.indptr, fans.indices, head, tail, len(graph.ids))
    return graph.deriving(CO_CHOSEN, Facts.of(head, 0, tail, choices.strength[kept], users)[users > 0])


@compiled
def _in_common(bounds: Ints, users: Ints, head: Ints, tail: Ints, nodes: int) -> Floats:
    """How many users each pair of items has in common. `head` is sorted."""
    common, holder = np.zeros(len(head), np.float32), np.full(nodes, -1)
    for pair in range(len(head)):
        if not pair or head[pair] != head[pair - 1]:
            holder[users[bounds[head[pair]] : bounds[head[pair] + 1]]] = head[pair]
        for user in users[bounds[tail[pair]] : bounds[tail[pair] + 1]]:
            common[pair] += holder[user] == head[pair]
    return common


def _evened(lists: sp.csr_array) -> sp.csr_array:
    sizes = np.diff(lists.indptr)
    return sp.csr_array((np.repeat(sizes, sizes).astype(np.float32) ** -0.5, lists.indices, lists.indptr), lists.shape)
