"""A shop's own tables: items, interactions or order lines, and links."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kinpath.ingest.chunks import Chunk, Naming
from kinpath.ingest.formats.files import find_files
from kinpath.ingest.formats.grid import Grid, IsHeader
from kinpath.ingest.lines import ITEM_FIELDS
from kinpath.ingest.names import key
from kinpath.ingest.options import Options
from kinpath.ingest.report import Report
from kinpath.ingest.rows import catalogue_chunks, interaction_chunks, link_chunks, on_bars, tag_chunks, tag_column
from kinpath.ingest.stock import AVAILABLE
from kinpath.ingest.table import JSON_LINES, Fields, Table, match_tables, names_an_id, open_grids
from kinpath.ingest.table import SUFFIXES as TABLE_SUFFIXES
from kinpath.ingest.usual import is_usual_header, recognise

NAMES = ("items", "interactions", "links")
SUFFIXES = (*TABLE_SUFFIXES, *JSON_LINES)
NAMING = Naming("Product", "INTERACTED")
_ITEM_FIELDS = ("item_id", *ITEM_FIELDS)
FIELDS: Fields = dict.fromkeys(
    [*_ITEM_FIELDS, "user_id", "order_id", "rating", "timestamp", "review", "relation", "other_id"], ()
) | {"quantity": ("qty",)}


def read(paths: Sequence[Path], options: Options, report: Report) -> Iterator[Chunk]:
    grids = open_grids(find_files(paths, SUFFIXES), header_test(options), options, report)
    return read_grids(grids, paths, options, report)


def header_test(options: Options) -> IsHeader:
    is_exact = names_an_id(FIELDS, options)
    return lambda row: is_exact(row) or is_usual_header(row)


def read_grids(grids: Sequence[Grid], paths: Sequence[Path], options: Options, report: Report) -> Iterator[Chunk]:
    """Without `paths` the grids are frames, and all are wanted."""
    tables = match_tables(grids, FIELDS, options, report)
    asked_for, named = set(map(str, paths)), {table.grid.stem for table in tables} & {*NAMES}
    if options.usual_names:
        recognise(tables)

    def reason_to_leave_out(table: Table) -> str | None:
        """Folders and workbooks hold other things too, such as a test split or a page of notes."""
        if not paths or table.name in asked_for or table.grid.stem in NAMES:
            return None
        if not table.has("item_id"):
            return "no column item_id" if any(other.has("item_id") for other in tables) else None
        if _role(table) in named and not table.has("order_id"):
            return f"another file is named {_role(table)}. Give a file's path to load it too"
        return None

    for table in tables:
        if reason := reason_to_leave_out(table):
            report.leave_out(table.name, reason)
        else:
            yield from _chunks(table)


def _role(table: Table) -> str:
    if table.grid.stem in NAMES:
        return table.grid.stem
    if table.has("other_id"):
        return "links"
    if tag_column(table):
        return "tags"
    return "interactions" if table.has("user_id") or table.has("order_id") else "items"


def _chunks(table: Table) -> Iterator[Chunk]:
    yield NAMING
    match _role(table):
        case "items":
            table.keep_fields(_ITEM_FIELDS)
            yield from catalogue_chunks(table)
        case "interactions":
            # Any other column of a sales export may be about the customer, so it is an attribute only on request.
            wanted = {"brand", "category", *map(key, [*table.options.columns, *table.options.attributes])} - {AVAILABLE}
            attributes = {name: on_bars for name in table.others if key(name) in wanted}
            yield from interaction_chunks(table, attributes, infers_orders=True)
        case "links":
            yield from link_chunks(table)
        case "tags" if column := tag_column(table):
            yield from tag_chunks(table, column)
