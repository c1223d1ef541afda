"""flow behind the reasoners' interface."""

from concurrent.futures import Executor
from dataclasses import asdict, replace
from threading import Event
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import nn

from kinpath.core.arrays import Mask
from kinpath.core.errors import StateError
from kinpath.core.graph import Facts, Neighbourhoods, Snapshot
from kinpath.core.progress import stage
from kinpath.core.schema import CO_ORDERED, ITEM, KINDS, ORDER, USER, Kind, query_label
from kinpath.core.threads import workers
from kinpath.embeddings.choices import fit_choices, fit_links
from kinpath.embeddings.orders import count_partners
from kinpath.embeddings.sequences import count_users
from kinpath.reasoning.flow.affinity import Affinity
from kinpath.reasoning.flow.config import Config
from kinpath.reasoning.flow.lists import NodeLists, as_array
from kinpath.reasoning.flow.network import Network
from kinpath.reasoning.flow.tables import Tables, terms_of, traits_of
from kinpath.reasoning.flow.tasks import AFFINITIES, TASKS, Teacher, answerable, reads_vectors, start_walk, teachers
from kinpath.reasoning.flow.trace import trace
from kinpath.reasoning.flow.training import step_limit, train
from kinpath.reasoning.flow.untrained import merit
from kinpath.reasoning.flow.walk import Walk
from kinpath.reasoning.interface import Answers, Question, Reasoner
from kinpath.reasoning.variety import varied

NETWORKS = {"links": ITEM, "orders": ORDER, "choices": USER, "histories": USER}


