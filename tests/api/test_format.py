"""Stores that a released kinpath wrote. Never write one again: add a new one for a new format.

format-1.backup is `db backup` of `sample.shop(40, 40)`, after `train` and `infer --top 2`.
orders/format-1.backup is `db backup` after `ingest tables` of the files beside it.
"""

import json
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import kinpath
from kinpath.core.schema import Relation
from kinpath.cypher.answers import NewLists, replace_answers
from kinpath.cypher.state import FORMAT, read_state, save_state
from kinpath.database import backup
from kinpath.home import MARKER, Home

STORES = sorted((Path(__file__).parent / "stores").glob("*.backup"))
ORDERS = Path(__file__).parent / "stores" / "orders"


@pytest.mark.parametrize("store", STORES, ids=lambda store: store.stem)
def test_a_released_store_opens_whole_and_its_model_gives_its_answers(new_server, store, monkeypatch):
    monkeypatch.setattr("kinpath.reasoning.flow.training.PASSES", 0)  # the new model is only to be rolled back
    monkeypatch.setattr("kinpath.reasoning.flow.training.FEWEST_STEPS", 5)
    server = new_server()
    backup._load(server.layout, store)  # `restore` does this in a draft, and then starts Neo4j a second time
    with kinpath.connect(server.home.path) as catalogue:
        status, stored = catalogue.status(), catalogue.answers()
        assert set(status.stages.values()) == {"current"}
        assert (status.nodes["Item"], status.nodes["User"], stored.kind.nunique()) == (40, 40, 3)
        assert read_state(catalogue.space.database).format == FORMAT
        query = stored["query"][0]
        assert catalogue.substitutes(query, live=True).item.tolist() == catalogue.substitutes(query).item.tolist()
        catalogue.infer(top=2)
        again = catalogue.answers()
        catalogue.train()
        catalogue.rollback()
        assert catalogue.answers().equals(again)
    assert (stored.item == again.item).mean() > 0.95  # another processor may round a near tie the other way
    assert again.score.to_numpy() == pytest.approx(stored.score.to_numpy(), abs=1e-3)


def test_an_older_home_is_marked_as_this_format(tmp_path):
    (tmp_path / MARKER).write_text("1\n")
    Home(tmp_path)
    assert (tmp_path / MARKER).read_text() == "2\n"


def test_links_of_format_1_give_way_to_the_orders_that_made_them(server, database):
    links = pd.DataFrame(map(list, ["ab", "ba", "ac", "ca", "bc"]), columns=["item_id", "other_id"])
    with kinpath.connect(server.home.path) as catalogue:
        items = pd.DataFrame({"item_id": list("abc")})
        catalogue.ingest("tables", {"items": items, "links": links.assign(relation="bought_together")})
        save_state(database, replace(read_state(database), format=1))
        catalogue.ingest("tables", {"sales": pd.DataFrame({"order_id": list("1122"), "item_id": list("abbc")})})
        left = catalogue.cypher("MATCH (a)-[:BOUGHT_TOGETHER]->(b) RETURN a.id + b.id AS pair ORDER BY pair")
    assert left.pair.tolist() == ["ac", "bc", "ca"]


KILLED = """
import os, signal, sys
from pathlib import Path
from kinpath.cypher import migration
from kinpath.cypher.database import Database

uri, password_file, step = sys.argv[1:]
database = Database.connect(uri, "neo4j", Path(password_file).read_text().strip())
migration.NODES_AT_ONCE, write = 1, database.write

def write_and_die(query, **values):
    write(query, **values)
    if step in query:
        os.kill(os.getpid(), signal.SIGKILL)

database.write = write_and_die
migration.migrate(database)
"""


@pytest.mark.stress
def test_a_killed_migration_is_finished_and_old_links_give_way_to_orders(new_server):
    server = new_server()
    address = server.restore(ORDERS / "format-1.backup")
    with address.connect() as database:

        def found(query):
            return sorted(tuple(row.values()) for row in database.read(query))

        paths = [[[1, ["Order", id, "has_order", False], ["Item", "plate", "has_order", True]]] for id in "12"]
        answers = {"item": ["plate"] * 2, "score": [1, 1], "because": ["", ""], "paths": list(map(json.dumps, paths))}
        steps = {"start": ["cup", "jug"], "end": ["1", "2"], "query": ["cup", "jug"], "hop": [1, 1]}
        steps |= {"via": ["has_order"] * 2, "reversed": [False] * 2, "ranks": [[1], [1]]}
        lists = NewLists("substitutes", ["cup", "jug"], [0, 1, 2], answers, {("Item", "Order"): steps}, [1, 2])
        replace_answers(database, lists, "run", "", [0, 0])
        before = read_state(database)

        marked = "MATCH (a)-[{origin: 'format 1'}]->(b) RETURN a.id, b.id"
        for step, half_done, count in [
            ("r.origin", marked, 2),
            ("REMOVE n:Order", "MATCH (n:Order) RETURN n.id", 1),
            ("a.paths", "MATCH ()-[a]->() WHERE a.paths CONTAINS 'OrderValue' RETURN 1", 1),
        ]:
            arguments = [sys.executable, "-c", KILLED, address.uri, address.password_file, step]
            child = subprocess.run(arguments, capture_output=True, text=True)
            assert child.returncode == -signal.SIGKILL, child.stderr
            assert (len(found(half_done)), read_state(database)) == (count, before)

        with kinpath.connect(server.home.path) as catalogue:
            assert catalogue.status().nodes == {"Item": 5, "Word": 2, "OrderValue": 3, "User": 2}
            renamed = [
                Relation("HAS_ORDER", "Item", "OrderValue") if r.tail == "Order" else r for r in before.relations
            ]
            assert read_state(database) == replace(before, format=2, relations=renamed)
            assert len(found(marked)) == 8
            assert len(found("MATCH (:Item)-[:HAS_ORDER]->(:OrderValue) RETURN 1")) == 4
            assert found("MATCH (a)-[s:EXPLAINS]->(b:OrderValue) RETURN s.query, b.id") == [("cup", "1"), ("jug", "2")]
            stored = found("MATCH ()-[a:SUBSTITUTE]->() RETURN a.paths")
            assert [json.loads(paths)[0][1][0] for (paths,) in stored] == ["OrderValue"] * 2
            assert not found("SHOW CONSTRAINTS YIELD labelsOrTypes WHERE labelsOrTypes = ['Order']")

            catalogue.ingest("tables", ORDERS / "interactions.csv", ignore=["review"])
            links = "MATCH (a)-[r:BOUGHT_TOGETHER]->(b) RETURN a.id, b.id, r.origin IS NULL"
            assert found(links) == [("cup", "spoon", True), ("jug", "tray", False), ("tray", "jug", False)]
            chosen = "MATCH (u)-[r:INTERACTED]->(i) RETURN u.id, i.id, coalesce(r.count, 1)"
            assert found(chosen) == [("ann", "cup", 3), ("ann", "jug", 1), ("ann", "plate", 1)]

            reviews = pd.DataFrame({"user_id": ["cy"], "item_id": "jug", "review": "leaks"})
            catalogue.ingest("tables", {"interactions": reviews})
            assert found("MATCH ({id: 'jug'})-->(w:Word) RETURN w.id") == [("cleanly",), ("leaks",), ("pours",)]
            report = catalogue.ingest("tables", ORDERS / "items.csv", ORDERS / "links.csv")
            assert (report.changes, found(marked)) == ({"updated": {"BOUGHT_TOGETHER": 2}}, [])
