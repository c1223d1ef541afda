"""A temporary DuckDB that takes all the chunks, so that memory is bounded and a bad file never reaches the graph."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from kinpath.core.errors import InputError, KinpathError
from kinpath.core.schema import Relation
from kinpath.cypher.orders import CONTAINS, PLACED, RETURNED
from kinpath.ingest import limits
from kinpath.ingest.chunks import Cells, Chunk, Facts, Interactions, Items, Naming, Triples
from kinpath.ingest.leftovers import STAGING, private_folder
from kinpath.ingest.lines import FIELDS, UNITS
from kinpath.ingest.words import words_of

_SETTINGS: dict[str, Any] = {
    "memory_limit": "768MB",
    "threads": 2,
    "preserve_insertion_order": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
_TABLES = f"""
CREATE TABLE item_rows (
    seq BIGINT, item TEXT, title TEXT DEFAULT '', description TEXT DEFAULT '', price DOUBLE, in_passing BOOL,
    listing TEXT);
CREATE TABLE column_rows (header TEXT, rows BIGINT);
CREATE TABLE cell_rows (seq BIGINT, header TEXT, place TEXT, line BIGINT, item TEXT, text TEXT, number DOUBLE);
CREATE TABLE meanings (text TEXT, offered BOOL);
CREATE TABLE offer_rows (seq BIGINT, line BIGINT, item TEXT, cause TEXT, offered BOOL);
CREATE TABLE plain (header TEXT, name TEXT);
CREATE TABLE retired (type TEXT);
CREATE TABLE properties (item TEXT, name TEXT, number DOUBLE, text TEXT);
CREATE TABLE stored_properties AS FROM properties;
CREATE TABLE property_changes AS FROM properties;
CREATE TABLE line_rows (
    seq BIGINT, head TEXT, tail TEXT, basket TEXT, {", ".join(map(" ".join, FIELDS.items()))});
CREATE TABLE fact_rows (type TEXT, head TEXT, tail TEXT, in_passing BOOL);
CREATE TABLE word_rows (item TEXT, word TEXT, uses BIGINT);
CREATE TABLE usual (item TEXT, title TEXT, description TEXT, price DOUBLE);
CREATE TABLE buyers (id TEXT);
CREATE TABLE digests (digest TEXT);
CREATE TABLE copied (job TEXT, rows BIGINT, naming TEXT[]);
CREATE TABLE relations (type TEXT, name TEXT, head_label TEXT, tail_label TEXT);
CREATE TABLE stored_nodes (
    label TEXT, id TEXT, title TEXT, description TEXT, price DOUBLE, from_sales TEXT[], available BOOL, listing TEXT,
    withheld TEXT[], timestamp BIGINT, is_chosen BOOL);
CREATE TABLE stored_facts (
    type TEXT, head TEXT, tail TEXT, rating DOUBLE, timestamp BIGINT, count BIGINT, times BIGINT[], quantity DOUBLE,
    returned DOUBLE, lines TEXT, origin TEXT);
CREATE TABLE nodes AS SELECT * EXCLUDE is_chosen, true AS given FROM stored_nodes;
CREATE TABLE facts AS SELECT *, true AS given FROM stored_facts;
CREATE TABLE triple_rows (type TEXT, head TEXT, tail TEXT, head_label TEXT, tail_label TEXT, turned BOOL DEFAULT false);
CREATE TABLE self_titled (item TEXT);
CREATE TABLE outgrown (id TEXT);
CREATE TABLE moved (type TEXT, head TEXT, tail TEXT);
"""
# The made-up id of an order is the same in every load, and does not spell out its user.
_LINES = f"""
seq, nullif(head, '') AS head, tail, timestamp, rating, price, nullif(words, '') AS words,
nullif(title, '') AS title, nullif(description, '') AS description,
coalesce(
    nullif(basket, ''),
    if({{}} AND rating IS NULL AND timestamp % 86400 <> 0, '~' || md5(head || '@' || timestamp)[:20], NULL)
) AS order_id,
if(order_id IS NULL, round(quantity * {UNITS}), round(coalesce(quantity, 1) * {UNITS})) / {UNITS} AS quantity
FROM (FROM chunk UNION ALL BY NAME (FROM line_rows LIMIT 0))
"""
EVENTS = {"placed": PLACED, "contains": CONTAINS, "returned": RETURNED}
"""Staged under lower-case names, because a shop's links may have the same types."""


