"""flow behind the reasoners' interface."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from threading import Event
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch import nn

from kinpath.embeddings.choices import fit_choices, fit_links
from kinpath.errors import StateError
from kinpath.graph import Neighbourhoods, Snapshot
from kinpath.progress import stage
from kinpath.reasoning.flow.affinity import Affinity, Tables
from kinpath.reasoning.flow.config import Config
from kinpath.reasoning.flow.lists import as_array
from kinpath.reasoning.flow.network import Network
from kinpath.reasoning.flow.tasks import TASKS, answerable, learnable, start_walk
from kinpath.reasoning.flow.trace import trace
from kinpath.reasoning.flow.training import step_limit, train
from kinpath.reasoning.interface import Answers, Question, Reasoner
from kinpath.schema import ITEM, KINDS, USER, Kind, query_label
from kinpath.threads import workers

TABLES = "choices", "even_choices", "links", "even_links"
PARTS = "data", "indices", "indptr"


class Flow(Reasoner):
    """One network for items and one for users, and a uniform policy for a kind that the data gives no examples of."""

    name = "flow"
    batch = 64
    uses_vectors = Config.fused

    def __init__(self, settings: dict[str, Any], tables: Tables, seed: int, device: torch.device) -> None:
        self.settings, self.tables, self.config = settings, tables, Config(**settings["config"])
        self.kinds, self.learned = tuple(settings["kinds"]), tuple(settings["learned"])
        self.from_content = tuple(kind for kind in self.kinds if kind == "substitutes" and kind not in self.learned)
        self.uses_vectors = self.config.fused
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
            slots, widths = settings["slots"], settings["affinities"]
            uniform = replace(self.config, learned_policy=False)
            networks = {
                self._name(kind): Network(self.config if kind in self.learned else uniform, slots, TASKS, *widths[kind])
                for kind in self.kinds
            }
        self.networks = nn.ModuleDict(networks).to(device)

    @classmethod
    def train(cls, graph: Snapshot, seed: int, device: torch.device, **options: Any) -> Self:
        """The option `kinds` leaves out the other kinds, and with them a network that none of these needs."""
        wanted = options.pop("kinds", KINDS)
        config, learned = Config(**options), tuple(kind for kind in learnable(graph) if kind in wanted)
        if not (kinds := tuple(kind for kind in answerable(graph) if kind in wanted)):
            raise StateError("There is nothing to reason from: the items have no text, attributes, links or users.")
        labels = dict.fromkeys(map(query_label, learned))
        settings = {
            "config": asdict(config),
            "kinds": kinds,
            "learned": learned,
            "slots": 2 * len(graph.relations),
            "affinities": {kind: Affinity.widths(graph, config, query_label(kind) == USER) for kind in kinds},
        }
        total = sum(step_limit(graph, config, label == USER) for label in labels)
        with stage("Training flow", total or None) as advance, workers() as pool:
            choices, links = pool.map(
                lambda fit: (fit(graph).weights, fit(graph, even=True).weights), (fit_choices, fit_links)
            )
            model = cls(settings, Tables(pd.Index(graph.ids[graph.is_item], object), choices, links), seed, device)
            abandoned = Event()

            def run(label: str) -> None:
                rng = np.random.default_rng([seed, label == ITEM])
                steps: Iterator[int] = train(model._network(label), graph, model.tables, config, label == USER, rng)
                for done in steps:
                    advance(done)
                    if abandoned.is_set():
                        return

            try:
                list(pool.map(run, labels))
            finally:
                abandoned.set()
        return model

    @torch.no_grad()
    def answer(self, graph: Neighbourhoods, question: Question) -> Answers:
        """An answer's score is its probability among the query's shortlist."""
        trained = question.kind in self.learned
        network = self._network(self._name(question.kind))
        walk = start_walk(graph, network, self.config, self.tables, [question], trained)
        scores = walk.scores(trained)
        top = np.argsort(-as_array(scores), 1, kind="stable")[:, : question.top]
        owner, place = (np.take_along_axis(walk.rows, top, 1) < len(walk.shortlist.node)).nonzero()
        rows, score = walk.rows[owner, top[owner, place]], as_array(scores.softmax(1))[owner, top[owner, place]]
        answers = Answers(owner, walk.shortlist.node[rows], score, *trace(walk, rows))
        return answers[answers.share[:, 0] > 0]

    def to_parts(self) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
        tables = zip(TABLES, (*self.tables.choices, *self.tables.links), strict=True)
        tensors = {f"{name}.{part}": torch.from_numpy(getattr(table, part)) for name, table in tables for part in PARTS}
        return self.settings | {"items": self.tables.ids.tolist()}, tensors | self.networks.state_dict()

    @classmethod
    def from_parts(cls, settings: dict[str, Any], tensors: dict[str, torch.Tensor], device: torch.device) -> Self:
        settings, tensors = dict(settings), dict(tensors)
        ids = pd.Index(settings.pop("items"), object)
        choices, even_choices, links, even_links = (
            sp.csr_array(tuple(tensors.pop(f"{name}.{part}").numpy() for part in PARTS), shape=(len(ids), len(ids)))
            for name in TABLES
        )
        model = cls(settings, Tables(ids, (choices, even_choices), (links, even_links)), 0, device)
        model.networks.load_state_dict(tensors)
        return model

    def _name(self, kind: Kind) -> str:
        return query_label(kind) if kind in self.learned else f"untrained {query_label(kind)}"

    def _network(self, name: str) -> Network:
        network: Network = self.networks[name]  # type: ignore[assignment]
        return network
