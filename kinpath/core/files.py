"""Results as files: written whole or not at all, and safe to open in a spreadsheet."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from kinpath.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

FORMULA = r"^(?:[=@\t\r]|[+-].*[^A-Za-z0-9+/=_.-])"
"""A cell that a spreadsheet would run. A sign before plain characters calls nothing, and base64 ids begin so."""
json_cell = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def refuse_unrelated(file: Path, what: str, suffixes: Sequence[str], mark: str) -> None:
    """Only an empty file, or one with `mark` near its start, may be replaced by a new `what`."""
    if file.suffix.lower() not in suffixes:
        raise InputError(f"{file}: the name of a {what} must end in {' or '.join(suffixes)}.")
    if not file.exists():
        return
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as stream:
                if not (start := stream.read(4096)) or mark.encode() in start:
                    return
    raise InputError(f"{file} exists, and is not a {what} that kinpath wrote. Choose another name, or delete it.")


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `file` when the block ends well."""
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        yield draft
        draft.replace(file)
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def write_table(file: Path, pages: Iterable[pd.DataFrame]) -> int:
    """Write pages of one table as .csv, .jsonl or .parquet. Returns the number of rows."""
    import pyarrow as pa
    from pyarrow import compute, csv, parquet

    suffix, rows, writer = file.suffix.lower(), 0, None
    if suffix not in (".csv", ".jsonl", ".parquet"):
        raise InputError(f"{file}: the name must end in .csv, .jsonl or .parquet.")
    with replacing(file) as draft, draft.open("wb") as stream, ExitStack() as stack:
        for page in pages:
            rows += len(page)
            if suffix == ".jsonl":
                stream.write(page.to_json(orient="records", lines=True, force_ascii=False).encode() * (len(page) > 0))
                continue
            table = pa.Table.from_pandas(page, preserve_index=False)
            for number, column in enumerate(table.columns if suffix == ".csv" else ()):
                if pa.types.is_large_string(column.type) or pa.types.is_string(column.type):
                    guarded = compute.replace_substring_regex(column, f"(?s){FORMULA}", r"'\0")
                    table = table.set_column(number, table.field(number), guarded)
            opener = csv.CSVWriter if suffix == ".csv" else parquet.ParquetWriter
            writer = writer or stack.enter_context(opener(stream, table.schema))
            writer.write_table(table)
    return rows