class Staging:
    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path, is_new: bool) -> None:
        self._connection, self._folder = connection, folder
        self._rows = 0
        self.naming: Naming | None = None
        self.relations = dict(EVENTS)
        """By the key that stands for each in the column `type` of the tables."""
        self.has_history = True
        """Whether all the stored lines are staged, and not only those of the files' users and orders."""
        self.job = ""
        """What was stored with the copy that this staging goes on from."""
        connection.execute("SET enable_progress_bar = false")
        if is_new:
            connection.execute(f"BEGIN; {_TABLES} COMMIT")
            for key, relation in EVENTS.items():
                self.run("INSERT INTO relations VALUES (?, ?, ?, ?)", key, relation.type, *relation.ends)
        else:
            ((self.job, self._rows, naming),) = self.run("FROM copied")
            self.naming = naming and Naming(*naming)
            self.relations = {key: Relation(*relation) for key, *relation in self.run("FROM relations")}

    def copy(self, job: str) -> Path:
        """A file of all that is staged now. It goes with the staging, unless it is moved."""
        self.run("INSERT INTO copied VALUES (?, ?, ?)", job, self._rows, self.naming and list(self.naming))
        self.run("CHECKPOINT")
        return Path(shutil.copyfile(self._folder / STAGING, self._folder / "copy.duckdb"))

    def add(self, chunk: Chunk) -> None:
        match chunk:
            case Naming():
                self.naming = self.naming or chunk
            case Items(frame, in_passing, listing, self_titled):
                self.append("item_rows", self._numbered(frame).assign(in_passing=in_passing, listing=listing))
                if self_titled:
                    self.append("self_titled", frame[["item"]])
            case Cells(header, place, frame) if len(frame):
                self.run("INSERT INTO column_rows VALUES (?, ?)", header, len(frame))
                # The cells of a block share their seq, so that with the line it tells which are of one row.
                self.append("cell_rows", frame[frame["text"] != ""].assign(header=header, place=place, seq=self._rows))
            case Interactions(frame, infers_orders) if len(frame):
                if "review" in frame:
                    words = [" ".join(sorted(words_of(text))) if text else "" for text in frame["review"].tolist()]
                    frame = frame.drop(columns="review").assign(words=words)
                lines = f"* RENAME order_id AS basket FROM (SELECT {_LINES.format(infers_orders)})"
                self.append("line_rows", self._numbered(frame), lines)
            case Facts(relation, frame, in_passing) if len(frame):
                self.append("fact_rows", frame.assign(type=self.declare(relation), in_passing=in_passing))
            case Triples(frame, turned) if len(frame):
                self.append("triple_rows", frame.assign(turned=turned))

    def _numbered(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Of two rows about the same thing, the later one wins."""
        self._rows += len(frame)
        return frame.assign(seq=np.arange(self._rows - len(frame), self._rows))

    def key(self, relation: Relation) -> str:
        """Its type, unless a relation with other ends took that first."""
        is_first = self.relations.get(relation.type, relation) == relation
        return relation.type if is_first else " ".join([relation.type, *relation.ends])

    def declare(self, relation: Relation) -> str:
        """Returns its key."""
        if (key := self.key(relation)) not in self.relations:
            if len({relation.type, *(r.type for k, r in self.relations.items() if k not in EVENTS)}) > limits.RELATIONS:
                raise InputError(f"The files name over {limits.RELATIONS} relations, such as {relation.type!r}.")
            self.relations[key] = relation
            self.run("INSERT INTO relations VALUES (?, ?, ?, ?)", key, relation.type, *relation.ends)
        return key

    def stated(self) -> list[Relation]:
        """The relations in `facts` that paths can use."""
        keys = [key for (key,) in self.run("SELECT DISTINCT type FROM facts ORDER BY 1")]
        return [self.relations[key] for key in keys if key not in EVENTS]

    def append(self, table: str, rows: pd.DataFrame | pa.Table, selection: str = "* FROM chunk") -> None:
        if isinstance(rows, pd.DataFrame):
            rows = pa.Table.from_pandas(rows, preserve_index=False)
        self._connection.register("chunk", rows)
        self.run(f"INSERT INTO {table} BY NAME SELECT {selection}")
        self._connection.unregister("chunk")

    def run(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql, values).fetchall()

    def count(self, sql: str, *values: Any) -> int:
        """The one number that a query gives, or the number of rows that a statement touches."""
        return int(self.run(sql, *values)[0][0] or 0)

    def save(self, sql: str, file: Path, **values: Any) -> None:
        self._connection.sql(sql, params=values).to_parquet(str(file), compression="uncompressed")

    def batches(self, size: int, sql: str, *values: Any) -> Iterator[pa.RecordBatch]:
        with self._connection.cursor() as cursor:
            yield from cursor.sql(sql, params=values).to_arrow_reader(size)


@contextmanager
def open_staging(scratch: Path, copy: Path | None = None) -> Iterator[Staging]:
    """An empty staging, or one that goes on from a `copy`."""
    try:
        with private_folder(scratch) as folder:
            if copy:
                shutil.copyfile(copy, folder / STAGING)
            with duckdb.connect(folder / STAGING, config=_SETTINGS) as connection:
                yield Staging(connection, folder, is_new=not copy)
    except (OSError, duckdb.IOException, duckdb.OutOfMemoryException, duckdb.TransactionException) as error:
        raise KinpathError(f"The files cannot be staged in {scratch}: {str(error).splitlines()[0]}") from error
