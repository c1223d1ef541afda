"""What flow counts and fits before it trains. These are the model's only numbers that belong to an item."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import scipy.sparse as sp

from kinpath.core.arrays import Floats, Ints, pair_keys
from kinpath.core.events import Events
from kinpath.core.graph import Neighbourhoods, Snapshot
from kinpath.core.schema import CO_ORDERED
from kinpath.embeddings import orders, sequences
from kinpath.embeddings.pairs import Tally, cosine

Pair = tuple[sp.csr_array, sp.csr_array]
"""A linear model's plain fit and its even fit."""
LINEAR = "choices", "even_choices", "links", "even_links"
PARTS = "data", "indices", "indptr"
HALVED = *(f"{name}.data" for name in LINEAR), "follows.values"
"""These are most of a model, and lie near 0, so they are stored as float16."""
TERMS = 2**20
HALF_LIVES = np.inf, 90, 25, 7
"""In days."""


class Table(NamedTuple):
    """Some numbers for each of an item's partners, or of its terms."""

    bounds: Ints
    other: Ints
    values: Floats
    """(pairs, columns)"""

    @classmethod
    def of(cls, weights: sp.csr_array) -> Table:
        return cls(weights.indptr, weights.indices, weights.data[:, None])


class Traits(NamedTuple):
    """Each item's attribute values. A value that has two roles, such as actor and director, counts as two."""

    bounds: Ints
    value: Ints
    usual: Floats
    """(values,): the share of all choices that were of an item with this value."""
    role: Ints
    """(values,): the number of its relation among the attributes, in rising order."""


RECORDS: dict[str, Any] = {"orders": Tally, "follows": Table, "partners": Tally, "terms": Table, "traits": Traits}


@dataclass(frozen=True)
class Tables:
    """By item id. An item that came later has no row, and is judged by its paths. What no kind needs is None."""

    ids: pd.Index
    choices: Pair
    links: Pair
    orders: Tally | None = None
    follows: Table | None = None
    """As `follows_of` gives them."""
    partners: Tally | None = None
    """How many of the items that are bought together with one are also bought together with another."""
    sales: Floats | None = None
    """(items + 1, columns), as `sales_of` gives them."""
    terms: Table | None = None
    """As `terms_of` gives them."""
    traits: Traits | None = None
    _rows: WeakKeyDictionary[Snapshot, Ints] = field(default_factory=WeakKeyDictionary, init=False)

    def counting(self, graph: Snapshot, users: Tally | None) -> Self:
        """With the counts of this graph's orders and sales, and what these counts of its users give."""
        counted = orders.count_orders(graph.lines, graph.item_count) if CO_ORDERED in graph.relations else None
        return replace(self, orders=counted, follows=users and follows_of(users), sales=sales_of(graph))

    def rows(self, graph: Neighbourhoods, nodes: Ints) -> Ints:
        """Each node's row, or -1."""
        if not isinstance(graph, Snapshot):
            return self._find(graph, nodes)
        if graph not in self._rows:
            self._rows[graph] = self._find(graph, np.arange(len(graph.ids)))
        return self._rows[graph].take(nodes)

    def _find(self, graph: Neighbourhoods, nodes: Ints) -> Ints:
        return np.where(graph.is_item[nodes], self.ids.get_indexer(pd.Index(graph.ids[nodes], object)), -1)

    @cached_property
    def same_orders(self) -> Table:
        return self._cosines(self.orders, orders.RECENT)

    @cached_property
    def same_users(self) -> Table:
        return (
            self.follows._replace(values=self.follows.values[:, :1].copy()) if self.follows else self._cosines(None, 0)
        )

    @cached_property
    def same_partners(self) -> Table:
        return self._cosines(self.partners, 0)

    def _cosines(self, counted: Tally | None, way: int) -> Table:
        if not counted:
            return Table.of(sp.csr_array((len(self.ids),) * 2, dtype=np.float32))
        alone = counted.alone[:, [way]]
        return Table(
            counted.bounds, counted.other, cosine(counted.both[:, [way]], alone[counted.item], alone[counted.other])
        )

    def to_arrays(self) -> dict[str, Any]:
        linear = zip(LINEAR, (*self.choices, *self.links), strict=True)
        arrays = {f"{name}.{part}": getattr(table, part) for name, table in linear for part in PARTS}
        for name in RECORDS:
            if counted := getattr(self, name):
                arrays |= {f"{name}.{part}": values for part, values in counted._asdict().items()}
        arrays |= {name: arrays[name].astype(np.float16) for name in HALVED if name in arrays}
        return arrays if self.sales is None else arrays | {"sales": self.sales}

    @classmethod
    def from_arrays(cls, ids: list[str], arrays: dict[str, Any]) -> Self:
        arrays = arrays | {name: arrays[name].astype(np.float32) for name in HALVED if name in arrays}
        choices, even_choices, links, even_links = (
            sp.csr_array(tuple(arrays[f"{name}.{part}"] for part in PARTS), shape=(len(ids),) * 2) for name in LINEAR
        )
        records = {
            name: record(*(arrays[f"{name}.{part}"] for part in record._fields))
            for name, record in RECORDS.items()
            if f"{name}.bounds" in arrays
        }
        return cls(
            pd.Index(ids, object), (choices, even_choices), (links, even_links), sales=arrays.get("sales"), **records
        )


