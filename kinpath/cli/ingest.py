"""The `ingest` commands, one for each source."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from kinpath.cli import App
from kinpath.cli.again import suggesting_commands
from kinpath.cli.output import json_option, next_step, note, print_json, print_table, say
from kinpath.cli.questions import with_options
from kinpath.ingest import Report

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _columns(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    parts = [pair.partition("=") for pair in pairs]
    if not all(name.strip() and header.strip() for name, _, header in parts):
        raise click.BadParameter("write it as NAME=HEADER, such as item_id=SKU.")
    columns = {name: header for name, _, header in parts}
    if twice := [name for name, _, header in parts if columns[name] != header]:
        raise click.BadParameter(f"{twice[0]} is given two headers. Load those files in separate commands.")
    return columns


def _minimum(side: str, other_names: tuple[str, ...], help: str) -> Decorator:
    names = *other_names, f"--min-per-{side}", f"min_per_{side}"
    return click.option(*names, type=click.IntRange(0), default=0, metavar="N", help=help)


TABLE_OPTIONS = [
    click.option(
        "--column", "columns", multiple=True, metavar="NAME=HEADER", callback=_columns, help="Read HEADER as NAME."
    ),
    click.option(
        "--header",
        metavar="NAME,...",
        callback=lambda context, parameter, names: names or (),
        help="The columns of a file that has no header.",
    ),
    click.option("--ignore", multiple=True, metavar="HEADER", help="Leave this column out."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where the file leaves it open."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2024."),
]
CATALOGUE_OPTIONS = [
    click.option("--attribute", "attributes", multiple=True, metavar="HEADER", help="Make nodes of this column."),
    click.option("--property", "properties", multiple=True, metavar="HEADER", help="Keep this column out of reasons."),
    click.option(
        "--catalogue",
        type=click.Choice(["whole", "part"]),
        help="Whether the items that the list lacks are withdrawn. By default, its size decides.",
    ),
]
encoding_option = click.option("--encoding", metavar="NAME", help="Such as gb18030 or cp1252. Detected by default.")
SHARED_OPTIONS = [
    encoding_option,
    click.option("--dry-run", is_flag=True, help="Show what would be loaded. Needs no server."),
    click.option("--replace", is_flag=True, help="Also delete whatever these files do not hold. Asks first."),
    click.option("--yes", "-y", is_flag=True, help="Do not ask before --replace deletes."),
    json_option,
]


@click.group()
def ingest() -> None:
    """Load files or folders into the graph.

    A second ingest adds and updates. Nothing is written unless every file can be read.

    \b
    Example:
      kinpath ingest tables my-shop/
    """


def _add_source(source: str, help: str, example: str, *min_per_item: str, has_columns: bool = True) -> None:
    @click.pass_obj
    def command(app: App, /, paths: tuple[Path, ...], yes: bool, as_json: bool, **options: Any) -> None:
        with suggesting_commands():
            report = app.kinpath.ingest(source, *paths, confirm=lambda deletion: _confirm(deletion, yes), **options)
        if as_json:
            print_json(report.as_dict())
        else:
            _print_report(report)
        if report.outdates:
            next_step("train")

    decorators: list[Decorator] = [
        click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False)),
        *(TABLE_OPTIONS if has_columns else []),
        *(CATALOGUE_OPTIONS if source in ("tables", "triples", "baskets", "shopify") else []),
        _minimum("item", min_per_item, "Keep only the items that at least N users chose."),
        _minimum("user", (), "Keep only the users who chose at least N items."),
        *SHARED_OPTIONS,
    ]
    decorated = with_options(decorators)(command)
    ingest.command(source, help=f"{help}\n\n\b\nExample:\n  kinpath ingest {source} {example}")(decorated)


_add_source(
    "tables",
    "A shop's own tables, or just a sales export.\n\n"
    "CSV, JSON Lines, Parquet or xlsx. items: item_id, title, and optionally description, price, stock and attributes. "
    "interactions: item_id with user_id, order_id or both, and optionally quantity, timestamp, rating, review. links: "
    "item_id, relation, other_id. Usual headers, such as SKU and Invoice, are recognised.",
    "sales.xlsx --column item_id=Ref",
)
_add_source(
    "triples",
    "A knowledge graph: head, relation and tail on each line.\n\nThe tables beside it say which ids are items.",
    "kg.tsv items.csv interactions.csv",
)
_add_source(
    "shopify", "Shopify's exports of products and orders.", "products_export.csv orders_export.csv", has_columns=False
)
_add_source("baskets", "One basket on each line.", "till.csv")
_add_source("movielens", "MovieLens, as CSV, .dat or u.data files.", "ml-latest-small/", has_columns=False)
_add_source(
    "amazon",
    "Amazon reviews and metadata of 2014, 2018 or 2023.",
    "meta_Beauty.json.gz reviews_Beauty.json.gz --min-reviews 5",
    "--min-reviews",
    has_columns=False,
)
_add_source("douban", "Douban films or books: ratings, crawls or .dat tables.", "movies.csv ratings.csv")
_add_source("kkbox", "KKBOX's WSDM Cup 2018 files.", "kkbox/ --min-plays 20 --min-per-user 10", "--min-plays")
_add_source("recbole", "RecBole's .inter, .item, .kg and .link files.", "ml-100k/")


def _confirm(deletion: str, yes: bool) -> bool:
    note(deletion)
    if not yes and not sys.stdin.isatty():
        note("Add --yes to go ahead without being asked.")
        return False
    return yes or click.confirm("Go ahead?", err=True)


def _print_report(report: Report) -> None:
    tallies = {"in the files": report.nodes | report.facts, **report.changes}
    names = dict.fromkeys(name for tally in tallies.values() for name in tally)
    print_table(["", *tallies], ([name, *(tally.get(name) for tally in tallies.values())] for name in names))
    say("\n".join(["", *report.remarks()]))
