"""A policy that walks all paths at once."""

from kinpath.reasoning.flow.model import Flow

__all__ = ["Flow"]
