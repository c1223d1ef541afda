"""What orders show: how often two items are in one, and BOUGHT_TOGETHER for the pairs that are beyond chance."""

import numpy as np
from scipy.special import xlogy

from kinpath.core.arrays import Floats, Ints, best_of_each
from kinpath.core.events import Events
from kinpath.core.graph import Facts, Snapshot
from kinpath.core.schema import CO_ORDERED
from kinpath.embeddings.pairs import Tally, tally

PLAIN, WEIGHED, RECENT = range(3)
"""The ways to count an order: as one; less if it is large; that, fading. Two more fade quickly, and are by 2 / size."""
HALF_LIVES = 90, 25
"""In days."""
LARGE = 48
"""An order with more items than this, and than three quarters of the shop's orders, counts for less."""
LIKELY, BEYOND_CHANCE, SURE = 3.84, 6.63, 10.83
"""The log-likelihood ratios at which p is .05, .01 and .001."""
PARTNERS, SUREST = 40, 10


def count_orders(lines: Events, items: int) -> Tally:
    _, first, order, size = np.unique(lines.order, return_index=True, return_inverse=True, return_counts=True)
    large = max(LARGE, np.quantile(size, 0.75)) if len(size) else LARGE
    worth, days = np.minimum(large / size, 1) ** 6, lines[first].days_old()
    faded = (worth * 0.5 ** (days / life) for life in HALF_LIVES)
    ways = np.column_stack([np.ones(len(size)), worth, *faded, worth * 2 / np.maximum(size, 2)])
    return tally(order, lines.item, items, ways, np.array([0, 1, 2, 2, 1.0]))


def sureness(both: Floats, first: Floats, second: Floats, total: Floats) -> Floats:
    """Dunning's log-likelihood ratio for two items sharing orders, and 0 where they share no more than by chance."""

    def spread(*counts: Floats) -> Floats:
        kept = [np.maximum(count, 0, dtype=np.float64) for count in counts]
        return np.asarray(sum(xlogy(count, count) for count in kept))

    cells = spread(both, first - both, second - both, total - first - second + both, total)
    ratio = 2 * (cells - spread(first, total - first, second, total - second))
    return (np.maximum(ratio, 0) * (both * total > first * second)).astype(np.float32)


def with_bought_together(graph: Snapshot, orders: Tally) -> Snapshot:
    """A partner's weight is its sureness, in which recent orders count again."""
    ratio = ratios(orders)
    rows = np.flatnonzero((orders.both[:, PLAIN] >= 2) & (ratio[:, WEIGHED] > BEYOND_CHANCE))
    weight = (ratio[:, WEIGHED] + 2 * ratio[:, RECENT]) / 3
    rows = rows[best_of_each(orders.item[rows], weight[rows], PARTNERS)]
    head = orders.item[rows]
    facts = Facts.of(head, 0, orders.other[rows], weight[rows], orders.both[rows, PLAIN], orders.alone[head, PLAIN])
    return graph.deriving(CO_ORDERED, facts)


def count_partners(graph: Snapshot) -> Tally:
    """For two items, how many others are bought together with both."""
    facts = graph.facts[graph.among(CO_ORDERED)]
    facts = facts[np.argsort(facts.pairs)]
    return tally(facts.head, facts.tail, graph.item_count, np.ones((graph.item_count, 1)), np.ones(1))


def surest_partners(lines: Events, items: int, fewest: int = 0) -> tuple[Ints, Ints]:
    """The (item, partner) pairs that these orders leave no doubt about: what a list of complements should foresee.

    Where there are not `fewest` of them, pairs that are only likely count as well.
    """
    orders = count_orders(lines, items)
    ratio = ratios(orders)[:, WEIGHED]
    rows = np.flatnonzero((orders.both[:, PLAIN] >= 3) & (ratio > SURE))
    if len(rows) < fewest:
        rows = np.flatnonzero(ratio > LIKELY)
    rows = rows[best_of_each(orders.item[rows], ratio[rows], SUREST)]
    return orders.item[rows], orders.other[rows]


def ratios(orders: Tally) -> Floats:
    """(pairs, ways up to RECENT): each pair's sureness."""
    alone = orders.alone[:, : RECENT + 1]
    return sureness(orders.both[:, : RECENT + 1], alone[orders.item], alone[orders.other], alone[-1])
