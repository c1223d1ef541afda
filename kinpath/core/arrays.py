"""Array types, and the steps on ragged arrays that every batch computation needs."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, Self, cast

import numba
import numpy as np
from numpy.typing import NDArray

type Ints = NDArray[np.integer[Any]]
type Floats = NDArray[np.floating[Any]]
type Mask = NDArray[np.bool_]
type Texts = NDArray[np.object_]


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a loop to machine code that is cached on disk and lets other threads run.

    The code keeps the first value of each global that it reads. A setting that tests change must be an argument.
    """
    kernel: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache can be written
        kernel.enable_caching()
    return cast(Function, kernel)


def spans(start: Ints, size: Ints) -> tuple[Ints, Ints]:
    """Unroll the ranges start[i] .. start[i] + size[i] into (i, position) pairs."""
    owner = np.repeat(np.arange(len(size)), size)
    return owner, np.arange(len(owner)) + (start - np.cumsum(size) + size)[owner]


def places(owner: Ints) -> Ints:
    """Each entry's place, from 0, among those of its owner. `owner` is sorted."""
    return np.arange(len(owner)) - np.searchsorted(owner, owner)


def best_of_each(owner: Ints, score: Floats, count: int) -> Ints:
    """The positions of each owner's `count` best scores, by owner and then best first. Ties keep their order."""
    order = np.lexsort((-score, owner))
    return order[places(owner[order]) < count]


def pair_keys(first: Ints, second: Ints) -> Ints:
    """One number for each pair, which sorts as the pairs do."""
    return first.astype(np.int64) << 32 | second


@compiled
def largest(values: Floats, count: int, floor: float) -> Ints:
    """The positions of the `count` largest values above a floor, in no order."""
    rows = np.flatnonzero(values > floor)
    return rows if len(rows) <= count else rows[np.argpartition(-values[rows], count)[:count]]


@dataclass(frozen=True)
class Parallel:
    """A record of arrays that have one row each for the same things."""

    @classmethod
    def join(cls, *parts: Self) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def replacing(self, rows: Mask, others: Self) -> Self:
        """Without these rows, and with `others` at the end. One column at a time, so that there is no second copy."""
        names = [field.name for field in fields(self)]
        return type(self)(*(np.concatenate([getattr(self, name)[~rows], getattr(others, name)]) for name in names))

    def __getitem__(self, rows: Ints | Mask) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))
