"""The `ingest` stage. Once there are vectors, new items get theirs too, so that they can be asked about at once."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from kinpath.api.workspace import Workspace
from kinpath.cypher.state import read_state
from kinpath.ingest import Report, ingest


def load(space: Workspace, source: str, paths: Sequence[Any], options: dict[str, Any]) -> Report:
    given = paths[0] if len(paths) == 1 and isinstance(paths[0], Mapping) else [Path(path) for path in paths]
    dry_run = options.get("dry_run")
    database = None if dry_run and not options.get("replace") else space.database
    report = ingest(database, source, given, scratch=space.home.scratch, **options)
    if database and not dry_run and (state := read_state(database)).vectors and state.vectors_from != state.facts:
        from kinpath.api.embed import catch_up

        with space.writing() as state:
            catch_up(space, state)
    return report
