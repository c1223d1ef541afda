"""Run batches side by side. Their arrays are small, so a thread for each beats splitting every product."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

Job, Result = TypeVar("Job"), TypeVar("Result")


@contextmanager
def workers() -> Iterator[ThreadPoolExecutor]:
    """As many threads as torch would use, with torch itself on one. Results then do not depend on their number."""
    count = torch.get_num_threads()
    pool = ThreadPoolExecutor(min(count, 8), initializer=_prepare)
    torch.set_num_threads(1)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(count)


def in_order(work: Callable[[Job], Result], jobs: Iterable[Job], ahead: int = 8) -> Iterator[Result]:
    """The result of each job, with no more than `ahead` of them waiting for the reader."""
    with workers() as pool:
        waiting: deque[Future[Result]] = deque()
        for job in jobs:
            waiting.append(pool.submit(work, job))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _prepare() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
