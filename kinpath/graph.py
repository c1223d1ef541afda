"""The graph as arrays: what reasoners walk, and the snapshot that holds all of it in memory."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from kinpath.arrays import Floats, Ints, Mask, Texts, compiled, spans
from kinpath.schema import CO_CHOSEN, ITEM, Relation

TEXT_SCALE = 254
"""Text vectors are unit vectors times this, as int8. No component of a sentence vector comes near one half."""


@dataclass(frozen=True)
class Facts:
    """Relationships as parallel arrays, each of shape (facts,)."""

    head: Ints
    relation: Ints
    tail: Ints
    weight: Floats
    """1 for a plain fact, 0 for an interaction rated badly, and the strength of a derived one."""
    detail: Floats
    """The time of an interaction, or the number of users behind CO_CHOSEN. Otherwise NaN."""

    @classmethod
    def of(cls, head: Any, relation: Any, tail: Any, weight: Any = 1.0, detail: Any = np.nan) -> Self:
        """Facts from arrays, where a single value stands for a whole column."""
        columns = np.broadcast_arrays(head, relation, tail, weight, detail)
        types = np.int32, np.int16, np.int32, np.float32, np.float64
        return cls(*(column.astype(dtype) for column, dtype in zip(columns, types, strict=True)))

    @classmethod
    def join(cls, *parts: Self) -> Self:
        parts = parts or (cls.of([], [], []),)
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @property
    def pairs(self) -> Ints:
        """Each fact's two ends as one number."""
        return self.head.astype(np.int64) << 32 | self.tail

    def __getitem__(self, rows: Ints | Mask) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.head)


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
    def shared_users(self, head: Ints, tail: Ints) -> Ints:
        """The number of users behind each of these CO_CHOSEN facts."""

    def slot(self, relation: Relation) -> int:
        return 2 * self.relations.index(relation)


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
    """(slots, width): TransE's vector for each slot. Zero for derived relations."""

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

    def shared_users(self, head: Ints, tail: Ints) -> Ints:
        pairs, users = self._co_chosen
        return users[np.searchsorted(pairs, head.astype(np.int64) << 32 | tail)]

    @cached_property
    def _co_chosen(self) -> tuple[Ints, Ints]:
        facts = self.facts[self.among(CO_CHOSEN)]
        order = np.argsort(facts.pairs)
        return facts.pairs[order], facts.detail[order].astype(np.int64)

    def nodes(self, label: str) -> Ints:
        return np.flatnonzero(self.labels == label)

    def find(self, label: str, ids: Any) -> Ints:
        """The rows of these ids, with -1 for an unknown one."""
        nodes = self.nodes(label)
        return np.append(nodes, -1)[pd.Index(self.ids[nodes]).get_indexer(ids)]  # type: ignore[no-any-return]

    def among(self, *relations: Relation) -> Mask:
        """Which facts belong to one of these relations."""
        return np.array([relation in relations for relation in self.relations])[self.facts.relation]

    def keeping(self, facts: Mask) -> Self:
        """The same nodes with only these facts. Whatever was fitted on the others still knows them."""
        kept = self.facts[facts]
        stated = np.array([not relation.is_derived for relation in self.relations])[kept.relation]
        popularity = np.bincount(kept.tail[stated], minlength=len(self.ids)) * self.is_item
        return replace(self, facts=kept, popularity=popularity)

    def for_walking(self) -> Self:
        """The same neighbours without the list of facts, which takes more memory than they do."""
        light = replace(self, facts=Facts.join())
        vars(light)["adjacency"] = self.adjacency
        return light

    def deriving(self, relation: Relation, facts: Facts) -> Self:
        """The same graph with these facts in place of a derived relation's."""
        return replace(self, facts=Facts.join(self.facts[~self.among(relation)], facts))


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
