"""Time each stage and each interface beside its peer, and print one JSON line for each measurement.

It runs on each FOLDER of raw files or tables. Without one, it generates shops with the degree skew of a real one: a
small one, one of Beauty's size and one of ten times that. `speedup` is the peer's time over ours.
"""

import json
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

import click

import kinpath
from benchmarks.answering import answering_speed
from benchmarks.embedding import sentence_speed, transe_speed
from benchmarks.ingest import ingest_speed
from benchmarks.loader import loader_memory
from benchmarks.reading import reading_speed, snapshot_speed
from benchmarks.serving import endurance, serving_speed
from benchmarks.stages import run, stage_costs
from benchmarks.timing import Row
from benchmarks.update import update_speed
from benchmarks.writing import writing_speed
from kinpath import sample
from kinpath.cypher.snapshot import read_item_texts, read_snapshot
from kinpath.cypher.state import read_state

SIZES = 1200, 12_000, 120_000
AFTER_STAGES = "reading", "snapshot", "answering", "sentences", "serving", "update", "endurance", "writing"
PARTS = "stages", *AFTER_STAGES, "ingest", "transe", "loader"


def on_catalogue(folder: Path, home: Path, parts: Collection[str]) -> Iterator[Row]:
    costs = []
    for cost in stage_costs(home, folder):
        costs.append(cost)
        yield cost
    whole_job = sum(cost["seconds"] for cost in costs if cost["work"] != "export")
    with kinpath.connect(home) as catalogue:
        database = catalogue.space.database
        state = read_state(database)
        graph, reasoner = read_snapshot(database, state), catalogue.space.generations.served(state).model.reasoner
        yield {
            "items": graph.item_count,
            "nodes": len(graph.ids),
            "facts": len(graph.facts),
            "disk_gb": _gb(home / "neo4j"),
            "model_gb": _gb(home / "models" / state.current.model),
        }
        works = (
            lambda: reading_speed(catalogue, graph),
            lambda: snapshot_speed(catalogue, graph),
            lambda: answering_speed(graph, reasoner, whole_job),
            lambda: sentence_speed(read_item_texts(database, graph.ids[graph.is_item].tolist())),
            lambda: serving_speed(catalogue),
            lambda: update_speed(home, graph, whole_job),
            lambda: [endurance(catalogue, 10)],
            lambda: writing_speed(catalogue, graph, reasoner),
        )
        for part, work in zip(AFTER_STAGES, works, strict=True):
            if part in parts:
                yield from work()


def on_folder(folder: Path, parts: Collection[str]) -> Iterator[Row]:
    if {"stages", *AFTER_STAGES} & set(parts):
        with tempfile.TemporaryDirectory() as home:
            try:
                yield from on_catalogue(folder, Path(home), parts)
            finally:
                run(Path(home), "db", "stop")
    if "ingest" in parts:
        yield from ingest_speed(folder)


def measure(folders: Collection[Path], sizes: Collection[int], parts: Collection[str]) -> Iterator[Row]:
    for folder in folders:
        yield from ({"data": folder.name} | row for row in on_folder(folder, parts))
    for items in sizes:
        with tempfile.TemporaryDirectory() as shop:
            for name, table in sample.shop(items, items * 5 // 2, orders=False).items():
                table.to_csv(Path(shop, f"{name}.csv"), index=False)
            yield from ({"data": f"shop of {items}"} | row for row in on_folder(Path(shop), parts))
    if "transe" in parts:
        yield from transe_speed()
    if "loader" in parts:
        yield from map(loader_memory, (0.25, 1))


def _gb(folder: Path) -> float:
    return round(sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 2**30, 2)


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--items", multiple=True, type=click.IntRange(100), help="The size of a shop. May be repeated.")
@click.option("--only", multiple=True, type=click.Choice(PARTS), help="Run only this part. May be repeated.")
def main(folders: tuple[Path, ...], items: tuple[int, ...], only: tuple[str, ...]) -> None:
    for row in measure(folders, items or (() if folders else SIZES), only or PARTS):
        click.echo(json.dumps(row))


if __name__ == "__main__":
    main()
