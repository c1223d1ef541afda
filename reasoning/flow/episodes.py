"""Practice for the policy: the graph with some facts hidden, and everything that knew them fitted again."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from kinpath.arrays import Ints, Mask
from kinpath.embeddings.choices import fit_choices, fit_links, with_co_chosen
from kinpath.embeddings.fusion import fuse
from kinpath.graph import Snapshot
from kinpath.holdout import Protocol, hold_out
from kinpath.reasoning.flow.affinity import Tables
from kinpath.reasoning.flow.config import Config
from kinpath.reasoning.flow.network import Network
from kinpath.reasoning.flow.tasks import learnable, start_walk
from kinpath.reasoning.flow.walk import Walk
from kinpath.reasoning.interface import Question
from kinpath.schema import Kind

COLD_SHARE = 0.1


class Episode:
    def __init__(
        self, graph: Snapshot, tables: Tables, config: Config, protocol: Protocol, rng: np.random.Generator
    ) -> None:
        holdout = hold_out(graph, protocol, COLD_SHARE if protocol == "cold" else config.hidden_share, rng)
        learned, graph = learnable(graph), graph.keeping(~holdout.hidden)
        if protocol == "user":
            choices = fit_choices(graph)
            tables = replace(tables, choices=(choices.weights, fit_choices(graph, even=True).weights))
            graph = with_co_chosen(graph, choices)
        elif protocol == "cold":  # a query without links has no row in that model
            nothing = sp.csr_array(tables.links[0].shape, dtype=np.float32)
            tables = replace(tables, links=(nothing, nothing))
        else:
            tables = replace(tables, links=(fit_links(graph).weights, fit_links(graph, even=True).weights))
        if config.fused:
            graph = fuse(graph, int(rng.integers(2**31)), torch.device("cpu"))
        self.graph, self.tables, self.config, self.unlinked = graph.for_walking(), tables, config, holdout.unlinked
        self.targets = {
            kind: sp.csr_array((np.ones(len(pairs[0]), np.float32), pairs), shape=(len(graph.ids), graph.item_count))
            for kind, pairs in holdout.targets.items()
            if kind in learned
        }

    def queries(self, among: Mask) -> dict[Kind, Ints]:
        """For each kind, those of these nodes that have something to find."""
        found = {kind: np.flatnonzero(among & (np.diff(table.indptr) > 0)) for kind, table in self.targets.items()}
        return {kind: queries for kind, queries in found.items() if len(queries)}

    def walk(self, network: Network, queries: dict[Kind, Ints]) -> tuple[Walk, Tensor, Tensor]:
        """The walk, which of its candidates are targets (queries, longest list), and each query's number of targets."""
        questions = [Question(kind, asked, unlinked=self.unlinked) for kind, asked in queries.items()]
        walk = start_walk(self.graph, network, self.config, self.tables, questions, trained=True)
        targets = sp.vstack([self.targets[kind][asked] for kind, asked in queries.items()], format="coo")
        listed = walk.shortlist.owner << 32 | walk.shortlist.node
        right = np.isin(listed, targets.row.astype(np.int64) << 32 | targets.col).astype(np.float32)
        return walk, walk.padded(walk.tensor(right)), walk.tensor(targets.sum(1))
