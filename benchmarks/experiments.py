"""The papers' experiments and flow's ablations, on a folder of tables.

Prints a Markdown table on standard output, and the same rows with their intervals as JSON lines on standard error.

    python -m benchmarks.experiments kgrr FOLDER --queries 2000 --only default --only "without SBERT"
"""

import ast
import json
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch

import kinpath
from kinpath.core.errors import KinpathError
from kinpath.core.graph import Snapshot
from kinpath.core.progress import remark
from kinpath.core.schema import Relation, stated_by
from kinpath.core.threads import workers
from kinpath.embeddings.enrich import enrich
from kinpath.embeddings.fusion import fuse
from kinpath.evaluation.baselines import BASELINES
from kinpath.evaluation.evaluate import read_catalogue
from kinpath.evaluation.experiment import train_for
from kinpath.evaluation.faithfulness import SAMPLE, faithfulness
from kinpath.evaluation.metrics import Figure, summarise
from kinpath.evaluation.scoring import score_baseline, score_reasoner
from kinpath.evaluation.trial import NotApplicable, Trial
from kinpath.reasoning.holdout import PROTOCOLS, Protocol

TOP = 10
RANKING = ["ndcg", "recall", "precision", "hit_rate"]
TABLE_9 = ["paths_per_query", "items_per_query", "paths_per_pair"]
PATHS = ["drop_shown", "drop_random", "lead_over_random", "lead_over_second", "path_diversity", "hub_share", "coverage"]
SUITES: dict[str, tuple[list[Protocol], list[str]]] = {
    "kgrr": (["edge"], RANKING + TABLE_9),
    "flow": (["edge", "user"], RANKING),
    "dkrl": (["user"], RANKING),
    "explanations": (["edge", "user"], ["ndcg", *PATHS]),
}
"""Each suite's protocols and columns."""


@dataclass(frozen=True)
class Variant:
    name: str
    method: str
    """A reasoner or a baseline."""
    options: dict[str, Any] = field(default_factory=dict)
    sbert: bool = True
    removed: Relation | None = None


def variants(suite: str, graph: Snapshot) -> list[Variant]:
    if suite == "kgrr":
        stated = [relation for relation in graph.relations if not relation.is_derived]
        return [
            Variant("default", suite),
            Variant("as published", suite, {"shortest": 2, "evidence": 0.0}),
            Variant("without cosine reward", suite, {"cosine_reward": False}),
            *(Variant(f"{size} actions", suite, {"actions": size}) for size in (200, 300, 350, 400)),
            *(Variant(f"{hops}-hop score", suite, {"score_hops": hops}) for hops in (0, 1)),
            Variant("without SBERT", suite, sbert=False),
            *(Variant(f"without {relation.type}", suite, removed=relation) for relation in stated),
        ]
    if suite == "flow":
        return [
            Variant("default", suite),
            Variant("without text", suite, {"text": False}),
            Variant("without co-choice edges", suite, {"co_chosen": False}),
            Variant("without linear models", suite, {"linear": False}),
            *(Variant(name, name) for name in BASELINES),
        ]
    if suite == "dkrl":
        return [
            Variant("popularity", "popularity"),
            Variant("default", suite),
            Variant("without weighted switching", suite, {"weighted": False}),
            *(Variant(f"{count} actions", suite, {"actions": count}) for count in (1, 2, 4)),
            *(Variant(f"{hops} hops", suite, {"hops": hops}) for hops in (3, 5, 7)),
            Variant("flow", "flow"),
        ]
    return [Variant(name, name) for name in ("flow", "kgrr")]


def read_graph(folder: Path, home: Path | None) -> tuple[Snapshot, torch.device]:
    with tempfile.TemporaryDirectory() as scratch, kinpath.connect(home or scratch) as catalogue:
        marker = catalogue.space.home.path / "experiments-source"
        try:
            if not marker.exists():
                catalogue.ingest("tables", folder)
                marker.write_text(str(folder.resolve()))
            elif marker.read_text() != str(folder.resolve()):
                raise click.UsageError(f"{home} holds {marker.read_text()}. Give each folder a home of its own.")
            return read_catalogue(catalogue.space)[1], catalogue.space.device
        finally:
            catalogue.close()
            if server := catalogue.space.server:
                server.stop()


