"""A place among the fitted vectors for nodes that came after the fit."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from kinpath.core.arrays import Ints
from kinpath.core.graph import Snapshot
from kinpath.core.schema import SIMILAR_TEXT
from kinpath.embeddings.neighbours import similar_text


def place(graph: Snapshot, nodes: Ints) -> Snapshot:
    """Give these nodes text neighbours, and the vectors that their neighbours' translate to. Nothing is trained."""
    facts = graph.facts
    outdated = graph.among(SIMILAR_TEXT) & (np.isin(facts.head, nodes) | np.isin(facts.tail, nodes))
    graph = replace(graph, facts=facts.replacing(outdated, similar_text(graph, nodes)))
    vectors, total = graph.vectors.copy(), np.zeros((len(nodes), graph.translations.shape[1]))
    for slot in range(len(graph.translations)):
        owner, neighbour, weight = graph.group(nodes, slot)
        guesses = (vectors[neighbour, :-1] + graph.translations[slot ^ 1]) * vectors[neighbour].any(1, keepdims=True)
        total += sp.csr_array((weight, (owner, np.arange(len(owner)))), shape=(len(nodes), len(owner))) @ guesses
    total[~total.any(1)] = 1  # a cosine index takes no zero vector
    vectors[nodes, :-1] = total / np.linalg.norm(total, axis=1, keepdims=True)
    return replace(graph, vectors=vectors)
