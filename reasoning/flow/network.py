"""The policy that chooses nodes and relations, and the network that scores what was reached."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from kinpath.reasoning.flow.config import HOPS, Config

GAIN_LIMIT = 5.0
PRIORITY_SCALE = 6.0
"""Priorities start equal, and would otherwise take most of a short training to part."""


class Decision(NamedTuple):
    priority: Tensor
    """(nodes,): what each node's mass is multiplied by, before the query's masses are scaled back to their sum."""
    split: Tensor
    """(nodes, slots): the part of a node's mass that takes each slot."""
    gain: Tensor
    """(nodes, channels)"""


class Standard(nn.Module):
    """Centres and scales each feature as the first batch shows it. Counts and times vary widely between shops."""

    centre: Tensor
    scale: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("scale", torch.zeros(features))

    def forward(self, seen: Tensor, empty: Tensor, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """A linear layer's parameters with that folded in, which costs less than changing its input."""
        if not self.scale.any() and (~empty).sum() > 1:
            spread, self.centre[:] = torch.std_mean(seen.detach()[~empty], 0)
            self.scale[:] = 1 / (spread + 0.25)
        weight = weight * self.scale
        return weight, bias - weight @ self.centre


class Network(nn.Module):
    """No parameter belongs to a node, so new items and new facts need no training."""

    def __init__(self, config: Config, slots: int, tasks: int, widths: Sequence[int], standard: bool) -> None:
        super().__init__()
        (of_nodes, of_candidates), channels, width = widths, config.channels, config.width
        sizes = [slots + of_nodes + hop * (channels + 2) for hop in range(HOPS + 1)]
        self.learned_policy = config.policy == "learned"
        self.task = nn.Embedding(tasks, width)
        self.query = nn.Linear(slots, width)
        self.context = nn.ModuleList(nn.Linear(width, width // 2) for _ in range(HOPS))
        self.state = nn.ModuleList(nn.Linear(size, width // 2) for size in sizes[:-1])
        self.choice = nn.ModuleList(nn.Linear(width // 2, slots + channels) for _ in range(HOPS))
        self.slot_gain = nn.Parameter(torch.randn(HOPS, slots, channels) * 0.7)
        self.degree_gain = nn.Parameter(torch.randn(HOPS, slots, channels) * 0.3)
        self.carry = nn.Parameter(torch.full((HOPS, channels), 0.7))
        self.asked = nn.Linear(width, width)
        self.evidence = nn.Linear(sizes[-1] + of_candidates, width)
        self.standard = Standard(self.evidence.in_features) if standard else None
        self.attention = nn.Linear(width, 1)
        self.rivals = nn.Linear(2 * width, width)
        self.deeper = nn.Linear(width, width)
        self.verdict = nn.Linear(width, 1)
        self.priority = nn.Parameter(torch.zeros(HOPS, width // 2))

    @property
    def device(self) -> torch.device:
        return self.carry.device

    def ask(self, task: Tensor, degree: Tensor) -> Tensor:
        """task (queries,), degree (queries, slots) -> (queries, width)."""
        return torch.tanh(self.task(task) * 0.5 + self.query(degree))

    def decide(self, hop: int, seen: Tensor, asked: Tensor, owner: Tensor, closed: Tensor) -> Decision:
        """seen (nodes, features), owner (nodes,), closed (nodes, slots)."""
        state = self.state[hop](seen).add_(self.context[hop](asked).index_select(0, owner)).relu_()
        logits, gain = self.choice[hop](state).split([closed.shape[1], self.carry.shape[1]], 1)
        if hop:
            gain = gain + self.carry[hop] * seen[:, -gain.shape[1] :]
        priority = _limited(state @ self.priority[hop] * PRIORITY_SCALE * self.learned_policy).exp()
        return Decision(priority, (logits * self.learned_policy).masked_fill(closed, -1e4).softmax(1), gain)

    def message(self, hop: int, flow: Tensor, gain: Tensor, slot: Tensor, weight: Tensor) -> Tensor:
        """flow, slot, group weight (moves,), gain (moves, channels) -> what each unit of edge weight carries.

        Column 0 is the mass. The others multiply it by learned gains, which can undo the division by the group's
        weight, so that a channel may count paths as well as weigh them.
        """
        degree_gain = self.degree_gain[hop].index_select(0, slot) * (weight.log()[:, None] - 2)
        gain = gain + self.slot_gain[hop].index_select(0, slot) + degree_gain
        return nn.functional.pad(_limited(gain), (1, 0)).exp() * (flow / weight)[:, None]

    def score(self, seen: Tensor, asked: Tensor, empty: Tensor) -> Tensor:
        """seen (queries, shortlist, features), empty (queries, shortlist) -> scores (queries, shortlist)."""
        weight, bias = self.evidence.weight, self.evidence.bias
        if self.standard:
            weight, bias = self.standard(seen, empty, weight, bias)
        evidence = (nn.functional.linear(seen, weight, bias) + self.asked(asked)[:, None]).relu_()
        first = self.attention(evidence)[..., 0].masked_fill(empty, -1e4)
        rivals = self.rivals(torch.cat([(first.softmax(1)[:, None] @ evidence)[:, 0], asked], 1))
        score: Tensor = first + self.verdict((self.deeper(evidence) + rivals[:, None]).relu_())[..., 0]
        return score


def _limited(gain: Tensor) -> Tensor:
    return GAIN_LIMIT * torch.tanh(gain / GAIN_LIMIT)
