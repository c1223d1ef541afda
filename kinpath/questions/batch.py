"""Many questions at once: a table of queries in, a table of answers out."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import tee
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from kinpath.core.answers import Answer, Filter
from kinpath.core.errors import InputError, StateError
from kinpath.core.files import json_cell, write_table
from kinpath.core.progress import stage
from kinpath.core.schema import KINDS, Kind
from kinpath.cypher.state import read_state
from kinpath.database.workspace import Workspace, require_facts
from kinpath.ingest.formats.values import Numbers, UnreadableValue
from kinpath.questions.asking import Questions
from kinpath.questions.rows import FAULT, Row, read_rows
from kinpath.questions.store import Neo4jStore

ITEM_FIELD = {"item_id": ("item",)}
QUERY_FIELDS = {"query_id": ("query",), **ITEM_FIELD, "user_id": ("user",)}
FIELDS = {**QUERY_FIELDS, **dict.fromkeys(["kind", "top", *Filter.__dataclass_fields__], ())}
COLUMNS = {
    "row": "int64",
    "kind": "str",
    "query": "str",
    "rank": "Int64",
    "item": "str",
    "title": "str",
    "score": "float64",
    "basis": "str",
    "stale": "boolean",
    "because": "str",
    "path": "object",
    "error": "str",
    "rule": "str",
}
NOTHING = "No path leads to an item that is new to it and allowed."


def read_ids(file: Path) -> list[str]:
    """A bare list of ids, or the item_id column of a table."""
    ids = []
    for number, cells in read_rows(file, ITEM_FIELD):
        if FAULT in cells:
            raise InputError(f"{file}, line {number}: {cells[FAULT]}")
        ids.append(cells["item_id"])
    return list(dict.fromkeys(filter(None, ids)))


def ask(
    space: Workspace, queries: str | PathLike[str] | pd.DataFrame, out: Path | None, kind: Kind | None, top: int | None
) -> pd.DataFrame:
    """Every row of the queries gives at least one row: its answers, or why it has none."""
    source = queries if isinstance(queries, pd.DataFrame) else Path(queries)
    asked = list(read_rows(source, FIELDS))
    if out and isinstance(source, Path) and out.exists() and out.samefile(source):
        raise InputError(f"The answers would overwrite the queries in {source}. Choose another file.")
    require_facts(read_state(space.database))
    # The writer draws on the answers only once its file is open, so a bad name costs no work.
    kept, written = tee(_table(Questions(Neo4jStore(space)), asked, kind, top))
    if out:
        write_table(out, map(_with_json_paths, written))
    return next(kept)


def _table(questions: Questions, asked: Sequence[Row], kind: Kind | None, top: int | None) -> Iterator[pd.DataFrame]:
    rows = []
    with stage("Answering", len(asked)) as advance:
        for number, cells in asked:
            rows += [{"row": number} | row for row in _answers(questions, cells, kind, top)]
            advance(1)
    frame = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    yield frame.assign(path=pd.Series([row.get("path") for row in rows], dtype=object))


def _with_json_paths(frame: pd.DataFrame) -> pd.DataFrame:
    texts = [path and json_cell(path.to_json()) for path in frame["path"]]
    return frame.assign(path=pd.Series(texts, dtype="str"))


def _answers(
    questions: Questions, cells: Mapping[str, str], kind: Kind | None, top: int | None
) -> Iterator[dict[str, Any]]:
    only_user = cells.get("user_id") and not cells.get("item_id") and not cells.get("query_id")
    named = cells.get("kind", "").lower() or kind or ("recommendations" if only_user else "substitutes")
    chosen = next((known for known in KINDS if named in (known, known[:-1], known.removesuffix("ations"))), None)
    query = cells.get("query_id") or cells.get("user_id" if chosen == "recommendations" else "item_id", "")
    asked = {"kind": chosen or named, "query": query}
    try:
        if FAULT in cells:
            raise InputError(cells[FAULT])
        if not chosen:
            raise InputError(f"There is no kind called {named}. Choose from {', '.join(KINDS)}.")
        if not query:
            raise InputError(f"This row names no {'user' if chosen == 'recommendations' else 'item'}.")
        answers = questions.ask(chosen, query, _top(cells, top), _filter(cells)).answers
    except (InputError, StateError) as error:
        yield asked | {"error": " ".join(str(error).split())}
    else:
        yield from map(_row, answers) if answers else [asked | {"because": NOTHING}]


def _row(answer: Answer) -> dict[str, Any]:
    return answer._asdict() | {"path": answer.paths[0] if answer.paths else None}


def _filter(cells: Mapping[str, str]) -> Filter:
    def names(field: str) -> list[str]:
        return [name.strip() for name in cells.get(field, "").split("|") if name.strip()]

    prices = _number(cells, "min_price"), _number(cells, "max_price")
    return Filter(names("category"), names("brand"), *prices, names("exclude"))


def _top(cells: Mapping[str, str], default: int | None) -> int | None:
    top = _number(cells, "top")
    if top is not None and (top < 1 or not top.is_integer()):
        raise InputError(f"top must be a whole number from 1 up, not {cells['top']}.")
    return default if top is None else int(top)


def _number(cells: Mapping[str, str], field: str) -> float | None:
    if not cells.get(field):
        return None
    try:
        number = float(Numbers(None, ".")(pd.Series([cells[field]], dtype="str")).iloc[0])
    except UnreadableValue as error:
        raise InputError(f"{field} {error.text[:60]!r} is not a number such as 12.50.") from error
    return None if math.isnan(number) else number
