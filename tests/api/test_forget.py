"""A customer's orders, and their part in what was derived from orders and times."""

import json

import pandas as pd

import kinpath
from kinpath.cypher import inbox
from kinpath.cypher.answers import NewLists, replace_answers
from kinpath.cypher.customers import REACH
from kinpath.cypher.state import read_state

DERIVED = """
UNWIND $facts AS fact MATCH (a:Item {id: fact[0]}), (b:Item {id: fact[1]})
CREATE (a)-[:BOUGHT_TOGETHER {weight: 1, orders: fact[2], of: 5}]->(b)
CREATE (a)-[:FOLLOWED_BY {weight: 1, users: fact[3]}]->(b)
"""


def test_orders_go_with_their_customer(server, database):
    lines = [("ann", item, order, 1) for order, items in [(1, "ab"), (2, "abc"), (3, "ad")] for item in items]
    lines += [("ann", "d", 4, -1), ("ann", "e", None, -1), ("bob", "a", 5, 1)]
    lines += [("ann", "f", 10 + visit, 1) for visit in range(REACH)] + [("ann", "g", 99, 1)]
    sales = pd.DataFrame(lines, columns=["user_id", "item_id", "order_id", "quantity"], dtype=object)
    sales["timestamp"] = [order and 1_700_000_000 + order for order in sales.order_id]
    links = pd.DataFrame({"item_id": ["a"], "relation": "bought_together", "other_id": "b"})
    with kinpath.connect(server.home.path) as catalogue:
        catalogue.ingest("tables", {"interactions": sales, "links": links})
        database.write(DERIVED, facts=[["a", "b", 3, 2], ["a", "c", 1, 2], ["a", "d", 2, 2], ["b", "c", 2, 1]])
        database.write(DERIVED, facts=[["c", "a", 4, 1], ["a", "g", 2, 2]])
        steps = [("c", "bought_together"), ("c", "followed_by"), ("a", "followed_by")]
        paths = [json.dumps([[1, ["Item", item, via, False]]]) for item, via in steps]
        answers = {"item": list("cca"), "score": [1] * 3, "because": [""] * 3, "paths": paths}
        replace_answers(
            database, NewLists("complements", list("abc"), [0, 1, 2, 3], answers, {}, [1, 2, 3]), "run", "", [0] * 3
        )

        assert catalogue.forget("ann") == 2

        def found(query):
            return sorted(tuple(row.values()) for row in database.read(query))

        assert found("MATCH (q)-[:COMPLEMENT]->() RETURN q.id") == [("c",)]
        together = "MATCH (a)-[r:BOUGHT_TOGETHER {weight: 1}]->(b) RETURN a.id + b.id, r.orders, r.of"
        assert found(together) == [("ab", 1, 2), ("ad", 2, 2), ("ag", 2, 2), ("bc", 1, 3), ("ca", 3, 4)]
        followed = "MATCH (a)-[r:FOLLOWED_BY]->(b) RETURN a.id + b.id, r.users"
        assert found(followed) == [("ab", 2), ("ac", 1), ("ad", 2), ("ag", 2), ("ca", 1)]
        assert found("MATCH ()-[r:BOUGHT_TOGETHER]->() WHERE r.weight IS NULL RETURN properties(r)") == [({},)]
        assert found("MATCH (n:Order|User) RETURN n.id") == [("5",), ("bob",)]
        assert read_state(database).has_orders
        catalogue.forget("bob")
        assert not read_state(database).has_orders


def test_nothing_of_theirs_stays_or_comes_back(server, database):
    def graph():
        nodes = database.read("MATCH (n:!Kinpath) RETURN properties(n) AS it")
        facts = database.read("MATCH (a)-[r]->(b) RETURN a.id, type(r), b.id")
        return sorted(repr(sorted(row["it"].items())) for row in nodes), sorted(map(repr, facts))

    lines = [
        ("ann-4711", "a", "1", "Mug for Ann", 7, "zanzibarish glaze"),
        (None, "b", "1", "Jug, engraved", 9, None),
        ("ann-4711", "b", "2", "Jug, engraved", 9, None),
        ("bob", "a", "2", None, None, "glaze"),
        ("bob", "b", "3", "Jug", 5, None),
    ]
    sales = pd.DataFrame(lines, columns=["user_id", "item_id", "order_id", "title", "price", "review"])
    theirs = [server.home.scratch / "mine.txt", server.home.scratch / "ingest-notes" / "mine.txt"]
    left = server.home.scratch / "ingest-killed" / "staging.duckdb"
    with kinpath.connect(server.home.path) as catalogue:
        catalogue.ingest("tables", {"sales": sales})
        for file in (*theirs, left):
            file.parent.mkdir(exist_ok=True)
            file.write_text("ann-4711")
        path = json.dumps([[1, ["Word", "zanzibarish", "described_by", False]]])
        answers = {"item": ["b"], "score": [1], "because": [""], "paths": [path]}
        replace_answers(database, NewLists("substitutes", ["a"], [0, 1], answers, {}, [1]), "run", "", [0])
        inbox.post(database, "interactions", [{"user_id": user, "item_id": "a"} for user in ("ann-4711", "bob")], [])
        inbox.clear(database, 1, is_refused=True)

        assert catalogue.forget("ann-4711") == 1
        assert "bob" in database.read("MATCH (k:Kinpath) WHERE k.rows IS NOT NULL RETURN k.rows AS rows")[0]["rows"]
        assert [file.exists() for file in (*theirs, left)] == [True, True, False]
        for file in theirs:
            file.unlink()
        theirs[1].parent.rmdir()
        items = "MATCH (i:Item) RETURN [i.title, i.price, [(i)-[:DESCRIBED_BY]->(w) | w.id]] AS it ORDER BY i.id"
        assert [row["it"] for row in database.read(items)] == [["", None, ["glaze"]], ["Jug", 5, []]]
        without = graph()
        assert "4711" not in repr([without, database.read("MATCH (k:Kinpath) RETURN properties(k)")])

        for rows, replace, skipped in [(sales, True, 3), (sales[1:2], False, 1)]:
            report = catalogue.ingest("tables", {"sales": rows}, replace=replace)
            assert (report.skipped, graph()) == ({"rows of customers who were forgotten": skipped}, without)


def test_links_of_format_1_go_with_their_only_buyer(server, database):
    sales = pd.DataFrame({"user_id": ["ann"] * 3 + ["bob"] * 2, "item_id": list("abcab")})
    links = pd.DataFrame({"item_id": "a", "relation": "bought_together", "other_id": ["b", "c"]})
    with kinpath.connect(server.home.path) as catalogue:
        catalogue.ingest("tables", {"interactions": sales, "links": links})
        database.write("MATCH ()-[r:BOUGHT_TOGETHER]->() SET r.origin = 'format 1'")
        catalogue.forget("ann")
    assert database.read("MATCH ()-[:BOUGHT_TOGETHER]->(i) RETURN i.id") == [{"i.id": "b"}]
