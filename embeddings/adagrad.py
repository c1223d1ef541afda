"""Adagrad for embedding tables."""

from collections.abc import Iterable

import torch
from torch import Tensor


class RowAdagrad:
    """Keeps one sum of squares for each row, and touches only the rows that a step read.

    Each row must appear at most once in a sparse gradient. That spares the sort that dominates torch's own Adagrad.
    """

    def __init__(self, tables: Iterable[Tensor], rate: float) -> None:
        self.tables = [(table, torch.full((len(table),), 1e-6, device=table.device)) for table in tables]
        self.rate = rate

    @torch.no_grad()
    def step(self) -> None:
        """Apply the gradients, and clear them."""
        for table, squares in self.tables:
            if table.grad is not None:
                rows, gradient = table.grad._indices()[0], table.grad._values()
                squares.index_add_(0, rows, gradient.square().mean(1))
                table.index_add_(0, rows, gradient * (-self.rate * squares[rows].rsqrt())[:, None])
                table.grad = None
