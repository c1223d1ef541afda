"""Long paths, chosen by Double DQN."""

from kinpath.reasoning.dkrl.model import Dkrl

__all__ = ["Dkrl"]
