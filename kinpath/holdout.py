"""Hide facts so that they can serve as targets, for training and for evaluation alike."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from kinpath.arrays import Ints, Mask
from kinpath.graph import Snapshot
from kinpath.schema import KINDS, Kind, stated_by

Protocol = Literal["edge", "pair", "cold", "user", "time"]
PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)


@dataclass(frozen=True)
class Holdout:
    protocol: Protocol
    hidden: Mask
    """Which of the graph's facts must not be seen."""
    targets: dict[Kind, tuple[Ints, Ints]]
    """For each kind that has any, the (query, item) pairs to find."""

    @property
    def unlinked(self) -> bool:
        """Whether the targets are all among the items that have no link to their query."""
        return self.protocol == "pair"


def hold_out(graph: Snapshot, protocol: Protocol, share: float, rng: np.random.Generator) -> Holdout:
    """Hide a share of the links (edge), linked pairs (pair), linked items (cold) or interactions (user, time)."""
    facts, nodes = graph.facts, len(graph.ids)
    for_users = protocol in ("user", "time")
    eligible = graph.among(*(r for r in graph.relations if (r.is_interaction if for_users else r.is_link)))
    asked = facts.weight > 0
    if protocol == "pair":
        low, high = np.minimum(facts.head, facts.tail)[eligible], np.maximum(facts.head, facts.tail)[eligible]
        pairs, pair = np.unique(low * np.int64(nodes) + high, return_inverse=True)
        drawn = np.zeros(len(facts), bool)
        drawn[eligible] = (rng.random(len(pairs)) < share)[pair]
    elif protocol == "cold":
        new = rng.random(nodes) < share
        drawn, asked = new[facts.head] | new[facts.tail], new[facts.head]
    elif protocol == "time":
        times = facts.detail[eligible & ~np.isnan(facts.detail)]
        drawn = facts.detail > (np.quantile(times, 1 - share) if len(times) else np.inf)
    else:
        drawn = rng.random(len(facts)) < share
    hidden = eligible & drawn
    if for_users:  # a user with nothing left is unknown to the graph, and cannot be asked about
        asked &= np.bincount(facts.head[eligible & ~hidden], minlength=nodes)[facts.head] > 0
    targets: dict[Kind, tuple[Ints, Ints]] = {}
    for kind in KINDS:
        relation = stated_by(kind, graph.relations)
        if relation and (wanted := hidden & asked & graph.among(relation)).any():
            targets[kind] = facts.head[wanted], facts.tail[wanted]
    return Holdout(protocol, hidden, targets)