class Flow(Reasoner):
    """A network for each teacher, and a uniform policy for a kind that the data gives no examples of."""

    name = "flow"
    batch = 128

    def __init__(self, settings: dict[str, Any], tables: Tables, seed: int, device: torch.device) -> None:
        self.settings, self.tables = settings, tables
        self.kinds, self.reorders = tuple(settings["kinds"]), settings["reorders"]
        self.teachers: dict[Kind, Teacher] = settings["teachers"]
        self.configs = _configs(settings)
        self.from_content = tuple(kind for kind in self.kinds if kind == "substitutes" and kind not in self.teachers)
        self.uses_vectors = bool(settings["fused"])
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
            networks = {
                self._name(kind): Network(
                    config, settings["slots"], TASKS, settings["affinities"][kind], kind in settings["standardised"]
                )
                for kind, config in self.configs.items()
            }
        self.networks = nn.ModuleDict(networks).to(device)

    @classmethod
    def train(cls, graph: Snapshot, seed: int, device: torch.device, **options: Any) -> Self:
        """The option `kinds` leaves out the other kinds, and with them a network that none of these needs."""
        wanted = options.pop("kinds", KINDS)
        config = Config(**options)
        every, possible = teachers(graph, config), answerable(graph)
        taught = {kind: teacher for kind, teacher in every.items() if kind in wanted}
        if not (kinds := tuple(kind for kind in wanted if kind in taught or kind in possible)):
            raise StateError("There is nothing to reason from: the items have no text, attributes, links or users.")
        networks = {teacher: kind for kind, teacher in reversed(taught.items())}
        total = sum(step_limit(graph, config, teacher) for teacher in networks)
        with stage("Training flow", total or None) as advance, workers() as pool:
            tables = _tables(graph, {kind: taught.get(kind) for kind in kinds}, pool)
            settings: dict[str, Any] = {
                "config": asdict(config),
                "kinds": kinds,
                "teachers": taught,
                "standardised": list(taught),
                "fused": [kind for kind in kinds if config.fused and reads_vectors(graph, taught.get(kind))],
                "reorders": "recommendations" in taught and graph.choices.are_repeated,
                "slots": 2 * len(graph.relations),
            }
            settings["affinities"] = _widths(graph, tables, settings)
            model, abandoned = cls(settings, tables, seed, device), Event()

            def run(teacher: Teacher) -> None:
                rng, own = np.random.default_rng([seed, teacher == "links"]), [k for k in every if every[k] == teacher]
                kind = networks[teacher]
                for done in train(model._network(kind), graph, tables, model.configs[kind], teacher, own, rng):
                    advance(done)
                    if abandoned.is_set():
                        return

            try:
                list(pool.map(run, networks))
            finally:
                abandoned.set()
        return model

    @torch.inference_mode()
    def answer(self, graph: Neighbourhoods, question: Question) -> Answers:
        """An answer's score is its probability among the query's shortlist, and at most that of the one above it.

        Where the policy's edges lead to too few items, as under a narrow filter, the query walks again without a limit.
        """
        config = self.configs[question.kind]
        answers, was_cut = self._answer(graph, question, config)
        is_short = was_cut & (np.bincount(answers.owner, minlength=len(was_cut)) < question.top)
        if not is_short.any():
            return answers
        wider, _ = self._answer(graph, replace(question, queries=question.queries[is_short]), config.widened())
        answers = Answers.join(
            answers[~is_short[answers.owner]], replace(wider, owner=is_short.nonzero()[0][wider.owner])
        )
        return answers[np.argsort(answers.owner, kind="stable")]

    def walk(self, graph: Neighbourhoods, question: Question, config: Config | None = None) -> Walk:
        kind = question.kind
        config, teacher = config or self.configs[kind], self.teachers.get(kind)
        return start_walk(graph, self._network(kind), config, self.tables, [question], teacher)

    def _answer(self, graph: Neighbourhoods, question: Question, config: Config) -> tuple[Answers, Mask]:
        kind, walk = question.kind, self.walk(graph, question, config)
        scores = walk.scores() if kind in self.teachers else merit(walk, kind)
        order = np.argsort(-as_array(scores), 1, kind="stable")
        if from_orders := kind == "complements" and CO_ORDERED in graph.relations:
            texts = graph.texts_of(walk.shortlist.node)
            for rows, ranked, size in zip(walk.rows, order, np.diff(walk.shortlist.bounds), strict=True):
                ranked[:size] = ranked[varied(walk.shortlist.node[rows[ranked[:size]]], texts)]
        top = order[:, : question.top]
        score = np.minimum.accumulate(np.take_along_axis(as_array(scores.softmax(1)), top, 1), 1)
        rows = np.take_along_axis(walk.rows, top, 1)
        listed = rows < len(walk.shortlist.node)
        plainest = [graph.slot(r) for r in graph.relations if r.is_interaction or (from_orders and r == CO_ORDERED)]
        paths = trace(walk, rows[listed], np.array(plainest, int))
        answers = Answers(listed.nonzero()[0], walk.shortlist.node[rows[listed]], score[listed], *paths)
        return answers[answers.share[:, 0] > 0], walk.was_cut

    def to_parts(self) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
        tensors = {name: torch.from_numpy(values) for name, values in self.tables.to_arrays().items()}
        return self.settings | {"items": self.tables.ids.tolist()}, tensors | self.networks.state_dict()

    @classmethod
    def from_parts(cls, settings: dict[str, Any], tensors: dict[str, torch.Tensor], device: torch.device) -> Self:
        settings = dict(settings)
        tables = Tables.from_arrays(
            settings.pop("items"), {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        )
        model = cls(settings, tables, 0, device)
        model.networks.load_state_dict({name: tensors[name] for name in model.networks.state_dict()})
        return model

    def _name(self, kind: Kind) -> str:
        return NETWORKS[self.teachers[kind]] if kind in self.teachers else f"untrained {query_label(kind)}"

    def _network(self, kind: Kind) -> Network:
        network: Network = self.networks[self._name(kind)]  # type: ignore[assignment]
        return network


def _configs(settings: dict[str, Any]) -> dict[Kind, Config]:
    config = Config(**settings["config"])
    return {
        kind: replace(
            config, fused=kind in settings["fused"], policy=config.policy if kind in settings["teachers"] else "uniform"
        )
        for kind in settings["kinds"]
    }


def _tables(graph: Snapshot, kinds: dict[Kind, Teacher | None], pool: Executor) -> Tables:
    """Those that these kinds need."""
    fits = [pool.submit(fit, graph, even) for fit in (fit_choices, fit_links) for even in (False, True)]
    choices, even_choices, links, even_links = (fit.result().weights for fit in fits)
    tables = Tables(pd.Index(graph.ids[graph.is_item], object), (choices, even_choices), (links, even_links))
    if not set(kinds.values()) <= {"links", "choices"}:
        tables = tables.counting(graph, count_users(graph))
        tables = replace(tables, partners=tables.orders and count_partners(graph))
    if any(not teacher for kind, teacher in kinds.items() if kind != "recommendations"):
        tables = replace(tables, terms=terms_of(graph))
    if kinds.get("recommendations"):
        tables = replace(tables, traits=traits_of(graph))
    return Tables.from_arrays(tables.ids.tolist(), tables.to_arrays())  # rounded, as a saved model has them


def _widths(graph: Snapshot, tables: Tables, settings: dict[str, Any]) -> dict[Kind, tuple[int, int]]:
    """The numbers of columns that each kind's affinity gives for nodes and for candidates."""
    graph, widths = replace(graph, facts=Facts.of()), {}  # or its adjacency would be held all through training
    one = NodeLists.of(np.zeros(1, int), np.zeros(1, int), 1)
    for kind, config in _configs(settings).items():
        query = graph.nodes(query_label(kind))[:1]
        affinity = AFFINITIES.get(settings["teachers"].get(kind), Affinity)(graph, config, tables, query)
        widths[kind] = affinity.of_nodes(one).shape[1], affinity.of_candidates(one).shape[1]
    return widths
