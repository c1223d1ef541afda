"""The settings of flow, chosen on validation parts of training data. They are the same for every catalogue."""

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
    shortlist: int = 300

    steps: int = 700
    """The most training steps. Validation may stop sooner."""
    batch: int = 64
    rate: float = 0.006
    decay: float = 0.1
    hidden_share: float = 0.2
    mass_loss: float = 0.03
    event_rate: float = 0.01
    ranking_loss: float = 3.0
    """These two are for the networks that learn from orders and histories."""

    # What the ablations switch.
    text: bool = True
    co_chosen: bool = True
    linear: bool = True
    fused: bool = False
    learned_policy: bool = True
