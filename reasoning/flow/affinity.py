"""Evidence that does not travel with the mass: likeness of text and of vectors, and what the model's tables say."""

import numpy as np
import scipy.sparse as sp

from kinpath.core.arrays import Floats, Ints
from kinpath.core.graph import TEXT_SCALE, Adjacency, Neighbourhoods
from kinpath.core.schema import USER
from kinpath.reasoning.flow import kernels
from kinpath.reasoning.flow.config import Config
from kinpath.reasoning.flow.lists import NodeLists
from kinpath.reasoning.flow.tables import Table, Tables

Source = tuple[sp.csr_array, NodeLists]
"""A linear model, and the rows of it that each query adds up."""


class Affinity:
    """Between a batch of queries, all items or all users, and other nodes."""

    def __init__(self, graph: Neighbourhoods, config: Config, tables: Tables, queries: Ints) -> None:
        self.graph, self.config, self.tables, self.queries = graph, config, tables, queries
        self.for_users = for_users = graph.labels[queries[0]] == USER
        slots = [graph.slot(r) for r in graph.relations if (r.is_interaction if for_users else r.is_link)]
        if for_users:
            owner, item, weight = graph.group(queries, slots[0])
            liked, disliked = ((owner[part], item[part]) for part in (weight > 0, weight == 0))
            self.own = NodeLists.of(*liked, len(queries))
            """The items that each user liked, or each query item itself."""
            self._profile = self.profile(np.ones(len(liked[0])))
            self._own: list[Source] = []
            self._others = self._sources(tables.choices, liked, disliked) + self._sources(tables.links, liked)
        else:
            self.own = NodeLists.of(np.arange(len(queries)), queries, len(queries))
            self._profile = graph.texts_of(queries)[queries]
            self._own = self._sources((*tables.choices, *tables.links), (self.own.owner, queries))
            groups = (graph.group(queries, slot + back)[:2] for slot in slots for back in (0, 1))
            self._others = self._sources(tables.links, *groups)
        if config.fused:
            self._centre = self._mean_vectors()

    def of_nodes(self, nodes: NodeLists) -> Floats:
        """(nodes, width): likeness of text, what the query item itself says for each, and the vectors' two terms."""
        columns = [self.likeness(self._profile, nodes), squashed(100 * self._scores(self._own, nodes))]
        if self.config.fused:
            vectors = self.graph.vectors_of(nodes.node)
            columns += [4 * kernels.vector_products(self._centre, *nodes, vectors)[:, None], vectors[nodes.node, -1:]]
        return np.hstack(columns)

    def of_candidates(self, items: NodeLists) -> Floats:
        """(items, width): what the query's known items say for each."""
        columns = [self.compared(self._scores(self._others, items), items)]
        if self.for_users and (traits := self.tables.traits):
            own, wanted = (self.tables.rows(self.graph, nodes) for nodes in (self.own.node, items.node))
            columns += [np.sqrt(kernels.tastes(self.own.bounds, own, items.bounds, wanted, *traits))]
        if self.for_users and self.config.fused:
            vectors = self.graph.vectors_of(np.r_[self.own.node, items.node])
            columns += [4 * kernels.closest_own(*self.own, *items, vectors) ** np.array([1, 0.25], np.float32)]
        return np.hstack(columns)

    def linear(self, items: NodeLists) -> Floats:
        """(items,): what the linear model of choices says for each, from all that the user liked."""
        return self._scores(self._others[:1], items)[:, 0]

    def start(self) -> Adjacency | None:
        """The edges that leave each query, by its position, if they are not the graph's own."""
        return None

    def profile(self, weights: Floats) -> Ints:
        """(queries, width): the direction of the texts of each query's own items, which have these weights."""
        counts = np.rint(weights * 1024).astype(np.int64)
        return kernels.mean_texts(*self.own, counts, self.graph.texts_of(self.own.node), TEXT_SCALE)

    def likeness(self, profile: Ints, nodes: NodeLists) -> Floats:
        products = kernels.text_products(profile, *nodes, self.graph.texts_of(nodes.node))
        return products[:, None] * np.float32(3 * self.config.text / TEXT_SCALE**2)

    def sums(self, table: Table, nodes: NodeLists, weights: Floats | None = None) -> Floats:
        """(nodes, ways * columns): the rows of each query's own items added up, with weights (own, ways)."""
        rows = NodeLists(self.own.bounds, self.tables.rows(self.graph, self.own.node).astype(np.int32))
        return _sums(table, rows, nodes.bounds, self.tables.rows(self.graph, nodes.node), weights)

    def compared(self, scores: Floats, items: NodeLists) -> Floats:
        """Each column of scores as it is, and beside the query's other candidates."""
        owner = items.owner
        mean = sp.csr_array(
            (1 / np.diff(items.bounds)[owner], np.arange(len(owner)), items.bounds), (len(self.queries), len(owner))
        )
        spread = 2 * np.sqrt(mean @ scores**2, dtype=np.float32) + 1e-3
        return np.hstack([squashed(20 * scores), scores / spread[owner]])

    def _mean_vectors(self) -> Floats:
        """(queries, width + 1): the direction of the fused vectors of each query's own items, and no bias.

        A user's own vector ranks no better, and a guest has none.
        """
        vectors, ones = self.graph.vectors_of(self.own.node), np.ones(len(self.own.node), np.float32)
        total = sp.csr_array((ones, self.own.node, self.own.bounds), (len(self.queries), len(vectors))) @ vectors
        total[:, -1] = 0
        return np.asarray(total / (np.linalg.norm(total, axis=1, keepdims=True) + 1e-9), np.float32)

    def _sources(self, tables: tuple[sp.csr_array, ...], *groups: tuple[Ints, Ints]) -> list[Source]:
        rows = [NodeLists.of(owner, self.tables.rows(self.graph, item), len(self.queries)) for owner, item in groups]
        return [(table, lists) for table in tables for lists in rows]

    def _scores(self, sources: list[Source], nodes: NodeLists) -> Floats:
        scores, wanted = np.zeros((len(nodes.node), len(sources)), np.float32), self.tables.rows(self.graph, nodes.node)
        for column, (table, rows) in enumerate(sources if self.config.linear else ()):
            scores[:, column] = _sums(Table.of(table), rows, nodes.bounds, wanted)[:, 0]
        return scores


def squashed(values: Floats) -> Floats:
    """Half of arcsinh. NumPy's own is not vectorised on every processor, as its logarithm is."""
    return np.asarray(np.copysign(np.log(abs(values) + np.sqrt(values * values + 1)), values) / 2)


def _sums(table: Table, rows: NodeLists, bounds: Ints, wanted: Ints, weights: Floats | None = None) -> Floats:
    weights = np.ones((len(rows.node), 1), np.float32) if weights is None else weights
    return kernels.row_sums(*rows, weights, bounds, wanted, table.bounds, table.other, table.values)
