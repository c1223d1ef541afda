"""Ragged batches, and the sparse product that merges paths."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from kinpath.core.arrays import Floats, Ints


class NodeLists(NamedTuple):
    """Some nodes for each query."""

    bounds: Ints
    node: Ints

    @property
    def owner(self) -> Ints:
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    @classmethod
    def of(cls, owner: Ints, node: Ints, queries: int) -> NodeLists:
        return cls(np.searchsorted(owner, np.arange(queries + 1)), node.astype(np.int32))

    def joined(self, other: NodeLists) -> NodeLists:
        """Each query's own nodes, and then those that `other` has for it."""
        order = np.argsort(np.concatenate([self.owner, other.owner]), kind="stable")
        return NodeLists(self.bounds + other.bounds, np.concatenate([self.node, other.node])[order])


class Sparse(NamedTuple):
    bounds: Ints
    column: Ints
    weight: Floats

    def times(self, dense: Tensor) -> Tensor:
        bounds, column, weight = (torch.as_tensor(part, device=dense.device) for part in self)
        return torch.nn.functional.embedding_bag(
            column, dense.contiguous(), bounds, mode="sum", per_sample_weights=weight, include_last_offset=True
        )


class Merge(torch.autograd.Function):
    """A sparse product whose gradient uses the transpose that is at hand, where torch would sort to find it."""

    @staticmethod
    def forward(ctx: Any, by_node: Sparse, by_move: Sparse, message: Tensor) -> Tensor:
        ctx.by_move = by_move
        return by_node.times(message.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, ctx.by_move.times(gradient)


def as_array(values: Tensor) -> Floats:
    return values.detach().cpu().numpy()
