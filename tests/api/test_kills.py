"""Kill the command or the server while it writes. Readers see whole lists, and the same command finishes the job."""

import os
import random
import signal
import subprocess
import sys
import time

import pytest

import kinpath
from kinpath import sample
from kinpath.cypher.state import read_state

WRITES_FOR = {"embed": 0.5, "train": 0.1, "infer": 0.8}
"""Roughly the seconds for which each command is marked as unfinished."""
CASES = [
    pytest.param(command, blow, seed, marks=() if (blow, seed) == ("kill", 0) else pytest.mark.stress)
    for seed in range(4)
    for command in ("embed", "train", "infer")
    for blow in ("kill", "kill Neo4j", "Ctrl-C")
]
PAIRS = """MATCH (a)-[r]->(b) WHERE NOT type(r) IN ['EXPLAINS', 'SUBSTITUTE', 'COMPLEMENT', 'RECOMMENDED']
    RETURN type(r) AS type, a.id AS head, b.id AS tail ORDER BY type, head, tail"""


@pytest.fixture(scope="module")
def settled(new_server):
    """A server with a finished job, its facts and its answers."""
    server, tables = new_server(), sample.shop(700, 60, orders=False)
    with kinpath.connect(server.home.path) as catalogue:
        catalogue.ingest("tables", {"items": tables["items"], "interactions": tables["interactions"].head(95)})
        catalogue.train()
        catalogue.infer()
        return server, catalogue.cypher(PAIRS), catalogue.answers()


@pytest.mark.parametrize(("command", "blow", "seed"), CASES)
def test_a_blow_loses_nothing(settled, command, blow, seed):
    (server, facts, answers), moment = settled, random.Random(f"{command} {blow} {seed}").random()
    words = [sys.executable, "-m", "kinpath", "--home", server.home.path, command]
    with (
        kinpath.connect(server.home.path) as catalogue,
        subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as job,
    ):
        while job.poll() is None and not read_state(catalogue.space.database).unfinished:
            time.sleep(0.01)
        time.sleep(moment * WRITES_FOR[command])
        if blow == "kill Neo4j":
            os.kill(server.pid, signal.SIGKILL)
        else:
            job.send_signal(signal.SIGKILL if blow == "kill" else signal.SIGINT)
        said = job.stderr.read()
    assert "Traceback" not in said

    with kinpath.connect(server.home.path) as catalogue:
        assert catalogue.answers().equals(answers)
        status = catalogue.status()
        assert status.unfinished in (None, command)
        assert not status.unfinished or "unfinished" in status.stages.values()
        getattr(catalogue, command)()
        assert catalogue.status().unfinished is None
        if command == "embed":
            catalogue.train()
        catalogue.infer()
        assert catalogue.cypher(PAIRS).equals(facts)
        assert catalogue.answers().equals(answers)
