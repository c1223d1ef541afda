"""One writer at a time, by the server's own locks."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kinpath.core.errors import ServerError, StateError
from kinpath.cypher.lock import sole_writer
from kinpath.cypher.lookup import run_any
from kinpath.cypher.state import read_state, save_state

HOLDER = """
from kinpath.cypher.lock import sole_writer
with server.start().connect() as database, sole_writer(database):
    print("holding", flush=True)
    sys.stdin.read()
"""


def write(database):
    with sole_writer(database):
        pass


def test_a_second_writer_is_refused_and_not_kept_waiting(database):
    with ThreadPoolExecutor(1) as pool:
        with sole_writer(database):
            second = pool.submit(write, database)
            assert isinstance(second.exception(timeout=20), StateError)
        pool.submit(write, database).result(timeout=20)


def test_a_writer_that_cannot_be_seen_is_not_waited_for_without_end(database, monkeypatch):
    write(database)
    monkeypatch.setattr("kinpath.cypher.lock.LONGEST_WAIT", 0.5)
    with ThreadPoolExecutor(1) as pool, database.session() as session, session.begin_transaction() as hidden:
        hidden.run("MERGE (k:Kinpath {id: 'lock'}) SET k.held = true").consume()
        assert isinstance(pool.submit(write, database).exception(timeout=30), StateError)


def test_reads_wait_for_the_last_commit_that_was_seen(database, address):
    with address.connect() as other:
        other.write("CREATE (:Note)")
    assert database.last_commit() <= set(database._bookmarks.get_bookmarks())


def test_racing_writers_never_overlap(database):
    inside, admitted = [], []

    def race(number):
        try:
            with sole_writer(database):
                inside.append(number)
                time.sleep(0.05)
                admitted.append(list(inside))
                inside.remove(number)
        except StateError:
            pass

    with ThreadPoolExecutor(4) as pool:
        for _ in range(2):
            before = len(admitted)
            list(pool.map(race, range(4)))
            assert len(admitted) > before, "every writer gave way to the others"
    assert all(len(writers) == 1 for writers in admitted)


def test_the_lock_is_freed_when_its_holder_is_killed(server, database, spawn):
    with spawn(server, HOLDER) as holder:
        assert holder.stdout.readline() == "holding\n"
        with pytest.raises(StateError, match="Another kinpath command"):
            write(database)
        holder.kill()
    write(database)


def test_the_holder_can_make_indexes_and_save_its_state(database, no_schema):
    def work(state):
        database.write("CREATE CONSTRAINT FOR (n:Item) REQUIRE n.id IS UNIQUE")
        database.write("CREATE (:Item {id: 'a', title: 'A', embedding: [1.0, 0.0]})")
        database.write("CREATE INDEX FOR ()-[r:EXPLAINS]-() ON r.query")
        database.write("CREATE FULLTEXT INDEX FOR (n:Item) ON EACH [n.title]")
        database.write("CREATE VECTOR INDEX vectors FOR (n:Item) ON n.embedding")
        database.read("CALL db.awaitIndexes(20)")
        database.write("DROP INDEX vectors")
        state.facts = "new"
        save_state(database, state)

    with ThreadPoolExecutor(1) as pool, sole_writer(database) as state:
        pool.submit(work, state).result(timeout=40)
    assert read_state(database).facts == "new"


def test_a_writer_that_has_lost_the_lock_writes_no_more(database):
    cut_off = """SHOW TRANSACTIONS YIELD transactionId AS id, metaData WHERE metaData.kinpath = 'writer'
        TERMINATE TRANSACTIONS id YIELD message RETURN message"""
    with sole_writer(database) as state:
        assert len(run_any(database, cut_off, {})) == 1
        state.facts = "late"
        with pytest.raises(ServerError, match="Run the command again"):
            save_state(database, state)
    assert not read_state(database).facts
    write(database)
