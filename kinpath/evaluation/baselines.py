"""Simple methods to set a reasoner beside. Each is fitted once, and then scores all items for a batch of queries."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from kinpath.core.arrays import Floats, Ints, best_of_each
from kinpath.core.graph import Snapshot
from kinpath.core.schema import Relation
from kinpath.embeddings.choices import as_matrix, fit_choices, fit_links
from kinpath.embeddings.linear import WEIGHTS
from kinpath.reasoning.interface import Question

Scorer = Callable[[Ints], Floats]
"""queries -> (queries, items)"""
CELLS = 2**23
"""A batch has at most this many (query, node) pairs, which bounds its memory on any catalogue."""


def popularity(graph: Snapshot, relation: Relation) -> Scorer:
    counts = as_matrix(graph, relation).sum(0)
    return lambda queries: np.tile(counts, (len(queries), 1))


def shared_neighbours(graph: Snapshot, relation: Relation) -> Scorer:
    """For users, item kNN by cosine. For items, resource allocation over links, and then likeness of other facts."""
    stated = as_matrix(graph, relation)
    if relation.is_interaction:
        chosen = _scaled(sp.csr_array(stated.T), -0.5)
        back = sp.csr_array(chosen.T)
        return lambda queries: (stated[queries] @ chosen @ back).toarray()
    own, linked = _both_ways(graph, relation), _both_ways(graph, *(r for r in graph.relations if r.is_link))
    own_onward, linked_onward = _scaled(own, -1), _scaled(linked, -1)
    traits = _traits(graph)
    holders = sp.csr_array(traits.T)

    def score(queries: Ints) -> Floats:
        near = 0.5 * own[queries] + 0.2 * linked[queries]
        shared = own[queries] @ own_onward + 0.1 * linked[queries] @ linked_onward
        return np.asarray((near + shared).toarray() + 0.01 * (traits[queries] @ holders).toarray())

    return score


def embeddings(graph: Snapshot, relation: Relation) -> Scorer:
    items, step = graph.vectors[: graph.item_count], graph.translations[graph.slot(relation)]
    return lambda queries: (graph.vectors[queries, :-1] + step) @ items[:, :-1].T + items[:, -1]


def ease(graph: Snapshot, relation: Relation) -> Scorer:
    """For items, the model of the links, to which that of the users' choices adds what it knows of the query."""
    choices = fit_choices(graph, block_weights=WEIGHTS).weights
    if relation.is_interaction:
        chosen = as_matrix(graph, relation)
        return lambda queries: (chosen[queries] @ choices).toarray()
    links = fit_links(graph, block_weights=WEIGHTS).weights
    lists = _both_ways(graph, relation) + sp.eye_array(graph.item_count, dtype=np.float32, format="csr")
    return lambda queries: (lists[queries] @ links + choices[queries]).toarray()


BASELINES: dict[str, Callable[[Snapshot, Relation], Scorer]] = {
    "popularity": popularity,
    "shared neighbours": shared_neighbours,
    "embeddings": embeddings,
    "EASE": ease,
}


def best_items(graph: Snapshot, scorer: Scorer, question: Question) -> tuple[Ints, Ints]:
    """Rankings as (position of the query, item), best first. Popular items fill a list that the method leaves short."""
    standing = graph.popularity[: graph.item_count]
    scores = scorer(question.queries) + (1e-7 * standing / standing.max(initial=1)).astype(np.float32)
    owner, known = question.known(graph)
    scores[owner[graph.is_item[known]], known[graph.is_item[known]]] = -np.inf
    top = min(question.top, graph.item_count)
    owner, item = np.repeat(np.arange(len(scores)), top), np.argpartition(-scores, top - 1)[:, :top].ravel()
    order = best_of_each(owner, scores[owner, item], top)
    order = order[np.isfinite(scores[owner, item][order])]
    return owner[order], item[order]


def _both_ways(graph: Snapshot, *links: Relation) -> sp.csr_array:
    """(items, items): 1 where one of these links joins the two, in either direction."""
    forward = as_matrix(graph, *links)[: graph.item_count]
    return sp.csr_array((forward + forward.T) > 0, dtype=np.float32)


def _traits(graph: Snapshot) -> sp.csr_array:
    """(items, nodes): unit rows of each item's attributes and users, where a rare one weighs more."""
    facts = graph.facts[graph.among(*(r for r in graph.relations if r.is_attribute or r.is_interaction))]
    item, trait = np.minimum(facts.head, facts.tail), np.maximum(facts.head, facts.tail)  # items have the first rows
    rarity = np.log1p(graph.item_count / np.bincount(trait)[trait]).astype(np.float32)
    return _scaled(sp.csr_array((rarity**2, (item, trait)), shape=(graph.item_count, len(graph.ids))), -1).sqrt()


def _scaled(table: sp.csr_array, power: float) -> sp.csr_array:
    """Each row times this power of its sum."""
    return sp.csr_array(sp.diags_array(np.maximum(table.sum(1), 1e-9) ** power) @ table)