def measure(
    suite: str, trial: Trial, chosen: list[Variant], queries: int | None, device: torch.device
) -> Iterator[tuple[Variant, str, list[Figure]]]:
    """Yields (variant, kind, figures). All variants face the same hidden facts and the same queries."""
    shared = cache(lambda: enrich(trial.visible, trial.seed, device))
    for variant in chosen:
        # Without its relation, a kind has nothing to learn from and no known answers to leave out.
        kinds = [kind for kind in trial.targets if stated_by(kind, trial.visible.relations) != variant.removed]
        if not kinds:
            continue
        graph = trial.visible  # dkrl fits its own vectors
        if variant.removed or not variant.sbert:
            graph = fuse(graph.keeping(~graph.among(variant.removed)), trial.seed, device, text=variant.sbert)
        elif variant.method not in ("dkrl", "popularity") or len(graph.lines):
            graph = shared()
        model = (
            None if variant.method in BASELINES else train_for(trial, graph, variant.method, device, **variant.options)
        )
        for kind in kinds:
            question = trial.question(kind, TOP, queries)
            if model is None:
                yield variant, kind, score_baseline(trial, graph, variant.method, question)
                continue
            figures = score_reasoner(trial, graph, model, question)
            if suite == "explanations":
                figures += summarise(faithfulness(model, graph, question, trial.seed, 3 * SAMPLE), trial.seed)
            if suite == "kgrr":
                sample = trial.question(kind, TOP, min(queries or np.inf, 500))
                with workers():
                    counts = asdict(model.path_statistics(graph, sample))
                figures += [Figure(name, count, np.nan, np.nan, len(sample.queries)) for name, count in counts.items()]
            yield variant, kind, figures


def with_settings(variant: Variant, suite: str, settings: tuple[str, ...]) -> Variant:
    """A variant's own options win, or it would no longer be what its name says."""
    options = {}
    for setting in settings:
        key, _, value = setting.partition("=")
        method, _, option = key.rpartition(".")
        if (method or suite) in (variant.method, "explanations"):
            try:
                options[option] = ast.literal_eval(value)
            except (ValueError, SyntaxError) as error:
                raise click.BadParameter(f"{setting} needs a Python value, as in steps=100.") from error
    return replace(variant, options=options | variant.options)


def print_row(cells: list[str]) -> None:
    click.echo(f"| {' | '.join(cells)} |")


@click.command(help=__doc__)
@click.argument("suite", type=click.Choice(list(SUITES)))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", multiple=True, metavar="NAME", help="Run only this row. May be repeated.")
@click.option("--protocol", "protocols", multiple=True, type=click.Choice(PROTOCOLS), help="In place of the suite's.")
@click.option("--queries", type=click.IntRange(1), help="Score a sample of this many queries of each kind.")
@click.option("--set", "settings", multiple=True, metavar="[REASONER.]OPTION=VALUE", help="A training option.")
@click.option("--home", type=click.Path(path_type=Path), help="Keeps the graph and the text vectors between runs.")
@click.option("--seed", type=click.IntRange(0), default=0)
def main(suite, folder, only, protocols, queries, settings, home, seed) -> None:
    try:
        graph, device = read_graph(folder, home)
    except KinpathError as error:
        raise click.ClickException(str(error)) from error
    known = {variant.name: variant for variant in variants(suite, graph)}
    if unknown := set(only) - set(known):
        raise click.UsageError(f"There is no row called {min(unknown)}. Choose from: {', '.join(known)}.")
    chosen = [with_settings(known[name], suite, settings) for name in only or known]
    usual, columns = SUITES[suite]
    headings = ["protocol", "kind", "variant", *columns, "queries"]
    print_row(headings)
    print_row(["---"] * len(headings))
    for protocol in protocols or usual:
        try:
            trial = Trial.draw(graph, protocol, seed)
        except NotApplicable as obstacle:
            remark(str(obstacle))
            continue
        for variant, kind, figures in measure(suite, trial, chosen, queries, device):
            names = {"protocol": protocol, "kind": kind, "variant": variant.name}
            values = {figure.metric: round(figure.value, 4) for figure in figures}
            intervals = {f.metric: [round(f.low, 4), round(f.high, 4), f.queries] for f in figures if f.low <= f.high}
            cells = [f"{values[column]:.3f}" if column in values else "" for column in columns]
            print_row([*names.values(), *cells, str(figures[0].queries)])
            details = {"intervals": intervals, "options": variant.options, "cpu_so_far": round(time.process_time())}
            click.echo(json.dumps(names | values | details), err=True)


if __name__ == "__main__":
    main()
