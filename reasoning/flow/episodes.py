"""Practice for the policy: the graph with some facts hidden, and everything that knew them fitted again."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from kinpath.core.arrays import Ints, Mask, pair_keys
from kinpath.core.graph import Snapshot
from kinpath.core.schema import FOLLOWED_BY, Kind
from kinpath.embeddings.choices import fit_choices, fit_links, with_co_chosen
from kinpath.embeddings.fusion import fuse
from kinpath.embeddings.orders import count_partners, with_bought_together
from kinpath.embeddings.sequences import count_users, with_followed_by
from kinpath.reasoning.flow.config import Config
from kinpath.reasoning.flow.network import Network
from kinpath.reasoning.flow.tables import Tables, traits_of
from kinpath.reasoning.flow.tasks import Teacher, start_walk
from kinpath.reasoning.flow.walk import Walk
from kinpath.reasoning.holdout import Holdout
from kinpath.reasoning.interface import Question


class Episode:
    def __init__(
        self,
        holdout: Holdout,
        tables: Tables,
        config: Config,
        teacher: Teacher,
        kinds: Collection[Kind],
        device: torch.device,
    ) -> None:
        graph = holdout.visible
        if holdout.protocol == "cold":  # a query without links has no row in that model
            nothing = sp.csr_array(tables.links[0].shape, dtype=np.float32)
            tables = replace(tables, links=(nothing, nothing))
        elif teacher == "links":
            tables = replace(tables, links=(fit_links(graph).weights, fit_links(graph, even=True).weights))
        else:
            graph, tables = _from_events(graph, tables, teacher)
        if config.fused:
            graph = fuse(graph, 0, device)
        self.graph, self.tables, self.config, self.teacher = graph.for_walking(), tables, config, teacher
        self.unlinked, self.again = holdout.unlinked, holdout.again
        self.targets = {
            kind: sp.csr_array((np.ones(len(pairs[0]), np.float32), pairs), shape=(len(graph.ids), graph.item_count))
            for kind, pairs in holdout.targets.items()
            if kind in kinds
        }

    def queries(self, among: Mask) -> dict[Kind, Ints]:
        """For each kind, those of these nodes that have something to find."""
        found = {kind: np.flatnonzero(among & (np.diff(table.indptr) > 0)) for kind, table in self.targets.items()}
        return {kind: queries for kind, queries in found.items() if len(queries)}

    def walk(self, network: Network, queries: dict[Kind, Ints]) -> tuple[Walk, Tensor, Tensor]:
        """The walk, which of its candidates are targets (queries, longest list), and each query's number of targets."""
        questions = [Question(kind, asked, unlinked=self.unlinked, again=self.again) for kind, asked in queries.items()]
        walk = start_walk(self.graph, network, self.config, self.tables, questions, self.teacher)
        targets = sp.vstack([self.targets[kind][asked] for kind, asked in queries.items()], format="coo")
        listed = pair_keys(walk.shortlist.owner, walk.shortlist.node)
        right = np.isin(listed, pair_keys(targets.row, targets.col)).astype(np.float32)
        return walk, walk.padded(walk.tensor(right)), walk.tensor(targets.sum(1))


def _from_events(graph: Snapshot, tables: Tables, teacher: Teacher) -> tuple[Snapshot, Tables]:
    """The derived relations and the tables that come from what users chose and ordered, made afresh."""
    choices = fit_choices(graph)
    tables = replace(tables, choices=(choices.weights, fit_choices(graph, even=True).weights))
    users = count_users(graph) if teacher != "choices" or FOLLOWED_BY in graph.relations else None
    graph, tables = with_co_chosen(graph, choices), tables.counting(graph, users)
    if tables.orders:
        graph = with_bought_together(graph, tables.orders)
    if users and FOLLOWED_BY in graph.relations:
        graph = with_followed_by(graph, users)
    if teacher == "orders":
        return graph, replace(tables, partners=count_partners(graph))
    return graph, replace(tables, traits=traits_of(graph))
