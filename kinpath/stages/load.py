"""The `ingest` stage. Once there are vectors, new items get theirs too, so that they can be asked about at once."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from kinpath.core.errors import InputError, StateError
from kinpath.core.schema import ITEM
from kinpath.cypher.database import Database
from kinpath.cypher.lock import sole_writer
from kinpath.cypher.rules import refresh_boosts
from kinpath.cypher.state import State, read_state, save_state
from kinpath.database.workspace import Workspace
from kinpath.ingest import Report
from kinpath.ingest.leftovers import KEPT
from kinpath.server import Server

TRIAL_ITEMS = 20
"""So many items may be added to the sample shop to try things out. More are a catalogue of the user's own."""


def load(
    space: Workspace,
    source: str,
    paths: Sequence[Any],
    options: dict[str, Any],
    is_sample: bool = False,
    follows: bool = True,
) -> Report:
    """Unless it `follows` the load, new nodes get their vectors from a later command."""
    from kinpath.ingest.pipeline import ingest  # commands that only look for a load to finish need no pandas

    run = partial(ingest, source=source, paths=inputs(paths), scratch=space.home.scratch, **options)
    if options.get("dry_run"):
        return run(database=space.database if options.get("replace") else None)
    finished = None if options.get("replace") else _resume(space)
    onto_sample = read_state(space.database).synthetic and not is_sample
    if onto_sample and not options.get("replace") and run(database=None, dry_run=True).nodes.get(ITEM, 0) > TRIAL_ITEMS:
        raise StateError(
            "This graph holds the synthetic sample. Swap it with `ingest --replace`, or choose another --home."
        )
    report = run(database=space.database, importer=_importer(space))
    if finished:
        report.note(f"An ingest that was cut short was finished first: {', '.join(finished.files)}.")
        report.outdates |= finished.outdates
    if follows:
        follow_load(space)
    return report


def inputs(given: Sequence[Any]) -> Mapping[str, Any] | list[Path]:
    """The frames of one mapping, or the paths among these arguments and in their lists."""
    if len(given) == 1 and isinstance(given[0], Mapping):
        return given[0]
    paths = [path for part in given for path in (part if _is_several(part) else [part])]
    if strange := [type(path).__name__ for path in paths if not isinstance(path, str | os.PathLike)]:
        raise InputError(f"Give paths, or one mapping of names such as items to frames. {strange[0]} is neither.")
    return [Path(path) for path in paths]


def _is_several(part: Any) -> bool:
    return isinstance(part, list | tuple | set | Iterator)


@contextmanager
def writing(space: Workspace) -> Iterator[State]:
    """Be the one writer, once a killed ingest is finished."""
    finish_cut_short(space)
    with space.writing() as state:
        yield state


def finish_cut_short(space: Workspace) -> Report | None:
    """Finish a killed ingest from the rows that the home kept, and return its report. None if there is none."""
    if report := _resume(space):
        follow_load(space)
    return report


def _resume(space: Workspace) -> Report | None:
    if not (space.home.scratch / KEPT).exists():
        return None
    from kinpath.ingest.pipeline import resume

    return resume(space.database, space.home.scratch, _importer(space))


def follow_load(space: Workspace) -> None:
    """Bring the boosts and the fits in line with what was loaded."""
    refresh_boosts(space.database)
    if (state := read_state(space.database)).latest and state.latest.placed != state.facts:
        from kinpath.stages.embed import catch_up

        with space.writing() as state:
            if space.generations.are_here(state):
                catch_up(space, state)


def _importer(space: Workspace) -> Callable[[Callable[[Path, Path], None]], Database] | None:
    return partial(_import, space, space.server) if space.server else None


def _import(space: Workspace, server: Server, write: Callable[[Path, Path], None]) -> Database:
    space.close()
    server.import_graph(write)
    return space.database


def mark_synthetic(space: Workspace) -> None:
    with sole_writer(space.database) as state:
        state.synthetic = True
        save_state(space.database, state)