def follows_of(users: Tally) -> Table:
    """For a pair: the cosine of their users, the share who soon went on to the second, and four log counts."""
    chosen, values = users.alone[:, sequences.EVER], np.empty((len(users.other), 6), np.float32)
    first = np.repeat(chosen[:-1], np.diff(users.bounds))
    values[:, 0] = cosine(users.both[:, sequences.EVER], first, chosen[users.other])
    values[:, 1] = users.both[:, sequences.SOON] / (first + 5)
    for column, way in enumerate((sequences.SOON, sequences.NEXT, sequences.EARLIER, sequences.SAME), 2):
        values[:, column] = np.log1p(users.both[:, way]) / 10
    return Table(users.bounds, users.other, values)


def sales_of(graph: Snapshot) -> Floats:
    """(items + 1, 8): how much and how lately each item sells, and how often its users come back for it.

    The last row is for an item that came later.
    """
    items, choices = graph.item_count + 1, graph.choices
    events = Events.join(choices, graph.lines[graph.lines.user < 0])
    days = events.days_old()
    sold = [np.log1p(np.bincount(events.item, 0.5 ** (days / life), items)) for life in HALF_LIVES]
    last, first = np.full(items, days.max(initial=0)), np.zeros(items)
    np.minimum.at(last, events.item, days)
    np.maximum.at(first, events.item, days)
    _, row, times = np.unique(choices.pairs, return_index=True, return_counts=True)
    users = np.bincount(choices.item[row], minlength=items) + 5
    loyalty = [np.bincount(choices.item[row], again, items) / users for again in (times > 1, np.log(times))]
    return np.column_stack([*sold, np.log1p(last), np.log1p(first), *np.multiply(loyalty, 6)]).astype(np.float32) / 2


def traits_of(graph: Snapshot) -> Traits | None:
    facts = graph.facts[graph.among(*(relation for relation in graph.relations if relation.is_attribute))]
    if not len(facts):
        return None
    facts = facts[np.argsort(facts.pairs, kind="stable")]
    keys, value = np.unique(pair_keys(facts.relation, facts.tail), return_inverse=True)
    chosen = np.bincount(graph.facts.tail[graph.interactions], minlength=graph.item_count)
    usual = np.bincount(value, chosen[facts.head]) / max(int(chosen.sum()), 1)
    bounds = np.searchsorted(facts.head, np.arange(graph.item_count + 1))
    role = np.unique(keys >> 32, return_inverse=True)[1]
    return Traits(bounds, value.astype(np.int32), usual.astype(np.float32), role.astype(np.int32))


def terms_of(graph: Snapshot) -> Table:
    """Each item's unit vector of TF-IDF over the words of its title and attributes, and an empty one for later items.

    A sentence model blurs the names of brands and product lines, which these keep.
    """
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

    counts = sp.csr_array(
        HashingVectorizer(n_features=TERMS, alternate_sign=False, norm=None, dtype=np.float32).transform(graph.names)
    )
    facts, items = graph.facts[graph.among(*(r for r in graph.relations if r.is_attribute))], graph.item_count
    described = sp.csr_array((facts.weight, (facts.head, facts.tail)), shape=(items, len(graph.ids)))
    weights = sp.csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts[:items] + described @ counts))
    return Table(np.append(weights.indptr, weights.nnz), weights.indices, weights.data[:, None])
