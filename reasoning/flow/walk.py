"""One walk of a batch of queries: all paths at once, merged wherever they meet."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kinpath.core.arrays import Floats, Ints, Mask, places
from kinpath.core.graph import Adjacency
from kinpath.reasoning.flow import kernels
from kinpath.reasoning.flow.affinity import Affinity
from kinpath.reasoning.flow.config import HOPS
from kinpath.reasoning.flow.lists import Merge, NodeLists, Sparse, as_array
from kinpath.reasoning.flow.network import Network

TRACE = 1e-9
"""Added to a mass before its logarithm is taken."""
LEAST_SHARE = 1e-4
"""Every open relation gets this much more than the policy gives it, so that no reachable item is lost."""


@dataclass(frozen=True)
class Hop:
    """The moves of one hop. A move takes part of one frontier node's mass along one slot."""

    frontier: NodeLists
    at: Ints
    """(moves,): the row of the frontier that the move leaves."""
    slot: Ints
    bounds: Ints
    start: Ints
    size: Ints
    adjacency: Adjacency
    passed: Floats
    """(moves,): what each unit of its node's mass sends along each unit of edge weight."""
    message: Tensor
    """(moves, 1 + channels)"""

    def merge(self, wanted: NodeLists, nodes: int) -> tuple[Tensor, Sparse]:
        """What arrives at these nodes, (wanted, 1 + channels), and by which moves."""
        to, weight = self.adjacency.to, self.adjacency.weight
        by_move = Sparse(*kernels.edges_into(*wanted, self.bounds, self.start, self.size, to, weight, nodes))
        by_node = Sparse(*kernels.transposed(*by_move, len(wanted.node)))
        return Merge.apply(by_node, by_move, self.message), by_node


