"""Questions and bulk reads through each interface, beside the least that the same job could take."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from kinpath import Kinpath
from kinpath.api.infer import answer_lists
from kinpath.api.models import load_model
from kinpath.cypher.database import quoted
from kinpath.cypher.snapshot import read_snapshot
from kinpath.cypher.state import read_state
from kinpath.reasoning.interface import Question
from kinpath.reasoning.threads import workers
from kinpath.schema import query_label

BARE = "MATCH (:Item {id: $id})-[a:SUBSTITUTE]->(i) RETURN i.id, i.title, a.score, a.because ORDER BY a.rank"


def milliseconds(works: Sequence[Callable[[Any], object]], inputs: Sequence[Any]) -> np.ndarray:
    """(works, inputs). The works take turns, so that a slow moment of the machine falls on all alike."""
    times = np.empty((len(works), len(inputs)))
    for column, given in enumerate(inputs):
        for row, work in enumerate(works):
            began = time.perf_counter()
            work(given)
            times[row, column] = 1000 * (time.perf_counter() - began)
    return times


def compared(work: str, beside: str, times: np.ndarray) -> dict[str, Any]:
    ours, theirs = np.median(times, 1).round(2).tolist()
    high = round(float(np.quantile(times[0], 0.99)), 2)
    return {
        "work": work,
        "ms": ours,
        "p99_ms": high,
        "beside": beside,
        "its_ms": theirs,
        "ratio": round(ours / theirs, 2),
    }


def reading_costs(catalogue: Kinpath) -> Iterator[dict[str, Any]]:
    database = catalogue.space.database
    state = read_state(database)
    reasoner, relations = load_model(catalogue.space, state)
    graph, rng = read_snapshot(database, state, relations, vectors=reasoner.uses_vectors), np.random.default_rng(0)
    items = graph.ids[rng.choice(graph.item_count, 3000)].tolist()
    hubs = graph.ids[np.argsort(-graph.popularity)[:10]].tolist()

    def bare(id: str) -> object:
        with database.driver.session(database=database.name) as session:
            return session.run(BARE, id=id).values()

    def python(*words: object) -> object:
        return subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)

    def row_by_row(_: object) -> None:
        with database.session() as session:
            for relation in graph.relations:
                session.run(f"MATCH (a)-[:{quoted(relation.type)}]->(b) RETURN a.id, b.id").values()

    stored = milliseconds([catalogue.substitutes, bare], items)[:, 1000:]
    yield compared("stored answer, Python", "a bare indexed query", stored)
    words = "-m", "kinpath", "--home", catalogue.space.home.path, "substitutes"
    started = milliseconds([lambda id: python(*words, id), lambda _: python("-c", "import neo4j")], items[:10])
    yield compared("stored answer, command line", "import neo4j", started)
    live = milliseconds([lambda id: catalogue.substitutes(id, live=True), bare], items[:110] + hubs)[:, 20:]
    yield compared("live walk, Python", "a bare indexed query", live)
    whole = milliseconds([lambda _: read_snapshot(database, state, vectors=False), row_by_row], [None])
    yield compared("snapshot", "one row for each fact", whole)
    with workers():
        for kind in reasoner.kinds:
            question = Question(kind, rng.choice(graph.nodes(query_label(kind)), 2048))
            took = milliseconds([lambda asked: answer_lists(reasoner, graph, asked)], [question] * 2)[0, 1]
            yield {"work": f"{kind} with paths and sentences, one thread", "queries_per_second": round(2048_000 / took)}
