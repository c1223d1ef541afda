"""The night's job in one command."""

from pathlib import Path
from typing import Any

import click

from kinpath.cli import App
from kinpath.cli.again import suggesting_commands
from kinpath.cli.ingest import CATALOGUE_OPTIONS, TABLE_OPTIONS, encoding_option
from kinpath.cli.output import json_option, next_step, print_json, say
from kinpath.cli.questions import with_options
from kinpath.cli.stages import stored_words


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option("--source", metavar="NAME", help="As for `ingest`, such as tables [default: told from the files].")
@click.option("--train/--no-train", default=None, help="[default: once 5% of the data has changed]")
@with_options([*TABLE_OPTIONS, *CATALOGUE_OPTIONS])
@encoding_option
@json_option
@click.pass_obj
def update(app: App, /, paths: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Load new files, and do only the work that they call for.

    It trains if enough has changed, and renews the lists that need it. Questions are answered throughout, and
    whatever an earlier command left unfinished is finished.

    \b
    Example:
      kinpath update exports/orders-today.csv exports/items.csv
    """
    with suggesting_commands():
        report, trained, stored = app.kinpath.update(*paths, **options)
    if as_json:
        print_json({"report": report and report.as_dict(), "trained": trained, "stored": stored})
    else:
        say("\n".join([report.summary()] if report else []))
        say(f"Trained the model: {trained}." if trained else "The model did not need training.")
        say(stored_words(stored))
    next_step("status")
