"""A graph over time: updates, replacement, other people's nodes and killed runs."""

import json
import signal
import subprocess
import sys

import neo4j
import pandas as pd
import pytest

from kinpath.core.errors import InputError, StateError
from kinpath.core.schema import Relation
from kinpath.cypher.answers import NewLists, replace_answers
from kinpath.cypher.lock import sole_writer
from kinpath.cypher.state import read_state

SHOP = {
    "items.csv": "item_id,title,price,brand,colour\na,Tea,3,Old,green\nb,Pot,9,Kiln,\nc,Cup,2,Kiln,\n",
    "interactions.csv": "user_id,item_id,rating,timestamp\nu,a,2,200\nu,a,5,100\nu,b,4,100\nv,c,10,100\n",
    "links.csv": "item_id,relation,other_id\na,also_bought,b\na,also_bought,c\n",
}
SMALLER = {
    "items.csv": "item_id,title,brand\na,Tea,Old\nb,Teapot,Kiln\nd,Tray,New\n",
    "interactions.csv": "user_id,item_id,rating\nu,a,3\nw,d,4\nw,a,4\n",
    "links.csv": "item_id,relation,other_id\na,also_bought,b\na,also_bought,c\nb,fits,d\n",
}


def empty(database):
    database.write("MATCH (n) DETACH DELETE n")


def test_adds_and_updates(folder, load, database):
    load(folder(SHOP))
    before = read_state(database)
    database.write("MATCH (i:Item) SET i.text_vector = [1.0], i.embedding = [2.0]")
    report = load(
        folder(
            {
                "items.csv": "item_id,title,price,brand\na,,4,New\nb,Teapot,,\nd,Tray,,\n",
                "interactions.csv": "user_id,item_id,rating,timestamp\nu,a,1,150\nu,b,1,150\n",
                "links.csv": "item_id,relation,other_id\nd,fits,c\n",
            }
        )
    )
    assert report.changes == {
        "added": {"Brand": 1, "Item": 1, "FITS": 1, "PRODUCED_BY": 1},
        "updated": {"Item": 2, "INTERACTED": 2},
        "removed": {"Brand": 1, "PRODUCED_BY": 1},
    }
    query = """MATCH (i:Item)<-[r]-(:User {id: 'u'}) MATCH (i)-[:PRODUCED_BY]->(b)
        RETURN i.title, i.price, b.id, r.rating, r.count, i.text_vector, i.embedding ORDER BY i.id"""
    assert [tuple(row.values()) for row in database.read(query)] == [
        ("Tea", 4, "New", 2, 3, [1], [2]),
        ("Teapot", 9, "Kiln", 1, 2, None, [2]),
    ]
    assert (before.usual_liking, read_state(database).usual_liking) == (6, 6)
    assert read_state(database).facts != before.facts


def test_the_first_source_names_items_and_interactions(folder, load, database):
    load(folder(SHOP))
    load(folder({"train.csv": "msno,song_id\nm,s\n"}), "kkbox")
    assert database.read("MATCH (:User {id: 'm'})-[:INTERACTED]->(s:Product) RETURN s.id") == [{"s.id": "s"}]


def test_replace_asks_first_and_equals_a_first_load(folder, load, database, stored):
    load(folder(SMALLER))
    fresh, relations = stored(), read_state(database).relations
    empty(database)
    load(folder(SHOP))
    before, asked = (stored(), read_state(database)), []
    with pytest.raises(InputError, match="not confirmed"):
        load(folder(SMALLER), replace=True, confirm=asked.append)
    assert load(folder(SMALLER), replace=True, dry_run=True).removed["Item"] == 1
    assert (stored(), read_state(database)) == before
    assert "1 Colour, 1 Item, 1 User, 1 ALSO_BOUGHT" in asked[0]
    load(folder(SMALLER), replace=True, confirm=bool)
    assert (stored(), read_state(database).relations, read_state(database).usual_liking) == (fresh, relations, 3)


def test_replace_withdraws_answers_that_lean_on_what_it_deletes(folder, load, database):
    load(folder(SHOP))
    through_cup = [["Brand", "Kiln", "produced_by", False], ["Item", "c", "produced_by", True]]
    to_b, to_a = ["Item", "b", "also_bought", False], ["Item", "a", "also_bought", True]
    paths = [[[1.0, to_b]], [[0.6, to_a], [0.4, *through_cup, to_a]]]  # only a second path leans on the cup
    answers = {"item": ["b", "a"], "score": [1, 1], "because": ["", ""], "paths": list(map(json.dumps, paths))}
    replace_answers(database, NewLists("substitutes", ["a", "b"], [0, 1, 2], answers, {}, [1, 2]), "run", "", [0, 0])
    load(folder(SMALLER), replace=True)
    assert database.read("MATCH (q)-[:SUBSTITUTE]->() RETURN q.id") == [{"q.id": "a"}]


