"""One protocol on one graph: what a method may see, and what it has to find."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from kinpath.errors import InputError
from kinpath.graph import Facts, Snapshot
from kinpath.holdout import Protocol, hold_out
from kinpath.reasoning.interface import Question
from kinpath.schema import DERIVED, Kind, stated_by

SHARE, COLD_SHARE = 0.2, 0.1


class NotApplicable(InputError):
    """The data does not allow a protocol."""

    def __init__(self, protocol: Protocol, reason: str) -> None:
        super().__init__(f"The {protocol} protocol does not apply: {reason}.")


@dataclass(frozen=True)
class Trial:
    protocol: Protocol
    visible: Snapshot
    """The texts and the stated facts that are not hidden. It holds nothing that was fitted on facts."""
    targets: dict[Kind, sp.csr_array]
    """(nodes, items): the hidden answers."""
    unlinked: bool
    seed: int

    @classmethod
    def draw(cls, graph: Snapshot, protocol: Protocol, seed: int) -> Self:
        """The same facts are hidden whether or not the graph has been embedded."""
        nodes, slots = len(graph.ids), 2 * len(graph.relations)
        stated = replace(
            graph.keeping(~graph.among(*DERIVED)),
            vectors=np.zeros((nodes, 1), np.float32),
            translations=np.zeros((slots, 0), np.float32),
        )
        # Training draws from the bare seed, and its choices must owe nothing to these.
        rng = np.random.default_rng([seed, *protocol.encode()])
        holdout = hold_out(stated, protocol, COLD_SHARE if protocol == "cold" else SHARE, rng)
        if not holdout.targets:
            raise NotApplicable(protocol, _obstacle(stated, protocol))
        targets = {
            kind: sp.csr_array((np.ones(len(pairs[0]), np.float32), pairs), shape=(nodes, graph.item_count))
            for kind, pairs in holdout.targets.items()
        }
        return cls(protocol, stated.keeping(~holdout.hidden), targets, holdout.unlinked, seed)

    def question(self, kind: Kind, top: int, most: int | None = None) -> Question:
        """Every query that has something to find, or a sample of `most` that is the same for every method."""
        queries = np.flatnonzero(np.diff(self.targets[kind].indptr))
        sample = np.random.default_rng(self.seed).permutation(queries)[:most]
        return Question(kind, np.sort(sample), top, self.unlinked)


def _obstacle(graph: Snapshot, protocol: Protocol) -> str:
    def facts_of(*kinds: Kind) -> Facts:
        return graph.facts[graph.among(*filter(None, (stated_by(kind, graph.relations) for kind in kinds)))]

    if protocol not in ("user", "time"):
        if len(facts_of("substitutes", "complements")):
            return "there are too few links to hide any"
        return "there are no also_viewed, also_bought or bought_together links"
    interactions = facts_of("recommendations")
    if not len(interactions):
        return "there are no interactions"
    if protocol == "user":
        return "too few users have both an item that they liked to hide and another to keep"
    if np.isnan(interactions.detail).all():
        return "the interactions have no timestamps"
    return "no user liked an item in the latest fifth of the interactions and was also there before"
