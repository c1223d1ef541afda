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


@dataclass(frozen=True)
class Tables:
    """The linear models' weights, by item id. An item that came later has none, and is judged by its paths."""

    ids: pd.Index
    choices: sp.csr_array
    links: sp.csr_array
    _rows: WeakKeyDictionary[Snapshot, Ints] = field(default_factory=WeakKeyDictionary, init=False)

    def rows(self, graph: Neighbourhoods, items: Ints) -> Ints:
        """Each item's row, or -1."""
        if not isinstance(graph, Snapshot):
            return np.asarray(self.ids.get_indexer(graph.ids[items]))
        if graph not in self._rows:
            self._rows[graph] = self.ids.get_indexer(graph.ids[graph.is_item])
        return self._rows[graph][items]


class Affinity:
    """Between a batch of queries, all items or all users, and any items."""

    def __init__(self, graph: Neighbourhoods, config: Config, tables: Tables, queries: Ints, for_users: bool) -> None:
        self.graph, self.config, self.tables, self.queries = graph, config, tables, queries
        slots = [graph.slot(r) for r in graph.relations if (r.is_interaction if for_users else r.is_link)]
        if for_users:
            owner, item, liked = graph.group(queries, slots[0])
            history, disliked = (owner[liked > 0], item[liked > 0]), (owner[liked == 0], item[liked == 0])
            self.sources = [(tables.choices, history), (tables.choices, disliked), (tables.links, history)]
            self.profile = kernels.mean_texts(*Lists.of(*history, len(queries)), graph.texts_of(history[1]), TEXT_SCALE)
        else:
            itself = np.arange(len(queries)), queries
            groups = [graph.group(queries, slot + back)[:2] for slot in slots for back in (0, 1)]
            self.sources = [(tables.choices, itself), *((tables.links, group) for group in [itself, *groups])]
            self.profile = graph.texts_of(queries)[queries]

    @staticmethod
    def width(graph: Neighbourhoods, config: Config, for_users: bool) -> int:
        """The number of columns that `linear` gives."""
        links = sum(relation.is_link for relation in graph.relations)
        return 2 * (3 if for_users else 2 + 2 * links) + 2 * config.fused

    def text(self, nodes: Lists) -> Floats:
        products = kernels.text_products(self.profile, *nodes, self.graph.texts_of(nodes.node))
        return products * np.float32(3 * self.config.text / TEXT_SCALE**2)

    def linear(self, items: Lists) -> Floats:
        """(items, width): each source's score, as it is and beside the query's other candidates."""
        owner, columns = items.owner, []
        wanted = self.tables.rows(self.graph, items.node)
        for table, (position, source) in self.sources:
            sources = Lists.of(position, self.tables.rows(self.graph, source), len(self.queries))
            score = kernels.row_sums(*sources, items.bounds, wanted, table.indptr, table.indices, table.data)
            score *= self.config.linear
            spread = np.sqrt(np.bincount(owner, score**2) / np.bincount(owner).clip(1))
            columns += [np.arcsinh(20 * score) / 2, score / (2 * spread[owner] + 1e-3)]
        if self.config.fused:
            vectors = self.graph.vectors_of(np.r_[self.queries, items.node])
            found = vectors[items.node]
            columns += [3 * np.einsum("ij,ij->i", vectors[self.queries, :-1][owner], found[:, :-1]), found[:, -1]]
        return np.stack(columns, 1, dtype=np.float32)
