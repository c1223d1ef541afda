"""Neo4j itself as a source of neighbours, read as a walk goes. It sees facts written a moment ago.

Vectors and derived facts come from a fit, and not from the copy in Neo4j, which `train` may be replacing.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any

import numpy as np

from kinpath.core.arrays import Floats, Ints, Texts, spans
from kinpath.core.events import Events
from kinpath.core.fit import Fit, taken
from kinpath.core.graph import Adjacency, Visited
from kinpath.core.schema import ITEM, USER, Relation, walked
from kinpath.cypher.database import Database, quoted
from kinpath.cypher.ratings import scale
from kinpath.cypher.snapshot import EACH_TIME, NAME, TIME, weight_of
from kinpath.cypher.state import State
from kinpath.cypher.twins import ALWAYS, belongs_to, ends_at

ORDER = "coalesce(m.popularity, 0) DESC, m.id"
UNCAPPED = 2**31 - 1
PAGE = 24
KEPT_NODES, KEPT_EDGES = 200_000, 10_000_000
"""About 300 MB."""


class LiveGraph(Visited):
    """The part of the graph that questions have touched. Nodes are numbered as they are met."""

    def __init__(self, database: Database, state: State, relations: Sequence[Relation], fit: Fit) -> None:
        self.database, self.state, self.relations, self.fit = database, state, walked(relations), fit
        self._commit = database.last_commit()
        self._rows: dict[str, dict[str, int]] = {}
        self.labels, self.ids, self.is_item = np.empty(0, object), np.empty(0, object), np.empty(0, bool)
        self._to, self._weight, self._edges = np.empty(0, np.int32), np.empty(0, np.float32), 0
        self._visit: Sequence[str] = ()
        slots = 2 * len(self.relations)
        self._tables: dict[str, Any] = {
            "labels": self.labels,
            "ids": self.ids,
            "is_item": self.is_item,
            "start": np.zeros((0, slots), np.int64),
            "degree": np.zeros((0, slots), np.int32),
            "held": np.zeros((0, slots), np.int32),
            "known": np.zeros(0, bool),
            "texts": np.zeros((0, fit.items.texts.shape[1]), np.int8),
            "has_vector": np.zeros(0, bool),
            "vectors": np.zeros((0, fit.items.vectors.shape[1]), np.float32),
        }

    def is_reusable(self, database: Database, state: State) -> bool:
        """Whether nothing has been written since this was made, and it has room for another question."""
        has_room = len(self.ids) < KEPT_NODES and self._edges < KEPT_EDGES
        is_same = database is self.database and state == self.state
        return has_room and is_same and bool(self._commit) and self._commit == database.last_commit()

    def find(self, label: str, ids: Any) -> Ints:
        """A node is numbered now if it is new."""
        rows = self._rows.setdefault(label, {})
        if new := [id for id in dict.fromkeys(ids) if id not in rows]:
            first, end = len(self.ids), len(self.ids) + len(new)
            rows.update(zip(new, range(first, end), strict=True))
            self._tables.update({name: _with_room(table, end) for name, table in self._tables.items()})
            self.labels, self.ids, self.is_item = (self._tables[name][:end] for name in ("labels", "ids", "is_item"))
            self.labels[first:], self.ids[first:], self.is_item[first:] = label, new, label == ITEM
        return np.fromiter(map(rows.__getitem__, ids), np.int32, len(ids))

    def guest(self, items: Sequence[str]) -> Ints:
        self._visit, chosen = items, np.array(sorted(items), object)
        chosen = chosen[np.argsort(-taken(self.fit.items.popularity, self.fit.rows(chosen)), kind="stable")]
        node, slot = self.find(USER, [""]), self.slot(self.interaction)
        self._hold(node, slot, np.array([len(chosen)]), chosen, 1)
        self._tables["degree"][node, slot], self._tables["known"][node] = len(chosen), True
        return node

    def reach(self, nodes: Ints, cap: int) -> Adjacency:
        self._load(nodes, range(2 * len(self.relations)), cap)
        return self._adjacency()

    def group(self, nodes: Ints, slot: int) -> tuple[Ints, Ints, Floats]:
        self._load(nodes, [slot], UNCAPPED)
        return self._adjacency().group(nodes, slot)

    def names_of(self, nodes: Ints) -> Texts:
        names = np.full(len(self.ids), "", object)
        for found, (values,) in self._fetch(nodes, lambda label: (NAME,)):
            names[found] = values
        return names[nodes]

    def texts_of(self, nodes: Ints) -> Ints:
        self._load(nodes, [], 0)
        return self._table("texts")  # type: ignore[no-any-return]

    def vectors_of(self, nodes: Ints) -> Floats:
        tables = self._tables
        nodes = np.unique(nodes[~tables["has_vector"][nodes]])
        tables["vectors"][nodes] = self.fit.vectors_of(self.labels[nodes], self.ids[nodes])
        tables["has_vector"][nodes] = True
        return self._table("vectors")  # type: ignore[no-any-return]

    def support(self, relation: Relation, head: Ints, tail: Ints) -> Ints:
        return self.fit.items.support(relation, self.fit.rows(self.ids[head]), self.fit.rows(self.ids[tail]))

    def history(self, users: Ints) -> Events:
        query = f"""UNWIND range(0, size($ids) - 1) AS i
            MATCH (:User {{id: $ids[i]}})-[r:{quoted(self.interaction.type)}]->(m:Item) {EACH_TIME}
            RETURN collect([i, m.id, {TIME}]) AS choices"""
        rows = self.database.read(query, ids=self.ids[users].tolist())[0]["choices"]
        for guest in np.flatnonzero(self.ids[users] == ""):
            rows += [(guest, *chosen) for chosen in zip(self._visit, self.visit_times(len(self._visit)), strict=True)]
        return Events.of([row[0] for row in rows], self.find(ITEM, [row[1] for row in rows]), [row[2] for row in rows])

    def _table(self, name: str) -> Any:
        return self._tables[name][: len(self.ids)]

    def _adjacency(self) -> Adjacency:
        return Adjacency(self._table("start"), self._table("degree"), self._to, self._weight)

    def _load(self, nodes: Ints, slots: Sequence[int], cap: int) -> None:
        """Read the degrees and text of these nodes, and up to `cap` neighbours in these slots."""
        tables, listed = self._tables, list(slots) if cap else []
        short = (tables["held"][nodes] < np.minimum(tables["degree"][nodes], cap))[:, listed].any(1)
        nodes = np.unique(nodes[short | ~tables["known"][nodes]])
        self._load_fitted(nodes[self.labels[nodes] == ITEM], listed, cap)

        def columns(label: str) -> list[str]:
            own = self._stated_slots(label)
            degrees = (self._degree(self.relations[slot // 2], slot % 2) for slot in own)
            groups = (self._group(self.relations[slot // 2], slot % 2) for slot in own if slot in listed)
            return [f"[{', '.join(degrees)}]", *groups]

        for found, (degrees, *groups) in self._fetch(nodes, columns, cap):
            own = self._stated_slots(self.labels[found[0]])
            tables["degree"][found[:, None], np.array(own, int)], tables["known"][found] = degrees, True
            for slot, neighbours in zip((slot for slot in own if slot in listed), groups, strict=True):
                sizes, ids = np.array(list(map(len, neighbours))), [one for group in neighbours for one in group]
                is_weighted = ids and weight_of(self.relations[slot // 2])
                self._hold(found, slot, sizes, *(zip(*ids, strict=True) if is_weighted else (ids, 1)))
                # Another writer may have removed facts between the count and the list, which must agree.
                tables["degree"][found, slot] = np.where(
                    sizes < cap, sizes, np.maximum(tables["degree"][found, slot], cap)
                )
        tables["is_item"][nodes[~tables["known"][nodes]]] = False  # the fit may know an item that has been deleted

    def _load_fitted(self, items: Ints, listed: Sequence[int], cap: int) -> None:
        fitted, rows = self.fit.items, self.fit.rows(self.ids[items])
        self._tables["texts"][items], near = taken(fitted.texts, rows), fitted.adjacency
        for relation in (relation for relation in self.relations if relation.is_derived):
            for back in (0, 1):
                slot, own = self.slot(relation) + back, fitted.slot(relation) + back
                self._tables["degree"][items, slot] = degree = taken(near.degree[:, own], rows)
                if slot in listed:
                    _, at = spans(near.start[rows, own], sizes := np.minimum(degree, cap))
                    distinct, row = np.unique(near.to[at], return_inverse=True)
                    self._hold_rows(items, slot, sizes, self.find(ITEM, fitted.ids[distinct])[row], near.weight[at])

    def _stated_slots(self, label: str) -> list[int]:
        slots = range(2 * len(self.relations))
        return [slot for slot in slots if self._ends(slot)[0] == label and not self.relations[slot // 2].is_derived]

    def _hold(self, nodes: Ints, slot: int, sizes: Ints, ids: Any, weights: Any) -> None:
        self._hold_rows(nodes, slot, sizes, self.find(self._ends(slot)[1], ids), weights)

    def _hold_rows(self, nodes: Ints, slot: int, sizes: Ints, to: Ints, weights: Any) -> None:
        self._tables["start"][nodes, slot] = self._edges + np.cumsum(sizes) - sizes
        self._tables["held"][nodes, slot] = sizes
        first, self._edges = self._edges, self._edges + len(to)
        self._to, self._weight = _with_room(self._to, self._edges), _with_room(self._weight, self._edges)
        self._to[first : self._edges], self._weight[first : self._edges] = to, weights

    def _degree(self, relation: Relation, back: int) -> str:
        """Where nothing else has the relation's type, Neo4j has the count at hand."""
        if conditions := self._conditions(relation, back):
            return f"COUNT {{ {_pattern(relation, back, 'r', 'm')} WHERE {' AND '.join(conditions)} }}"
        return f"COUNT {{ {_pattern(relation, back, '', '')} }}"

    def _group(self, relation: Relation, back: int) -> str:
        conditions = ["m.kinpath", *self._conditions(relation, back)]
        match = f"MATCH {_pattern(relation, back, 'r', 'm')} WHERE {' AND '.join(conditions)}"
        if weight := weight_of(relation):
            return f"COLLECT {{ {match} WITH m, {weight} AS w ORDER BY w DESC, {ORDER} LIMIT $cap RETURN [m.id, w] }}"
        return f"COLLECT {{ {match} WITH m ORDER BY {ORDER} LIMIT $cap RETURN m.id }}"

    def _conditions(self, relation: Relation, back: int) -> list[str]:
        both = belongs_to(relation), ends_at(relation, self.state.relations, back)
        return [condition for condition in both if condition != ALWAYS]

    def _ends(self, slot: int) -> tuple[str, str]:
        head, tail = self.relations[slot // 2].ends
        return (tail, head) if slot % 2 else (head, tail)

    def _fetch(
        self, nodes: Ints, columns: Callable[[str], Sequence[str]], cap: int = 0
    ) -> Iterator[tuple[Ints, list[Any]]]:
        """Page by page, those of the nodes that exist and the columns of their values. A page has one label."""

        def read(label: str, ids: list[str]) -> tuple[str, list[Any]]:
            query = f"""UNWIND $ids AS id MATCH (n:{quoted(label)} {{id: id}})
                RETURN collect([id, {", ".join(columns(label))}]) AS rows"""
            return label, self.database.read(query, ids=ids, cap=cap, **scale(self.state))[0]["rows"]

        nodes, pages, size = np.unique(nodes), [], PAGE if cap else UNCAPPED
        for label in dict.fromkeys(self.labels[nodes]):
            ids = self.ids[nodes[self.labels[nodes] == label]].tolist()
            for first in range(0, len(ids), size):
                pages.append(self.database.readers.submit(read, label, ids[first : first + size]))
        for label, rows in map(Future.result, pages):
            if rows:
                found, *values = zip(*rows, strict=True)
                yield self.find(label, found), values


def _with_room(table: Any, rows: int) -> Any:
    if len(table) >= rows:
        return table
    larger = np.zeros((4 * rows, *table.shape[1:]), table.dtype)
    larger[: len(table)] = table
    return larger


def _pattern(relation: Relation, back: int, variable: str, end: str) -> str:
    arrow = f"-[{variable}:{quoted(relation.type)}]-"
    return f"(n)<{arrow}({end})" if back else f"(n){arrow}>({end})"
