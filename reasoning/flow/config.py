"""The settings of flow. They were chosen on validation parts of training data, and are the same for every catalogue."""

from dataclasses import dataclass

HOPS = 3


@dataclass(frozen=True)
class Config:
    channels: int = 15
    """How many differently weighted counts of paths travel with the mass."""
    width: int = 64
    beam: tuple[int, ...] = (96, 48)
    """The nodes that go on after the first and the second hop."""
    fanout: tuple[int, ...] = (300, 100, 60)
    """The most neighbours walked in one relation, at each hop."""
    shortlist: int = 200
    batch: int = 32
    rate: float = 0.01
    steps: int = 900
    """The most training steps. Validation may stop sooner."""
    hidden_share: float = 0.15
    fresh: float = 1.0
    decay: float = 0.01
    mass_loss: float = 0.03
    linear: bool = True
    text: bool = True
    co_chosen: bool = True
    fused: bool = False
    learned_policy: bool = True
