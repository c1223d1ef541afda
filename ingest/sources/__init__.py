"""One loader for each source: `read(paths, options, report)` yields chunks."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from kinpath.ingest.chunks import Chunk
from kinpath.ingest.formats.files import find_files, name_parts
from kinpath.ingest.options import Options
from kinpath.ingest.report import Report
from kinpath.ingest.sources import amazon, douban, kkbox, recbole, tables
from kinpath.ingest.table import SUFFIXES, open_tables

Loader = Callable[[Sequence[Path], Options, Report], Iterator[Chunk]]

LOADERS: dict[str, Loader] = {
    "amazon": amazon.read,
    "douban": douban.read,
    "kkbox": kkbox.read,
    "recbole": recbole.read,
    "tables": tables.read,
}


def detect_source(paths: Sequence[Path]) -> str:
    """The source that these files come from, judged by their suffixes and then their headers."""
    by_suffix = {"recbole": recbole.SUFFIXES, "douban": (".dat",), "amazon": amazon.SUFFIXES}
    every = [*SUFFIXES, *(suffix for suffixes in by_suffix.values() for suffix in suffixes)]
    files = find_files([Path(path) for path in paths], every)
    if any(name_parts(file)[0] in tables.NAMES and name_parts(file)[1] in SUFFIXES for file in files):
        return "tables"
    for source, suffixes in by_suffix.items():
        if any(name_parts(file)[1] in suffixes for file in files):
            return source
    for source, fields in [("tables", tables.FIELDS), ("kkbox", kkbox.FIELDS), ("douban", douban.FIELDS)]:
        found = open_tables(files, fields, Options(), Report(source))
        if any(douban.is_douban(table) if source == "douban" else table.has("item_id") for table in found):
            return source
    return "tables"
