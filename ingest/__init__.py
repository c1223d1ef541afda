"""Files into the graph: a loader for each source yields chunks, which are staged, merged, compared and written."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kinpath.ingest.report import Report

if TYPE_CHECKING:
    from kinpath.ingest.pipeline import ingest
    from kinpath.ingest.sources import detect_source

__all__ = ["Report", "detect_source", "ingest"]

_HOMES = {"ingest": "pipeline", "detect_source": "sources"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that commands which only answer never pay for pandas and DuckDB."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
