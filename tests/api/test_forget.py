"""A customer's orders, and their part in what was derived from orders and times."""

import json

import pandas as pd

import kinpath
from kinpath.cypher.answers import Lists, replace_answers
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
        replace_answers(database, Lists("complements", list("abc"), [0, 1, 2, 3], answers, {}), "run", "", [0] * 3)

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
