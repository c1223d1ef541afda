"""The settings of flow, chosen on validation parts of training data. They are the same for every catalogue."""

from dataclasses import dataclass, replace
from typing import Literal

HOPS = 3


@dataclass(frozen=True)
class Config:
    channels: int = 15
    """How many differently weighted counts of paths travel with the mass."""
    width: int = 32
    beam: tuple[int, ...] = (96, 32)
    """The heaviest nodes after the first and the second hop. The policy chooses among them."""
    edges: tuple[int, ...] = (600, 2500, 1000)
    """The most edges that one query walks at each hop. The policy shares them out."""
    fanout: tuple[int, ...] = (300, 100, 60)
    """The most neighbours walked in one relation, at each hop."""
    shortlist: int = 128
    favoured: int = 48
    """A user's shortlist keeps so many of its places for the reached items that the linear model likes best."""

    steps: int = 700
    """The most training steps. Validation may stop sooner."""
    batch: int = 64
    rate: float = 0.01
    decay: float = 0.3
    hidden_share: float = 0.2
    mass_loss: float = 0.03
    ranking_loss: float = 3.0
    """For the networks that learn from orders and histories."""

    # What the ablations switch.
    text: bool = True
    co_chosen: bool = True
    linear: bool = True
    fused: bool = True
    policy: Literal["learned", "uniform", "popularity"] = "learned"
    """The other two split a node's mass evenly over its relations, and take nodes by their mass or by their degree."""

    def widened(self) -> Config:
        """The same walk without a limit on its edges."""
        return replace(self, edges=(2**31,) * HOPS)
