"""From the rows of a table to chunks, for every source that comes as tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import pandas as pd

from kinpath.errors import InputError
from kinpath.ingest.chunks import Chunk, Facts, Interactions, Items, OrderLines, Reviews
from kinpath.ingest.names import attribute_relation, link_relation
from kinpath.ingest.table import Table

Split = Callable[[str], Iterable[str]]
"""Takes a cell to the values that it holds."""
Tidy = Callable[[pd.DataFrame], pd.DataFrame]
"""A source's own changes to a block of text."""


def on_bars(cell: str) -> list[str]:
    return cell.split("|")


def item_chunks(table: Table, attributes: Mapping[str, Split], tidy: Tidy = pd.DataFrame) -> Iterator[Chunk]:
    """`attributes` names the columns that become nodes."""
    table.require("item_id")
    table.note_unused(["item_id", "title", "description", "price", *attributes])
    read_price = table.reader("price")
    for block in table.blocks():
        yield from _described(table, table.having(tidy(block), "item_id"), attributes, read_price, in_passing=False)


def _described(
    table: Table,
    block: pd.DataFrame,
    attributes: Mapping[str, Split],
    read_price: Callable[[pd.Series], pd.Series],
    in_passing: bool,
) -> Iterator[Chunk]:
    items = block.filter(["title", "description"]).assign(item=block["item_id"])
    yield Items(items.assign(price=read_price(block["price"])) if table.has("price") else items, in_passing)
    for column, split in attributes.items():
        if column in block:
            try:
                relation = attribute_relation(column)
            except InputError as error:
                raise InputError(f"{table.name}: {error}") from error
            values = _values(block[column], split)
            table.check_length(values, column, " Leave the column out with --ignore, or make it the description.")
            facts = pd.DataFrame({"head": block["item_id"].loc[values.index].array, "tail": values.array})
            yield Facts(relation, facts, in_passing)


def _values(cells: pd.Series, split: Split) -> pd.Series:
    """One entry for each value, under its row's number. Each distinct cell is split once."""
    codes, distinct = pd.factorize(cells)
    lists = pd.Series([list(filter(None, map(str.strip, split(cell)))) for cell in distinct.tolist()], dtype=object)
    return lists.take(codes).set_axis(cells.index).explode().dropna().astype("str")


def interaction_chunks(
    table: Table, attributes: Mapping[str, Split] | None = None, tidy: Tidy = pd.DataFrame
) -> Iterator[Chunk]:
    """Rows of users, of orders or of both. Given `attributes`, what the rows say about their items is kept too."""
    table.require("item_id", "order_id" if table.has("order_id") else "user_id")
    readers = {field: table.reader(field) for field in ("rating", "timestamp") if table.has("user_id", field)}
    about_items = [] if attributes is None else ["title", "description", "price", *attributes]
    table.note_unused(["user_id", "item_id", "order_id", "review", *readers, *about_items])
    read_price = table.reader("price")
    for block in table.blocks():
        block = table.having(tidy(block), "item_id")
        if attributes is not None and not block.columns.intersection(about_items).empty:
            yield from _described(table, block, attributes, read_price, in_passing=True)
        if table.has("review"):
            yield Reviews(pd.DataFrame({"item": block["item_id"], "text": block["review"]}))
        if table.has("order_id"):
            lines = table.having(block, "order_id")
            yield OrderLines(pd.DataFrame({"basket": lines["order_id"], "item": lines["item_id"]}))
        if table.has("user_id"):
            block = table.having(block, "user_id")
            details = {field: read(block[field]) for field, read in readers.items()}
            yield Interactions(pd.DataFrame({"head": block["user_id"], "tail": block["item_id"], **details}))


def link_chunks(table: Table) -> Iterator[Chunk]:
    fields = "item_id", "relation", "other_id"
    table.require(*fields)
    table.note_unused(fields)
    for block in table.blocks():
        for name, links in table.having(block, *fields).groupby("relation", sort=False):
            try:
                relation = link_relation(name)
            except InputError as error:
                raise table.grid.error(links.index[0], str(error)) from error
            yield Facts(relation, pd.DataFrame({"head": links["item_id"], "tail": links["other_id"]}))
