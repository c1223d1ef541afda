"""What flow's policy and the fused vectors are worth: NDCG@10 against the edges that a query walks.

Each row is a model trained with those settings. `lead` is how far the learned policy with the same limit on edges is
ahead of it, on the same queries, with a 95% interval.

    python -m benchmarks.policy FOLDER edge --queries 3000
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch

from benchmarks.experiments import TOP, print_row, read_graph
from kinpath.core.arrays import Floats
from kinpath.core.graph import Snapshot
from kinpath.embeddings.enrich import enrich
from kinpath.evaluation.experiment import train_for
from kinpath.evaluation.metrics import ranking_quality, summarise
from kinpath.evaluation.trial import Trial
from kinpath.reasoning.flow import Flow
from kinpath.reasoning.flow.config import Config
from kinpath.reasoning.holdout import PROTOCOLS
from kinpath.reasoning.interface import Question

RIVALS = {"uniform": {"policy": "uniform"}, "popularity": {"policy": "popularity"}, "no vectors": {"fused": False}}


@torch.inference_mode()
def measure(trial: Trial, graph: Snapshot, model: Flow, question: Question) -> tuple[Floats, float]:
    """Each query's NDCG, and the mean number of edges."""
    answers = model.answer_in_batches(graph, question)
    ndcg = ranking_quality(answers.owner, answers.item, trial.targets[question.kind][question.queries], TOP)["ndcg"]
    sample = question.queries[:: len(question.queries) // 500 + 1]
    return ndcg, sum(hop.size.sum() for hop in model.walk(graph, replace(question, queries=sample)).hops) / len(sample)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("protocol", type=click.Choice(PROTOCOLS))
@click.option("--scale", "scales", multiple=True, default=(1 / 6, 1.0, 6.0), help="Times the usual limit on edges.")
@click.option("--rival", "rivals", multiple=True, default=("uniform", "popularity"), type=click.Choice(list(RIVALS)))
@click.option("--queries", type=click.IntRange(1), help="Score a sample of this many queries of each kind.")
@click.option("--steps", type=click.IntRange(1), default=Config.steps)
@click.option("--home", type=click.Path(path_type=Path), help="Keeps the graph and the text vectors between runs.")
def main(folder, protocol, scales, rivals, queries, steps, home) -> None:
    catalogue, device = read_graph(folder, home)
    trial = Trial.draw(catalogue, protocol, 0)
    graph = enrich(trial.visible, trial.seed, device)
    print_row(["kind", "limit", "variant", "edges", "ndcg", "lead"])
    print_row(["---"] * 6)
    for scale in scales:
        edges, learned = tuple(round(scale * usual) for usual in Config.edges), {}
        for name in ("learned", *rivals):
            model = train_for(trial, graph, "flow", device, steps=steps, edges=edges, **RIVALS.get(name, {}))
            for kind in trial.targets:
                ndcg, walked = measure(trial, graph, model, trial.question(kind, TOP, queries))
                (lead,) = summarise({"lead": learned.setdefault(kind, ndcg) - ndcg}, trial.seed)
                interval = f"{lead.value:.4f} ({lead.low:.4f} to {lead.high:.4f})" * (name != "learned")
                print_row([kind, str(sum(edges)), name, f"{walked:.0f}", f"{np.mean(ndcg):.4f}", interval])


if __name__ == "__main__":
    main()
