"""The stored answers as one table."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from kinpath.core.answers import Filter, Stored, StoredList, path_json
from kinpath.core.errors import StateError
from kinpath.core.files import json_cell
from kinpath.core.progress import remark
from kinpath.core.ruling import PINNED, as_offered
from kinpath.core.schema import KINDS, Kind, query_label
from kinpath.cypher.answers import read_all_answers
from kinpath.cypher.database import Database
from kinpath.cypher.shelf import read_shelf
from kinpath.cypher.state import read_state

COLUMNS = {
    "kind": "str",
    "query": "str",
    "rank": "int64",
    "item": "str",
    "score": "float64",
    "because": "str",
    "path": "str",
    "query_title": "str",
    "title": "str",
    "rule": "str",
}


def stored_answers(database: Database, kinds: Sequence[Kind], filter: Filter) -> Iterator[pd.DataFrame]:
    """Pages of the export table. `path` is the best path, as JSON. A filter shortens lists, and adds nothing."""
    state, count, stale = read_state(database), 0, 0
    shelf = read_shelf(database, state)
    kept = set(shelf.columns.ids[shelf.passing(filter)(shelf.columns.ids)]) if filter else None
    for kind in kinds or KINDS:
        pages = read_all_answers(database, kind)
        coming = database.readers.submit(next, pages, None)
        while page := coming.result():
            coming = database.readers.submit(next, pages, None)
            count += sum(len(listed.answers) for listed in page)
            stale += sum(len(answers) for _, answers, _ in page if answers and state.is_stale(answers[0].run))
            if rows := [row for listed in page for row in _rows(kind, listed, kept)]:
                yield pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    if not count:
        raise StateError(f"No {' or '.join(kinds) or 'answers'} are stored. Run `kinpath infer`.")
    yield pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)  # the header, even if no answer passes
    if stale:
        remark(f"{stale:,} of these answers are older than the facts or the model. `kinpath infer` renews them.")


def _rows(kind: Kind, listed: StoredList, kept: set[str] | None) -> Iterator[tuple[Any, ...]]:
    query, start = listed.query, (query_label(kind), listed.query.id, None, False)
    for rank, (source, rule) in enumerate(as_offered(listed, kept), 1):
        if isinstance(source, Stored):
            path = json_cell(path_json([start, *json.loads(source.packed)[0][1:]]))
            yield kind, query.id, rank, source.item, source.score, source.because, path, query.title, source.title, rule
        else:
            yield kind, query.id, rank, source.id, None, PINNED, "[]", query.title, source.title, rule
