"""The graph as arrays: what reasoners walk, and the snapshot that holds all of it in memory."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from typing import Any, Self

import numpy as np

from kinpath.core.arrays import Floats, Ints, Mask, Parallel, Texts, compiled, pair_keys, spans
from kinpath.core.events import DAY, Events
from kinpath.core.schema import FOLLOWED_BY, ITEM, Relation, walked

TEXT_SCALE = 254
"""Text vectors are unit vectors times this, as int8. No component of a sentence vector comes near one half."""


@dataclass(frozen=True)
class Facts(Parallel):
    """Relationships as parallel arrays, each of shape (facts,)."""

    head: Ints
    relation: Ints
    tail: Ints
    weight: Floats
    """1 for a plain fact, 0 for an interaction rated badly, and the strength of a derived one."""
    support: Ints
    """The users or orders behind a derived fact. Otherwise 0."""
    out_of: Ints
    """For a pair that is bought together, all the orders that hold the head. Otherwise 0."""

    @classmethod
    def of(
        cls, head: Any = (), relation: Any = 0, tail: Any = (), weight: Any = 1, support: Any = 0, out_of: Any = 0
    ) -> Self:
        """Facts from arrays, where a single value stands for a whole column."""
        columns = np.broadcast_arrays(head, relation, tail, weight, support, out_of)
        types = np.int32, np.int16, np.int32, np.float32, np.int32, np.int32
        return cls(*(column.astype(dtype) for column, dtype in zip(columns, types, strict=True)))

    @property
    def pairs(self) -> Ints:
        return pair_keys(self.head, self.tail)


@dataclass(frozen=True)
class Adjacency:
    """Neighbours grouped by node and slot. Slot 2r follows relation r, and slot 2r + 1 walks it backwards.

    A group lists its heaviest facts first, then the most popular nodes, then by id. So a cap on its length keeps the
    same neighbours whichever source filled it.
    """

    start: Ints
    """(nodes, slots): where the group begins in `to`."""
    degree: Ints
    """(nodes, slots): the group's full size. Only as much of it as `reach` was asked for may be read."""
    to: Ints
    weight: Floats

    def group(self, nodes: Ints, slot: int) -> tuple[Ints, Ints, Floats]:
        owner, at = spans(self.start[nodes, slot], self.degree[nodes, slot])
        return owner, self.to[at], self.weight[at]


class Neighbourhoods(ABC):
    """A source of neighbours. Nodes are row numbers that mean something only within one source.

    A walk may discover nodes, so read the per-node arrays again after each `reach`. To answer alike on every source,
    a reasoner never lets row numbers decide an order.
    """

    relations: tuple[Relation, ...]
    labels: Texts
    ids: Texts
    is_item: Mask

    @abstractmethod
    def find(self, label: str, ids: Any) -> Ints:
        """The rows of these nodes."""

    def masking(self, test: Callable[[Texts], Mask]) -> Callable[[Ints], Mask]:
        """A test of items' ids as a test of their rows."""
        return lambda nodes: test(self.ids[nodes])

    @abstractmethod
    def reach(self, nodes: Ints, cap: int) -> Adjacency:
        """An adjacency that holds these nodes' degrees and the first `cap` neighbours of each of their groups."""

    @abstractmethod
    def names_of(self, nodes: Ints) -> Texts:
        """Titles and attribute names. Empty where there is none, as for users."""

    @abstractmethod
    def texts_of(self, nodes: Ints) -> Ints:
        """An int8 table (all nodes, width) of text vectors that is filled at least for these nodes. Zero for none."""

    @abstractmethod
    def vectors_of(self, nodes: Ints) -> Floats:
        """A table (all nodes, width + 1) of fused embeddings, then the bias, that is filled at least for these."""

    @abstractmethod
    def group(self, nodes: Ints, slot: int) -> tuple[Ints, Ints, Floats]:
        """Every neighbour in one slot, uncapped, as (position in `nodes`, neighbour, weight)."""

    @abstractmethod
    def support(self, relation: Relation, head: Ints, tail: Ints) -> Ints:
        """(facts, 2): the `support` and `out_of` of these facts of a derived relation."""

    @abstractmethod
    def history(self, users: Ints) -> Events:
        """Every time that these users chose an item, with their positions in `users` in place of the users."""

    def slot(self, relation: Relation) -> int:
        return 2 * self.relations.index(relation)


