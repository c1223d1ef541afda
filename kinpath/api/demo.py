"""Every stage in turn, and then a few answers to look at."""

from collections.abc import Sequence
from pathlib import Path

from kinpath import sample
from kinpath.answers import Listing
from kinpath.api import Kinpath
from kinpath.cypher.lookup import showcase
from kinpath.cypher.state import read_state, save_state, sole_writer
from kinpath.errors import StateError
from kinpath.ingest import detect_source
from kinpath.progress import remark
from kinpath.schema import Kind

SHOWN = 3


def demo(kinpath: Kinpath, paths: Sequence[Path], reasoner: str, seed: int) -> list[tuple[Kind, Listing]]:
    source = detect_source(paths) if paths else "tables"
    space, state = kinpath.space, read_state(kinpath.space.database)
    if state.facts and state.synthetic == bool(paths):
        held = "the synthetic shop" if state.synthetic else "a catalogue"
        raise StateError(f"This graph already holds {held}, and the two must not mix. Choose another --home.")
    if not paths and not state.facts:
        with sole_writer(space.database) as state:
            state.synthetic = True
            save_state(space.database, state)
    report = kinpath.ingest(source, *paths or [sample.shop()])
    remark(report.summary())
    kinpath.train(reasoner, seed=seed)
    listings = []
    for kind in kinpath.infer():
        listings += [
            (kind, kinpath.questions.ask(kind, query, SHOWN)) for query in showcase(space.database, kind, SHOWN)
        ]
    return listings
