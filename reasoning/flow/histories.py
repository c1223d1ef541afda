"""The evidence for recommendations where choices have times, or are repeated."""

import numpy as np

from kinpath.core.arrays import Floats, Ints, pair_keys
from kinpath.core.events import DAY, Events
from kinpath.core.graph import Adjacency, Neighbourhoods
from kinpath.reasoning.flow.affinity import Affinity
from kinpath.reasoning.flow.config import Config
from kinpath.reasoning.flow.lists import NodeLists
from kinpath.reasoning.flow.tables import Table, Tables

KEEP = np.array([0.97, 0.85, 0.6, 1e-9])
"""What a choice keeps of its weight with each later visit of its user."""
HALF_LIVES = np.array([14, 90])
"""In days before the user's last visit."""


class HistoryAffinity(Affinity):
    def __init__(self, graph: Neighbourhoods, config: Config, tables: Tables, queries: Ints) -> None:
        super().__init__(graph, config, tables, queries)
        keys = pair_keys(self.own.owner, self.own.node)
        self._order = np.argsort(keys)
        self._keys = keys[self._order]
        history = graph.history(queries)
        history = history[history.among(keys)]
        self._faded, self._habits, self._of_users = _summed(history, self._find(history.pairs), self.own)
        self._lately = np.sqrt(self._faded[:, 1:4]) * np.minimum(self._faded[:, 1:4], 1) ** 0.5
        self._profiles = [self.profile(self._faded[:, way]) for way in (2, 3)]

    def start(self) -> Adjacency:
        """Most of the mass starts at what the user chose lately and often."""
        weight = self._faded[:, :3] @ np.array([0.1, 0.5, 1], np.float32) + np.float32(1e-3)
        order, slot = (
            np.lexsort((-weight, self.own.owner)),
            [r.is_interaction for r in self.graph.relations].index(True),
        )
        start, degree = np.zeros((2, len(self.queries), 2 * len(self.graph.relations)), np.int64)
        start[:, 2 * slot], degree[:, 2 * slot] = self.own.bounds[:-1], np.diff(self.own.bounds)
        return Adjacency(start, degree.astype(np.int32), self.own.node[order], weight[order])

    def of_nodes(self, nodes: NodeLists) -> Floats:
        """With how often and how lately the user chose each."""
        return np.hstack([super().of_nodes(nodes), self._habits[self._find(pair_keys(nodes.owner, nodes.node))]])

    def of_candidates(self, items: NodeLists) -> Floats:
        """With what the user's recent items say for each, how it sells, and what kind of customer the user is."""
        tables = self.tables
        assert tables.sales is not None and tables.follows, "a model of histories counts sales and users"
        linear = map(Table.of, (*tables.choices, tables.links[1]) if self.config.linear else ())
        scores = np.hstack(
            [self.sums(table, items, self._lately) for table in (*linear, tables.follows, tables.same_orders)]
        )
        return np.hstack(
            [
                super().of_candidates(items),
                self.compared(scores, items),
                *(self.likeness(profile, items) for profile in self._profiles),
                tables.sales[tables.rows(self.graph, items.node)],
                self._of_users[items.owner],
            ]
        )

    def _find(self, keys: Ints) -> Ints:
        """The rows of these (query, item) pairs among the users' own, or -1."""
        at = np.searchsorted(self._keys, keys)
        return np.where(np.append(self._keys, -1)[at] == keys, np.append(self._order, -1)[at], -1)


def _summed(history: Events, row: Ints, own: NodeLists) -> tuple[Floats, Floats, Floats]:
    """Each own item's faded counts (own, 6) and features (own + 1, 14), the last for none; and each user's features."""
    count, users, owner = len(own.node), len(own.bounds) - 1, own.owner

    def most(at: Ints, values: Floats | Ints, size: int, empty: float = 0) -> Floats:
        found = np.full(size, float(empty))
        np.fmax.at(found, at, values)
        return found

    ago = history.visits_ago()
    days = (most(history.user, history.time, users, -np.inf)[history.user] - history.time) / DAY
    span, visits = most(history.user, days, users), most(history.user, ago, users) + 1
    days = np.where(np.isnan(days), span[history.user], days)
    worth = np.hstack([KEEP ** ago[:, None], 0.5 ** (days[:, None] / HALF_LIVES)])
    faded = np.stack([np.bincount(row, way, count) for way in worth.T], 1)
    times, pace = np.maximum(np.bincount(row, minlength=count), 1), span / np.maximum(visits - 1, 1)
    last, last_days = (-np.minimum(most(row, -values, count, -1e6), 0) for values in (ago, days))
    usual_gap = (most(row, days, count) - last_days) / np.maximum(times - 1, 1)
    due = np.log((last_days + pace[owner] + 1) / (usual_gap + 1)) * (times > 1)
    shares = np.sqrt([times / visits[owner], times / (most(row, ago, count) + 2)]).T
    habits = np.column_stack(
        [
            np.ones(count),
            np.log1p(2 * faded),
            2 * shares,
            np.log([times, last + 1, last_days + 1, usual_gap + 1]).T / 2,
            due / 2,
        ]
    )
    choices, distinct = np.bincount(history.user, minlength=users), np.diff(own.bounds)
    latest = np.bincount(history.user, ago == 0, users)
    sizes = np.log1p([visits, distinct, choices / visits, latest, pace]).T / 2
    of_users = np.c_[sizes, 3 * (choices - distinct) / np.maximum(choices, 1)]
    return faded.astype(np.float32), np.pad(habits, ((0, 1), (0, 0))).astype(np.float32), of_users.astype(np.float32)
