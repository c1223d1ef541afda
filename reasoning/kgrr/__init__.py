"""Path-by-path reasoning, trained by REINFORCE."""

from kinpath.reasoning.kgrr.model import Kgrr

__all__ = ["Kgrr"]
