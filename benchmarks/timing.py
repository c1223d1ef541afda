"""One form for every comparison: our seconds, the peer's, and how many times faster we are."""

import time
from collections.abc import Callable
from typing import Any

Row = dict[str, Any]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def compared(work: str, ours: float, beside: str, theirs: float, **details: object) -> Row:
    times = {"seconds": short(ours), "beside": beside, "its_seconds": short(theirs), "speedup": short(theirs / ours)}
    return {"work": work, **times, **details}


def short(number: float) -> float:
    return float(f"{number:.3g}")
