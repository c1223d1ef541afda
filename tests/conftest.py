"""Real Neo4j servers for the tests, each in a temporary home."""

import gc
import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

import kinpath
from kinpath.cypher.database import quoted
from kinpath.cypher.snapshot import read_snapshot
from kinpath.cypher.state import read_state
from kinpath.database import process
from kinpath.database.java import QUICK_COMPILER
from kinpath.demo import demo
from kinpath.home import Home
from kinpath.server import Server

SHARED = Path(__file__).resolve().parents[2] / "shared"
OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def pytest_configure(config):
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # as the kinpath program sets it
    gc.set_threshold(20_000)  # the libraries hold millions of objects, which every full collection visits
    # No test's server lives long enough to repay Java's optimising compiler.
    os.environ.setdefault("KINPATH_JAVA_OPTIONS", QUICK_COMPILER)
    if config.getoption("numprocesses"):  # inherited by the processes, which have a core each
        os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_modifyitems(config, items):
    """One process builds the sample shop at once, and compiles the kernels for all. The others begin with the files
    that need neither, so that none waits or compiles them again."""
    if hasattr(config, "workerinput"):
        on_the_shop = list(dict.fromkeys(item.path for item in items if "sample_shop" in item.fixturenames))
        turn = dict.fromkeys(on_the_shop, 2) | dict.fromkeys(on_the_shop[:1], -1)
        items.sort(key=lambda item: turn.get(item.path, item.path.parent.name not in ("server", "ingest")))


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_users_graph(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("KINPATH_URI", "KINPATH_USER", "KINPATH_PASSWORD", "KINPATH_DATABASE"):
            patch.delenv(name, raising=False)
        patch.setenv("KINPATH_HOME", os.fspath(tmp_path_factory.mktemp("default-home")))
        yield
        Server(Home()).stop()


def _servers(tmp_path_factory):
    made = []

    def make():
        made.append(Server(Home(tmp_path_factory.mktemp("home"))))
        return made[-1]

    yield make
    for server in made:
        process.end(server.layout, gently=False)  # nothing reads these homes again


@pytest.fixture(scope="module")
def new_server(tmp_path_factory):
    """Call it for a Server in a new home, not yet started. It is stopped after the module's last test."""
    yield from _servers(tmp_path_factory)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The server that all tests share. A test that stops or harms a server takes `new_server` instead."""
    for make in _servers(tmp_path_factory):
        yield make()


@pytest.fixture(scope="session")
def address(server):
    return server.start()


def _drop_schema(database, but=()):
    for kind in ("CONSTRAINT", "INDEX"):
        for row in database.read(f"SHOW {kind} YIELD name, type WHERE type <> 'LOOKUP'"):
            if not row["name"].startswith(but):
                database.write(f"DROP {kind} {quoted(row['name'])}")


def _empty(database):
    """kinpath's constraints and indexes stay, as a change to them has Neo4j plan every query again."""
    _drop_schema(database, but="kinpath_")
    with database.session() as session:
        session.run("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 50000 ROWS").consume()
        session.run("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 50000 ROWS").consume()


@pytest.fixture
def database(address):
    """The shared server's database, without data."""
    with address.connect() as database:
        _empty(database)
        yield database


@pytest.fixture
def no_schema(database):
    _drop_schema(database)


@pytest.fixture(scope="module")
def empty_catalogue(server):
    """The shared server, kept for a whole module, whose tests must then not take `database`. It spares a cold start."""
    with kinpath.connect(server.home.path) as catalogue:
        _empty(catalogue.space.database)
        shutil.rmtree(server.home.scratch)  # another test may have left a killed ingest there
        yield catalogue


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the data sets in ../shared, beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def sample_shop(tmp_path_factory, worker_id):
    """The sample shop with a trained model and stored answers, on a server of its own. No test may change it.

    KINPATH_TEST_SHOP names a home where `kinpath demo` has run, to use that instead.
    """
    if home := os.environ.get("KINPATH_TEST_SHOP"):
        with kinpath.connect(home) as reused:
            yield reused
        return
    for make in _servers(tmp_path_factory):
        server = make()
        if worker_id == "master":
            _build_shop(server)
        else:
            _copy_or_build_shop(server, tmp_path_factory.getbasetemp().parent / "shop")
        with kinpath.connect(server.home.path) as made:
            yield made


def _build_shop(server):
    with kinpath.connect(server.home.path) as made, pytest.MonkeyPatch.context() as brief:
        brief.setattr("kinpath.reasoning.flow.training.PASSES", 2)
        brief.setattr("kinpath.reasoning.flow.training.FEWEST_STEPS", 80)
        demo(made, (), "flow", 0)


def _copy_or_build_shop(server, original):
    """The first process to need the shop builds it, and each of the others gets a copy."""
    with FileLock(original.with_suffix(".lock")):
        if original.exists():
            shutil.copytree(original, server.home.path, dirs_exist_ok=True)
            return
        _build_shop(server)
        server.stop()
        shutil.copytree(server.home.path, original)


@pytest.fixture(scope="session")
def shop(sample_shop):
    """Some files have a `shop` of their own, so it is by the longer name that the users of this one are found."""
    return sample_shop


@pytest.fixture(scope="session")
def snapshot(shop):
    database = shop.space.database
    return read_snapshot(database, read_state(database))


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:  # without a program, the one that `make test` had Playwright fetch
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def page(chromium):
    with chromium.new_context(viewport={"width": 1280, "height": 760}) as context:
        context.set_default_timeout(90_000)
        yield context.new_page()
