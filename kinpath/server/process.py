"""Finding and ending a home's Neo4j process.

A process id can be given out again, so a process is recognised by its owner and its arguments.
"""

import time
from contextlib import suppress

import psutil

from kinpath.server.layout import Layout

PATIENCE = 120
"""Seconds that Neo4j gets to write its checkpoint. After a kill it recovers from its transaction log."""


def arguments(layout: Layout) -> list[str]:
    return [f"--home-dir={layout.root}", f"--config-dir={layout.settings.parent}", "--console-mode"]


def serves(pid: int, layout: Layout) -> bool:
    expected = arguments(layout)
    try:
        process = psutil.Process(pid)
        return bool(process.cmdline()[-len(expected) :] == expected and process.uids().real in _owners(layout))
    except (psutil.Error, ValueError):
        return False


def find(layout: Layout) -> int | None:
    """Look through every process, which also finds a server whose launcher died before it wrote the id down."""
    return next((pid for pid in psutil.pids() if serves(pid, layout)), None)


def is_alive(pid: int) -> bool:
    """A killed server loses its arguments before it lets go of its files and ports."""
    try:
        process = psutil.Process(pid)
        return bool(process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.Error:
        return False


def end(layout: Layout) -> bool:
    """Stop the server and wait until it has gone. Says whether there was one."""
    layout.pid.unlink(missing_ok=True)
    pid = find(layout)
    if pid is None:
        return False
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        process.terminate()
        deadline = time.monotonic() + PATIENCE
        while is_alive(pid):
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.05)
    return True


def _owners(layout: Layout) -> set[int]:
    return {psutil.Process().uids().real, layout.root.stat().st_uid}