class Walk:
    """Walks when it is made. `choose` then fills `shortlist`, and `scores` ranks it."""

    def __init__(self, network: Network, affinity: Affinity, task: Ints, open_slots: Mask) -> None:
        self.network, self.affinity, self.open_slots = network, affinity, open_slots
        self.graph, self.config, queries = affinity.graph, affinity.config, affinity.queries
        self.hops: list[Hop] = []
        self.inflows: list[list[Sparse]] = []
        """For each frontier and then the shortlist, the moves of every earlier hop that lead into it."""
        self.was_cut = np.zeros(len(queries), bool)
        """Whether each query had more edges to walk than it was allowed."""
        self._reached: list[tuple[Ints, Ints, Floats]] = []
        origin = frontier = NodeLists.of(np.arange(len(queries)), queries, len(queries))
        self._asked = network.ask(self.tensor(task), self._degrees(queries, self.config.fanout[0]))
        for beam in self.config.beam:
            self._advance(frontier)
            frontier = NodeLists(*kernels.heaviest(*self._reached[-1], beam, *origin, len(self.graph.ids)))
        self._advance(frontier)

    def choose(self, top: int, known: NodeLists, allowed: Callable[[Ints], Mask] | None = None) -> None:
        """List the items with most mass over all hops, which are at least `top` where so many were reached."""
        bounds, node, mass = zip(*self._reached, strict=True)
        edges = np.stack(bounds, 1) + np.cumsum([0, *map(len, node[:-1])])
        start, size, nodes = edges[:-1].ravel(), np.diff(edges, axis=0).ravel(), len(self.graph.ids)
        every, ones = np.arange(0, len(start) + 1, HOPS), np.ones(len(start), np.float32)
        ends, item, total = kernels.spread(every, start, size, ones, np.concatenate(node), np.concatenate(mass), nodes)
        total *= self.graph.is_item.take(item)
        if allowed:
            total[total > 0] *= allowed(item[total > 0])
        reached, favoured = NodeLists(ends, item), self.config.favoured * self.affinity.for_users
        first = NodeLists(np.zeros_like(ends), item[:0])
        if favoured:  # a walk leaves few of a long history's items, and the linear model hears them all
            first = NodeLists(
                *kernels.heaviest(*reached, self.affinity.linear(reached) * (total > 0), favoured, *known, nodes)
            )
        count = max(self.config.shortlist - favoured, top)
        self.shortlist = first.joined(NodeLists(*kernels.heaviest(*reached, total, count, *known.joined(first), nodes)))
        self._seen, masses = self._observe(self.shortlist, 0)
        self.mass = torch.stack(masses).sum(0)
        owner = self.shortlist.owner
        self.rows = np.full((len(ends) - 1, max(1, np.diff(self.shortlist.bounds).max())), len(owner))
        """(queries, longest list): rows of the shortlist, and its length where a list has ended."""
        self.rows[owner, places(owner)] = np.arange(len(owner))
        self.empty = self.tensor(self.rows == len(owner))

    def scores(self) -> Tensor:
        """(queries, longest list)"""
        seen = torch.cat([*self._seen, self.tensor(self.affinity.of_candidates(self.shortlist))], 1)
        score = self.network.score(self.padded(seen), self._asked, self.empty) + 0.3 * self.log_mass()
        return score.masked_fill(self.empty, -1e4)

    def log_mass(self) -> Tensor:
        return (self.padded(self.mass) + TRACE).log()

    def padded(self, values: Tensor) -> Tensor:
        """(shortlisted, ...) -> (queries, longest list, ...), with zeros where a list has ended."""
        if len(values) < self.rows.size:
            values = torch.cat([values, values.new_zeros(1, *values.shape[1:])])
            values = values.index_select(0, self.tensor(self.rows.ravel()))
        return values.reshape(*self.rows.shape, *values.shape[1:])

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self.network.device)

    def _degrees(self, nodes: Ints, cap: int) -> Tensor:
        degree = self.graph.reach(nodes, cap).degree.take(nodes, 0) * self.open_slots
        return self.tensor(np.log(degree + 1, dtype=np.float32) / 3)

    def _observe(self, lists: NodeLists, cap: int) -> tuple[list[Tensor], list[Tensor]]:
        """All that is known of these nodes as columns of features, and the mass that each hop so far brought them."""
        seen, masses, inflows = (
            [self._degrees(lists.node, cap), self.tensor(self.affinity.of_nodes(lists))],
            [],
            [],
        )
        for hop in self.hops:
            merged, inflow = hop.merge(lists, len(self.graph.ids))
            level, channels = (merged + TRACE).log().split([1, self.config.channels], 1)
            seen += [(level + 9).clamp(min=-3) / 4, (merged[:, :1] > 0).float(), (channels - level) / 2]
            masses.append(merged[:, 0])
            inflows.append(inflow)
        self.inflows.append(inflows)
        return seen, masses

    def _advance(self, frontier: NodeLists) -> None:
        hop, network = len(self.hops), self.network
        cap = self.config.fanout[hop]
        seen, masses = self._observe(frontier, cap)
        if adjacency := None if hop else self.affinity.start():
            nodes: Ints = np.arange(len(frontier.node), dtype=np.int32)
        else:
            adjacency, nodes = self.graph.reach(frontier.node, cap), frontier.node
        tables = adjacency.start, adjacency.degree, adjacency.weight
        at, slot, start, size, weight, closed = kernels.moves(nodes, self.open_slots, cap, *tables)
        owner, rows = self.tensor(frontier.owner), self.tensor(at)
        priority, split, gain = network.decide(hop, torch.cat(seen, 1), self._asked, owner, self.tensor(closed))
        flow = chosen = split.flatten().index_select(0, self.tensor(at * closed.shape[1] + slot)) + LEAST_SHARE
        if masses:
            if self.config.policy == "popularity":
                priority = self.tensor(adjacency.degree[nodes].sum(1)) / (masses[-1].detach() + TRACE)
            chosen = chosen * self._lifts(masses[-1], priority, owner).index_select(0, rows)
            flow = chosen * masses[-1].index_select(0, rows)
        allotted = kernels.allotted(np.searchsorted(at, frontier.bounds), as_array(flow), size, self.config.edges[hop])
        self.was_cut[frontier.owner[at[allotted < size]]] = True
        kept = np.flatnonzero(allotted)
        at, slot, start, size, weight = at[kept], slot[kept], start[kept], allotted[kept], weight[kept]
        flow, gain = flow.index_select(0, self.tensor(kept)), gain.index_select(0, self.tensor(at))
        message = network.message(hop, flow, gain, self.tensor(slot), self.tensor(weight))
        bounds, passed = np.searchsorted(at, frontier.bounds), as_array(chosen)[kept] / weight
        self.hops.append(Hop(frontier, at, slot, bounds, start, size, adjacency, passed, message))
        edges = adjacency.to, adjacency.weight, len(self.graph.ids)
        self._reached.append(kernels.spread(bounds, start, size, as_array(message[:, 0]).copy(), *edges))

    def _lifts(self, mass: Tensor, priority: Tensor, owner: Tensor) -> Tensor:
        """(nodes,): the priorities, scaled so that each query's mass moves between its nodes and none is made."""
        before, after = (mass.new_zeros(len(self._asked)).index_add(0, owner, m) for m in (mass, mass * priority))
        return priority * ((before + TRACE) / (after + TRACE)).index_select(0, owner)
