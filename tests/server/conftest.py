import subprocess
import sys
import time

import pytest

PRELUDE = """
import sys
from kinpath.home import Home
from kinpath.server import Server
server = Server(Home(sys.argv[1]))
"""


@pytest.fixture
def spawn():
    """Run code that uses `server` in a process of its own, which the test may kill."""
    children = []

    def spawn(server, code, *arguments):
        command = [sys.executable, "-c", PRELUDE + code, server.home.path, *arguments]
        children.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        return children[-1]

    yield spawn
    for child in children:
        with child:
            child.kill()


@pytest.fixture
def wait_until():
    def wait_until(condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.005)

    return wait_until
