"""Every stage in turn, and then a few answers to look at."""

from collections.abc import Sequence
from pathlib import Path

from kinpath import sample
from kinpath.api import Kinpath
from kinpath.core.answers import Listing
from kinpath.core.errors import StateError
from kinpath.core.progress import remark
from kinpath.core.schema import Kind
from kinpath.cypher.lookup import showcase
from kinpath.cypher.state import read_state
from kinpath.ingest import detect_source
from kinpath.stages.load import load, mark_synthetic

SHOWN = 3


def demo(kinpath: Kinpath, paths: Sequence[Path], reasoner: str, seed: int) -> list[tuple[Kind, Listing]]:
    source = detect_source(paths) if paths else "tables"
    space, state = kinpath.space, read_state(kinpath.space.database)
    if not paths:
        if state.facts and not state.synthetic:
            raise StateError(
                "This graph holds a catalogue, and the sample must not mix with it. Choose another --home."
            )
        mark_synthetic(space)
    report = kinpath.ingest(source, *paths) if paths else load(space, source, [sample.shop()], {}, is_sample=True)
    remark(report.summary())
    kinpath.train(reasoner, seed=seed)
    listings = []
    for kind in kinpath.infer():
        listings += [
            (kind, kinpath.questions.ask(kind, query, SHOWN)) for query in showcase(space.database, kind, SHOWN)
        ]
    return listings
