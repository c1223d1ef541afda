"""Evidence that does not travel with the mass: likeness of text, and the scores of the linear models."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kinpath.arrays import Floats, Ints
from kinpath.graph import TEXT_SCALE, Neighbourhoods, Snapshot
from kinpath.reasoning.flow import kernels
from kinpath.reasoning.flow.config import Config
from kinpath.reasoning.flow.lists import Lists

Pair = tuple[sp.csr_array, sp.csr_array]
"""A linear model's plain fit and its even fit."""
Source = tuple[sp.csr_array, Lists]
"""A table, and the rows of it that each query adds up."""


@dataclass(frozen=True)
class Tables:
    """The linear models' weights, by item id. An item that came later has none, and is judged by its paths."""

    ids: pd.Index
    choices: Pair
    links: Pair
    _rows: WeakKeyDictionary[Snapshot, Ints] = field(default_factory=WeakKeyDictionary, init=False)

    def rows(self, graph: Neighbourhoods, nodes: Ints) -> Ints:
        """Each node's row, or -1."""
        if not isinstance(graph, Snapshot):
            return self._find(graph, nodes)
        if graph not in self._rows:
            self._rows[graph] = self._find(graph, np.arange(len(graph.ids)))
        return self._rows[graph].take(nodes)

    def _find(self, graph: Neighbourhoods, nodes: Ints) -> Ints:
        return np.where(graph.is_item[nodes], self.ids.get_indexer(pd.Index(graph.ids[nodes], object)), -1)


class Affinity:
    """Between a batch of queries, all items or all users, and other nodes."""

    def __init__(self, graph: Neighbourhoods, config: Config, tables: Tables, queries: Ints, for_users: bool) -> None:
        self.graph, self.config, self.tables, self.queries = graph, config, tables, queries
        slots = [graph.slot(r) for r in graph.relations if (r.is_interaction if for_users else r.is_link)]
        if for_users:
            owner, item, weight = graph.group(queries, slots[0])
            liked, disliked = ((owner[part], item[part]) for part in (weight > 0, weight == 0))
            self._profile = kernels.mean_texts(*Lists.of(*liked, len(queries)), graph.texts_of(liked[1]), TEXT_SCALE)
            self._own: list[Source] = []
            self._others = self._sources(tables.choices, liked, disliked) + self._sources(tables.links, liked)
        else:
            self._profile = graph.texts_of(queries)[queries]
            self._own = self._sources((*tables.choices, *tables.links), (np.arange(len(queries)), queries))
            groups = (graph.group(queries, slot + back)[:2] for slot in slots for back in (0, 1))
            self._others = self._sources(tables.links, *groups)

    @staticmethod
    def widths(graph: Neighbourhoods, config: Config, for_users: bool) -> tuple[int, int]:
        """The numbers of columns that `of_nodes` and `of_candidates` give."""
        links = sum(relation.is_link for relation in graph.relations)
        return 1 if for_users else 5, 2 * (6 if for_users else 4 * links) + 2 * config.fused

    def of_nodes(self, nodes: Lists) -> Floats:
        """(nodes, width): the likeness of text, then what the query item itself says for each node."""
        products = kernels.text_products(self._profile, *nodes, self.graph.texts_of(nodes.node))
        text = products * np.float32(3 * self.config.text / TEXT_SCALE**2)
        return np.hstack([text[:, None], np.arcsinh(100 * self._scores(self._own, nodes)) / 2])

    def of_candidates(self, items: Lists) -> Floats:
        """(items, width): what the query's known items say for each, as it is and beside its other candidates."""
        scores, owner = self._scores(self._others, items), items.owner
        mean = sp.csr_array(
            (1 / np.diff(items.bounds)[owner], np.arange(len(owner)), items.bounds), (len(self.queries), len(owner))
        )
        spread = 2 * np.sqrt(mean @ scores**2, dtype=np.float32) + 1e-3
        columns = [np.arcsinh(20 * scores) / 2, scores / spread[owner]]
        if self.config.fused:
            vectors = self.graph.vectors_of(np.r_[self.queries, items.node])
            found = vectors[items.node]
            columns += [3 * (vectors[self.queries, :-1][owner] * found[:, :-1]).sum(1, keepdims=True), found[:, -1:]]
        return np.hstack(columns)

    def _sources(self, tables: tuple[sp.csr_array, ...], *groups: tuple[Ints, Ints]) -> list[Source]:
        rows = [Lists.of(owner, self.tables.rows(self.graph, item), len(self.queries)) for owner, item in groups]
        return [(table, lists) for table in tables for lists in rows]

    def _scores(self, sources: list[Source], nodes: Lists) -> Floats:
        scores, wanted = np.zeros((len(nodes.node), len(sources)), np.float32), self.tables.rows(self.graph, nodes.node)
        for column, (table, rows) in enumerate(sources if self.config.linear else ()):
            scores[:, column] = kernels.row_sums(*rows, nodes.bounds, wanted, table.indptr, table.indices, table.data)
        return scores
