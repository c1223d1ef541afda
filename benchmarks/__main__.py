"""Time each stage and each interface, and print one JSON line for each measurement.

Without a FOLDER of raw files or tables, it generates a shop of --items items, with the degree skew of a real one.
"""

import json
import tempfile
from pathlib import Path

import click

import kinpath
from benchmarks.ingest import ingest_speed
from benchmarks.reading import reading_costs
from benchmarks.stages import run, stage_costs
from kinpath import sample


@click.command(help=__doc__)
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--items", type=click.IntRange(100), default=12_000, show_default=True)
@click.option(
    "--loaders", is_flag=True, help="Time ingest beside LOAD CSV and neo4j-admin import instead. Needs tables."
)
def main(folder: Path | None, items: int, loaders: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        if folder is None:
            (folder := Path(scratch, "shop")).mkdir()
            for name, table in sample.shop(items, items * 5 // 2).items():
                table.to_csv(folder / f"{name}.csv", index=False)
        if loaders:
            click.echo(json.dumps(ingest_speed(folder)))
            return
        try:
            for row in stage_costs(home, folder):
                click.echo(json.dumps(row))
            with kinpath.connect(home) as catalogue:
                for row in reading_costs(catalogue):
                    click.echo(json.dumps(row))
        finally:
            run(home, "db", "stop")


main()
