"""A first load by neo4j-admin import gives the graph that Cypher gives."""

import random
import subprocess
import sys
import time

import pandas as pd
import pytest

import kinpath
from kinpath import sample
from kinpath.cypher.state import read_state
from kinpath.ingest import bulk

ODD = ["007", 'a "b", c', "line\r\nbreak", "\\u0060;`", "绿茶 🍵", "a\tb"]
CONTENTS = [
    "MATCH (n:!Kinpath) RETURN labels(n) AS labels, properties(n) AS fields",
    "MATCH (a)-[r]->(b) RETURN type(r), labels(a)[0] = 'User', a.id, b.id, properties(r) AS fields",
    "SHOW INDEXES YIELD type, labelsOrTypes, properties, state",
]
INGEST = "from kinpath.ingest import bulk; bulk.FEWEST_FACTS = 1; from kinpath.cli import main; main()"


@pytest.fixture(scope="module")
def tables():
    made = sample.shop(30, 20)
    odd = {
        "items": {"item_id": ODD, "title": ["", *ODD[1:]], "description": ODD, "a;b:c,`d": ODD}
        | {"stock": [0, 1] * 3, "status": "draft", "margin": ["35%", "tbd"] * 3},
        "interactions": {"user_id": ODD * 2, "item_id": "007"},
        "links": {"item_id": ODD[1:], "relation": "goes;with:`", "other_id": "007"},
    }
    sales = {
        "user_id": ["u", "u", "u", None, "v"],
        "item_id": "sold",
        "order_id": [*ODD[:4], None],
        "quantity": [2, 0.5, -0.25, 1, -1],
        "timestamp": [100_000, 200_000, 300_000, None, None],
        "title": ODD[1:],
        "price": 2.5,
        "brand": "Own",
    }
    tables = {name: pd.concat([made[name], pd.DataFrame(rows)], ignore_index=True) for name, rows in odd.items()}
    return tables | {"sales": pd.DataFrame(sales)}


def contents(database):
    def spelled(value):
        return sorted(value.items() if isinstance(value, dict) else value) if isinstance(value, dict | list) else value

    state = read_state(database)
    rows = [sorted(repr(list(map(spelled, row.values()))) for row in database.read(query)) for query in CONTENTS]
    return rows, state.relations, state.usual_liking, state.item_label, state.has_orders, state.unfinished


@pytest.mark.stress
def test_both_ways_give_one_graph(tables, new_server, load, database, no_schema, monkeypatch):
    load(tables)
    assert database.read("MATCH (i:Item {id: '007'}) RETURN [i.available, i.margin] AS it") == [{"it": [False, 0.35]}]
    monkeypatch.setattr(bulk, "FEWEST_FACTS", 1)
    server = new_server()
    with kinpath.connect(server.home.path) as catalogue:
        catalogue.cypher("CREATE INDEX mine FOR (n:Mine) ON n.id")
        monkeypatch.setattr("kinpath.ingest.pipeline.write_changes", lambda *_: None)
        first = server.pid
        catalogue.ingest("tables", tables)
        assert server.pid == first, "an import would have lost the user's index"

        catalogue.cypher("DROP INDEX mine")
        catalogue.ingest("tables", tables)
        assert contents(catalogue.space.database) == contents(database)
        assert not catalogue.ingest("tables", tables).changed
        assert catalogue.search("绿茶").id.tolist() == ["绿茶 🍵"]
    server.stop()


@pytest.mark.stress
@pytest.mark.parametrize("after", ["Comparing", "Importing", "Starting"])
def test_the_same_command_finishes_a_killed_import(after, tables, new_server, load, database, no_schema, folder):
    files, server = folder({f"{name}.parquet": table.to_parquet() for name, table in tables.items()}), new_server()
    load(files)
    server.start()
    words = [sys.executable, "-c", INGEST, "--home", server.home.path, "ingest", "tables", files]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as job:
        next(line for line in job.stderr if line.startswith(after))
        time.sleep(random.Random(after).random() * (4 if after == "Comparing" else 1))
        job.kill()
    subprocess.run(words, check=True, capture_output=True)
    with server.start().connect() as imported:
        assert contents(imported) == contents(database)
    server.stop()