class Visited(Neighbourhoods):
    """A source that can also hold a guest."""

    @abstractmethod
    def guest(self, items: Sequence[str]) -> Ints:
        """The row of a user who chose these items in this order. Its id is empty, as no other is."""

    @property
    def interaction(self) -> Relation:
        return next(relation for relation in self.relations if relation.is_interaction)

    def visit_times(self, count: int) -> Floats:
        """When a guest chose each item. A model that never saw times is given none."""
        return np.arange(count) * (DAY if FOLLOWED_BY in self.relations else np.nan)


@dataclass(frozen=True, eq=False)
class Snapshot(Neighbourhoods):
    """The whole graph. Items come first, and each label's nodes are sorted by id."""

    relations: tuple[Relation, ...]
    """The catalogue's relations, then the derived ones."""
    labels: Texts
    ids: Texts
    names: Texts
    facts: Facts
    popularity: Ints
    """(nodes,): the facts that pointed at each item when the derived relations were built."""
    texts: Ints
    """(nodes, width), int8. The width is 0 before `embed`."""
    vectors: Floats
    """(nodes, width + 1), float32: the fused unit vector, then the bias."""
    translations: Floats
    """(slots, width): TransE's vector for each slot. Zero for a relation that it does not fit."""
    choices: Events = field(default_factory=Events.of)
    """The times behind the interactions."""
    lines: Events = field(default_factory=Events.of)
    """The lines of the orders."""

    @cached_property
    def is_item(self) -> Mask:  # type: ignore[override]
        return np.asarray(self.labels == ITEM)

    @cached_property
    def item_count(self) -> int:
        return int(self.is_item.sum())

    @cached_property
    def adjacency(self) -> Adjacency:
        facts, shape = self.facts, (len(self.ids), 2 * len(self.relations))
        standing = np.argsort(np.argsort(-self.popularity, kind="stable"))
        start, degree, to, weight = _grouped(facts.head, facts.relation, facts.tail, facts.weight, standing, shape[1])
        _heaviest_first(start, degree, to, weight)
        return Adjacency(start.reshape(shape), degree.reshape(shape), to, weight)

    def reach(self, nodes: Ints, cap: int) -> Adjacency:
        return self.adjacency

    def names_of(self, nodes: Ints) -> Texts:
        return self.names[nodes]

    def texts_of(self, nodes: Ints) -> Ints:
        return self.texts

    def vectors_of(self, nodes: Ints) -> Floats:
        return self.vectors

    def group(self, nodes: Ints, slot: int) -> tuple[Ints, Ints, Floats]:
        return self.adjacency.group(nodes, slot)

    def support(self, relation: Relation, head: Ints, tail: Ints) -> Ints:
        if relation not in self._supports:
            facts = self.facts[self.among(relation)]
            facts = facts[np.argsort(facts.pairs)]
            self._supports[relation] = facts.pairs, np.c_[facts.support, facts.out_of]
        pairs, counts = self._supports[relation]
        return counts[np.searchsorted(pairs, pair_keys(head, tail))]

    @cached_property
    def _supports(self) -> dict[Relation, tuple[Ints, Ints]]:
        return {}

    def history(self, users: Ints) -> Events:
        start, end = np.searchsorted(self.choices.user, np.stack([users, users + 1]).astype(np.int32))
        owner, rows = spans(start, end - start)
        return replace(self.choices[rows], user=owner)

    def nodes(self, label: str) -> Ints:
        return np.flatnonzero(self.labels == label)

    def find(self, label: str, ids: Any) -> Ints:
        """-1 for an unknown id."""
        if label not in self._rows:
            nodes = self.nodes(label)
            self._rows[label] = dict(zip(self.ids[nodes].tolist(), nodes.tolist(), strict=True))
        return np.fromiter(map(self._rows[label].get, ids, repeat(-1)), np.int64, len(ids))

    @cached_property
    def _rows(self) -> dict[str, dict[str, int]]:
        return {}

    def masking(self, test: Callable[[Texts], Mask]) -> Callable[[Ints], Mask]:
        return test(self.ids[: self.item_count]).take

    def among(self, *relations: Relation) -> Mask:
        """Which facts belong to one of these relations."""
        return np.array([relation in relations for relation in self.relations])[self.facts.relation]

    def keeping(self, facts: Mask) -> Self:
        """The same nodes with only these facts and their events. What was fitted on the others still knows them."""
        kept, graph = self.facts[facts], self
        stated = np.array([not relation.is_derived for relation in self.relations])[kept.relation]
        popularity = np.bincount(kept.tail[stated], minlength=len(self.ids)) * self.is_item
        if len(gone := self.facts[~facts & self.interactions].pairs):
            graph = replace(
                self, choices=self.choices[~self.choices.among(gone)], lines=self.lines[~self.lines.among(gone)]
            )
        return replace(graph, facts=kept, popularity=popularity)

    def without(self, choices: Mask, lines: Mask) -> Self:
        """The graph as if these events had not happened."""
        graph = replace(self, choices=self.choices[~choices], lines=self.lines[~lines])
        kept = ~self.interactions
        kept[~kept] = np.isin(self.facts[~kept].pairs, graph.choices.pairs)
        return graph.keeping(kept)

    @property
    def interactions(self) -> Mask:
        return self.among(*(relation for relation in self.relations if relation.is_interaction))

    def stated(self, but: Collection[Relation] = ()) -> Self:
        """The graph without these relations, and without all that is derived or fitted but for the text vectors."""
        kept = [relation for relation in self.relations if not relation.is_derived and relation not in but]
        graph, relations = self.keeping(self.among(*kept)), walked(kept)
        number = (np.cumsum([relation in kept for relation in self.relations]) - 1).astype(np.int16)
        return replace(
            graph,
            relations=relations,
            facts=replace(graph.facts, relation=number[graph.facts.relation]),
            vectors=np.zeros((len(self.ids), 1), np.float32),
            translations=np.zeros((2 * len(relations), 0), np.float32),
        )

    def for_walking(self) -> Self:
        """The same neighbours without the list of facts, which takes more memory than they do."""
        light = replace(self, facts=Facts.of(), lines=Events.of())
        vars(light)["adjacency"] = self.adjacency
        return light

    def deriving(self, relation: Relation, facts: Facts) -> Self:
        """The same graph with these facts, whatever relation they name, in place of a derived relation's."""
        relations = walked([*self.relations, relation])
        numbered = replace(facts, relation=np.full(len(facts), relations.index(relation), np.int16))
        translations = np.pad(self.translations, ((0, 2 * len(relations) - len(self.translations)), (0, 0)))
        facts = self.facts.replacing(self.among(relation), numbered)
        return replace(self, relations=relations, facts=facts, translations=translations)


