"""The time and peak memory of each stage, run from the command line as a user runs it."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.timing import Row
from kinpath.home import Home
from kinpath.ingest import detect_source
from kinpath.server import Server


def stage_costs(home: Path, folder: Path) -> Iterator[Row]:
    stages = [
        ["ingest", detect_source([folder]), folder],
        ["embed"],
        ["train"],
        ["infer"],
        ["export", home / "answers.csv"],
    ]
    run(home, "db", "start")
    for words in stages:
        yield {"work": words[0], **run(home, *words)}


def run(home: Path, *words: object) -> dict[str, float]:
    """Seconds, and the most memory that the command, its children and the server held together, every 0.2 s."""
    server, peak, began = Server(Home(home)), 0, time.perf_counter()
    command = [sys.executable, "-m", "kinpath", "--home", *map(str, (home, *words))]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            with suppress(psutil.NoSuchProcess):
                pids = {process.pid, server.pid, *(child.pid for child in psutil.Process(process.pid).children())}
                peak = max(peak, sum(psutil.Process(pid).memory_info().rss for pid in pids if pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {"seconds": round(time.perf_counter() - began, 1), "peak_gb": round(peak / 2**30, 2)}
