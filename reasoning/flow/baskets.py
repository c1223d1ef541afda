"""The evidence for complements in a shop that has orders."""

import numpy as np

from kinpath.core.arrays import Floats
from kinpath.embeddings.orders import PLAIN, sureness
from kinpath.embeddings.pairs import cosine
from kinpath.reasoning.flow.affinity import Affinity, squashed
from kinpath.reasoning.flow.lists import NodeLists
from kinpath.reasoning.flow.tables import Table


class OrderAffinity(Affinity):
    def of_nodes(self, nodes: NodeLists) -> Floats:
        return np.hstack([super().of_nodes(nodes), squashed(20 * self.sums(self.tables.same_orders, nodes))])

    def of_candidates(self, items: NodeLists) -> Floats:
        """For each way to count orders, how sure the pair is and how close. Then how the two items sell."""
        tables, owner = self.tables, items.owner
        assert tables.orders and tables.sales is not None, "a model of orders counts them"
        own, other = tables.rows(self.graph, self.queries)[owner], tables.rows(self.graph, items.node)
        alone = tables.orders.alone
        both, first, second = self.sums(Table(*tables.orders[:3]), items), alone[own], alone[other]
        first, second = first * (own >= 0)[:, None], second * (other >= 0)[:, None]
        sure = sureness(both[:, 1:], first[:, 1:], second[:, 1:], alone[-1, 1:])
        shared = [self.sums(table, items) for table in (tables.same_users, tables.same_partners)]
        close = np.hstack([cosine(both, first, second), np.sqrt(sure) / 30, *shared])
        return np.hstack(
            [
                super().of_candidates(items),
                self.compared(close, items),
                np.log1p(np.c_[both[:, PLAIN], first[:, 1:4], second[:, 1:4]]) / 2,
                np.sqrt(both / (first + 1)) * 2,
                np.sqrt(both / (second + 1)) * 2,
                tables.sales[own],
                tables.sales[other],
            ]
        )