@compiled
def _grouped(
    head: Ints, relation: Ints, tail: Ints, weight: Floats, standing: Ints, slots: int
) -> tuple[Ints, Ints, Ints, Floats]:
    """An Adjacency's arrays, flat, with each group in order of standing."""
    degree = np.zeros(len(standing) * slots, np.int32)
    for fact in range(len(head)):
        degree[head[fact] * slots + 2 * relation[fact]] += 1
        degree[tail[fact] * slots + 2 * relation[fact] + 1] += 1
    start = np.cumsum(degree) - degree
    free, to, weights = start.copy(), np.empty(2 * len(head), np.int32), np.empty(2 * len(head), np.float32)
    for back, source, target in ((0, head, tail), (1, tail, head)):
        for fact in _by_standing(target, standing):
            group = source[fact] * slots + 2 * relation[fact] + back
            to[free[group]], weights[free[group]] = target[fact], weight[fact]
            free[group] += 1
    return start, degree, to, weights


@compiled
def _by_standing(nodes: Ints, standing: Ints) -> Ints:
    """A counting sort's order."""
    count, order = np.zeros(len(standing), np.int64), np.empty(len(nodes), np.int64)
    for node in nodes:
        count[standing[node]] += 1
    free = np.cumsum(count) - count
    for entry, node in enumerate(nodes):
        order[free[standing[node]]] = entry
        free[standing[node]] += 1
    return order


@compiled
def _heaviest_first(start: Ints, degree: Ints, to: Ints, weight: Floats) -> None:
    for group in np.flatnonzero(degree > 1):
        first, last = start[group], start[group] + degree[group]
        if weight[first:last].min() < weight[first:last].max():
            order = first + np.argsort(-weight[first:last], kind="mergesort")
            to[first:last], weight[first:last] = to[order], weight[order]
