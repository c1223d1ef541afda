"""What every reasoner takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import torch

from kinpath.core.answers import Basis
from kinpath.core.arrays import Floats, Ints, Mask, Parallel
from kinpath.core.errors import InputError, StateError
from kinpath.core.graph import Neighbourhoods, Snapshot
from kinpath.core.schema import Kind, query_label, stated_by

PATHS = 3
"""The most paths kept for one answer."""
MOST_ANSWERS = 1000
NEEDS = {
    "substitutes": "also_viewed links or, with flow, titles or attributes",
    "complements": "also_bought links, order lines or, with flow, interactions",
    "recommendations": "interactions",
}


def check_top(top: int) -> None:
    if not 1 <= top <= MOST_ANSWERS:
        raise InputError(f"The number of answers must be from 1 to {MOST_ANSWERS}, not {top}.")


@dataclass(frozen=True)
class Question:
    """A batch of queries of one kind."""

    kind: Kind
    queries: Ints
    top: int = 10
    unlinked: bool = False
    """List only items with no link of any kind to the query."""
    allowed: Callable[[Ints], Mask] | None = None
    """Says which of some items may be answers. It is applied before the list is cut to `top`."""
    again: bool = False
    """Whether a user's own items may be answers, unless they rated them badly. For a reasoner that `reorders`."""

    def known(self, graph: Neighbourhoods) -> tuple[Ints, Ints]:
        """What is never an answer, as (position in `queries`, node) sorted by position: itself and stated facts."""
        stated = stated_by(self.kind, graph.relations)
        slots = [graph.slot(stated)] if stated else []
        if self.unlinked and query_label(self.kind) != "User":
            slots = [graph.slot(link) + back for link in graph.relations if link.is_link for back in (0, 1)]
        groups: list[tuple[Ints, Ints]] = [(np.arange(len(self.queries)), self.queries)]
        for owner, node, weight in (graph.group(self.queries, slot) for slot in slots):
            barred = weight == 0 if self.again and self.kind == "recommendations" else slice(None)
            groups.append((owner[barred], node[barred]))
        owner, node = (np.concatenate(column) for column in zip(*groups, strict=True))
        order = np.argsort(owner, kind="stable")
        return owner[order], node[order]


@dataclass(frozen=True)
class Answers(Parallel):
    """Answers sorted by query and then best first. Every answer has at least one path, and its best comes first."""

    owner: Ints
    """(answers,): the position of the query in the question."""
    item: Ints
    score: Floats
    nodes: Ints
    """(answers, PATHS, hops + 1): each path from the query to the item, padded with -1."""
    slots: Ints
    """(answers, PATHS, hops): the slot that leads from each node to the next, padded with -1."""
    share: Floats
    """(answers, PATHS): the path's part of all that reached the item, in mass or probability. 0 for no path."""


class Reasoner(ABC):
    """A trained model. It answers alike on any source of neighbours that has the relations it was trained on."""

    name: ClassVar[str]
    batch: ClassVar[int]
    """How many queries to ask at once."""
    kinds: tuple[Kind, ...]
    """The kinds that it can answer."""
    from_content: tuple[Kind, ...] = ()
    """Those of its kinds that it answers from text and attributes alone, having had no links to learn from."""
    reorders: bool = False
    """Whether it has learned when users choose an item again."""
    uses_vectors: bool = True
    """Whether it reads the fused vectors."""

    @classmethod
    @abstractmethod
    def train(cls, graph: Snapshot, seed: int, device: torch.device, **options: Any) -> Self:
        """Learn from an embedded snapshot. `options` replace fields of the reasoner's own config."""

    @abstractmethod
    def answer(self, graph: Neighbourhoods, question: Question) -> Answers:
        """Answer a batch. A query's answers depend on no other query. Several threads may call this at once."""

    def require(self, kind: Kind) -> None:
        if kind not in self.kinds:
            raise StateError(f"This {self.name} model gives no {kind}: they need {NEEDS[kind]}.")

    def basis(self, kind: Kind) -> Basis:
        return "content" if kind in self.from_content else "inferred"

    def answer_in_batches(self, graph: Neighbourhoods, question: Question) -> Answers:
        """Answer any number of queries, and at least one."""
        parts = []
        for first in range(0, len(question.queries), self.batch):
            part = self.answer(graph, replace(question, queries=question.queries[first : first + self.batch]))
            parts.append(replace(part, owner=part.owner + first))
        return Answers.join(*parts)

    @abstractmethod
    def to_parts(self) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
        """The model as JSON values and tensors. Neither names a user."""

    @classmethod
    @abstractmethod
    def from_parts(cls, settings: dict[str, Any], tensors: dict[str, torch.Tensor], device: torch.device) -> Self:
        """The inverse of `to_parts`."""