def test_a_bad_file_leaves_the_graph_as_it_was(folder, load, database, stored):
    load(folder(SHOP))
    before = stored(), read_state(database)
    with pytest.raises(InputError, match=r"links\.csv, line 5"):
        load(folder(SMALLER | {"links.csv": SMALLER["links.csv"] + "a,fi"}), replace=True)
    with pytest.raises(InputError, match="kinpath uses the relation"):
        load(folder({"links.csv": "item_id,relation,other_id\na,produced_by,b\n"}))
    with sole_writer(database), pytest.raises(StateError, match="Another kinpath command"):
        load(folder(SMALLER))
    assert (stored(), read_state(database)) == before


@pytest.mark.parametrize("label", ["Item", "User", "Product", "Colour"])
def test_refuses_to_mix_with_other_peoples_nodes(label, folder, load, database, stored):
    database.write(f"CREATE (:{label} {{id: 'theirs'}})")
    before = stored()
    with pytest.raises(StateError, match=f"{label} nodes that kinpath did not make"):
        load(folder(SHOP))
    assert stored() == before


def test_replace_leaves_other_peoples_data(folder, load, database):
    load(folder(SHOP))
    database.write("MATCH (i:Item {id: 'a'}) CREATE (i)<-[:ALSO_BOUGHT]-(:Shop {id: 'c'})-[:HAS_COLOUR]->(:Paint)")
    load(folder(SMALLER), replace=True)
    assert database.read("MATCH (:Shop)-[r]->() RETURN count(r) AS kept") == [{"kept": 2}]
    assert "HAS_COLOUR" not in [relation.type for relation in read_state(database).relations]


def test_names_stay_text(load, database):
    names = ["a`b", "c\\u0060) detach delete n //", "d\\", "'e\"{f}$g", "颜色", "user"]
    items = pd.DataFrame({"item_id": ["a", "b"], **dict.fromkeys(names, "`'\"\\u0060")})
    tables = {"items": items, "links": pd.DataFrame({"item_id": "a", "relation": names, "other_id": "b"})}
    load(tables)
    found = database.read("MATCH (:Item {id: 'a'})-[r]->(v) RETURN type(r) AS type, labels(v) AS labels, v.id AS id")
    relations = read_state(database).relations
    assert {Relation(row["type"], "Item", min(row["labels"])) for row in found} == set(relations)
    assert {"A`b", "C\\u0060)DetachDeleteN//", "D\\", "UserValue"} < {relation.tail for relation in relations}
    assert len(relations) == 2 * len(names)
    assert {row["id"] for row in found} == {"b", "`'\"\\u0060"}
    assert not load(tables).changed


KILLED = """
import os, signal, sys, threading
from pathlib import Path
from kinpath.cypher.database import Database
from kinpath.ingest import ingest, writer

uri, password_file, files, scratch, moment = sys.argv[1:]
database = Database.connect(uri, "neo4j", Path(password_file).read_text().strip())
writer.FACT_BATCH = writer.NODE_BATCH = 10
writes, transact = iter(range(int(moment), -1, -1)), database.transact

def die_in_a_commit(work):
    if next(writes):
        return transact(work)
    def last(transaction):
        work(transaction)
        threading.Timer(int(moment) % 3 / 500, os.kill, [os.getpid(), signal.SIGKILL]).start()
    transact(last)
    threading.Event().wait()

database.transact = die_in_a_commit
ingest(database, "tables", [files], scratch=Path(scratch), replace=True)
"""
IN_EVERY_RUN = (7, 15)


@pytest.mark.parametrize(
    "moment", [pytest.param(n, marks=() if n in IN_EVERY_RUN else pytest.mark.stress) for n in range(20)]
)
def test_the_same_command_finishes_a_killed_run(moment, folder, load, database, stored, address, tmp_path):
    files, scratch = folder(SMALLER), tmp_path / "scratch"
    load(files)
    whole, relations = stored(), read_state(database).relations
    empty(database)
    load(folder(SHOP))
    before = stored()
    arguments = [address.uri, address.password_file, files, scratch, str(moment)]
    child = subprocess.run([sys.executable, "-c", KILLED, *arguments], capture_output=True, text=True)
    assert child.returncode == -signal.SIGKILL, child.stderr
    assert read_state(database).unfinished == "ingest" or stored() in (before, whole)
    assert list(scratch.glob("ingest-*"))
    load(files, replace=True)
    assert (stored(), read_state(database).relations, read_state(database).unfinished) == (whole, relations, "")
    assert not list(scratch.glob("ingest-*"))


def test_only_what_is_missing_is_created(folder, load, database, no_schema, monkeypatch):
    """Even with IF NOT EXISTS, such a statement needs a privilege that a nightly job's account may lack."""
    load(folder(SHOP))
    made = {row["name"] for row in database.read("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP'")}
    names = "Item_id", "User_id", "Brand_id", "Colour_id", "own", "titles", "search"
    assert made == {f"kinpath_{name}" for name in names}
    statements, run = [], neo4j.ManagedTransaction.run

    def noting(transaction, query, *values, **named):
        statements.append(query)
        return run(transaction, query, *values, **named)

    monkeypatch.setattr(neo4j.ManagedTransaction, "run", noting)
    load(folder({"items.csv": "item_id,brand,size\nd,New,small\n"}))
    assert [text.split()[2] for text in statements if "IF NOT EXISTS" in text] == ["`kinpath_Size_id`"]
