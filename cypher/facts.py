"""Reading and writing the catalogue's nodes and facts in bulk, as parallel lists."""

import time
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from neo4j import READ_ACCESS, ManagedTransaction, unit_of_work

from kinpath.cypher.database import Database, execute, quoted
from kinpath.cypher.lock import running
from kinpath.schema import ITEM, USER, Relation

Columns = Mapping[str, list[Any]]
Change = Literal["added", "updated", "removed"]
DETAILS = ("rating", "timestamp", "count")

_EACH = "UNWIND range(0, size($id) - 1) AS i"
_ITEM_FIELDS = "n.title = $title[i], n.description = $description[i], n.price = $price[i]"


def await_earlier_writes(database: Database) -> None:
    """The server may still be committing the last batch of a killed ingest. If missed, it would be written twice."""
    while running(database, "facts"):
        time.sleep(0.1)


def _write(database: Database, query: str, columns: Columns) -> None:
    @unit_of_work(metadata={"kinpath": "facts"})
    def work(transaction: ManagedTransaction) -> None:
        execute(transaction, query, columns)

    database.transact(work)


def read_nodes(database: Database, label: str, size: int) -> Iterator[Columns]:
    names = ["id", "title", "description", "price"] if label == ITEM else ["id"]
    query = f"MATCH (n:{quoted(label)}) RETURN {', '.join(f'n.{name}' for name in names)}"
    with database.session(default_access_mode=READ_ACCESS, fetch_size=size) as session:
        result = session.run(query)
        while batch := result.fetch(size):
            yield dict(zip(names, map(list, zip(*batch, strict=True)), strict=True))


def read_facts(database: Database, relation: Relation, heads: list[str]) -> Columns:
    """The driver spends its time on each record, so a single one carries them all. `head` is a position in `heads`."""
    details = ["r.rating", "r.timestamp", "coalesce(r.count, 1)"] if relation.is_interaction else []
    lists = [f"[r IN facts | {value}] AS {name}" for name, value in zip(DETAILS, details, strict=False)]
    query = f"""{_EACH} MATCH (a:{quoted(relation.head)} {{id: $id[i]}})
        MATCH (a)-[r:{quoted(relation.type)}]->(b:{quoted(relation.tail)})
        WITH collect(i) AS head, collect(b.id) AS tail, collect(r) AS facts
        RETURN {", ".join(["head", "tail", *lists])}"""
    return database.read(query, id=heads)[0]


def write_nodes(database: Database, change: Change, label: str, item_label: str, columns: Columns) -> None:
    """`columns` has id, and for items that stay also title, description and price."""
    find = f"{_EACH} MATCH (n:{quoted(label)} {{id: $id[i]}})"
    if change == "removed":
        query = f"{find} WHERE n.kinpath DETACH DELETE n"
    elif change == "updated":
        same_text = "n.title = $title[i] AND coalesce(n.description, '') = coalesce($description[i], '')"
        query = f"{find} FOREACH (_ IN CASE WHEN {same_text} THEN [] ELSE [1] END | REMOVE n.text_vector)"
        query += f" SET {_ITEM_FIELDS}"
    elif label == ITEM:
        query = f"{_EACH} CREATE (n:{ITEM}:{quoted(item_label)} {{id: $id[i], kinpath: true}}) SET {_ITEM_FIELDS}"
    else:
        name = "" if label == USER else ", name: $id[i]"
        query = f"{_EACH} CREATE (:{quoted(label)} {{id: $id[i], kinpath: true{name}}})"
    _write(database, query, columns)


def fill_titles(database: Database) -> None:
    query = f"MATCH (n:{ITEM}) WHERE n.kinpath AND n.title IS NULL WITH n LIMIT 200000 SET n.title = ''"
    while database.write(query).contains_updates:
        pass


def write_facts(database: Database, change: Change, relation: Relation, columns: Columns) -> None:
    """`head` and `tail` are positions in `head_ids` and `tail_ids`, so that each node is looked up once per batch.

    Any other column is a property.
    """
    ends = ", ".join(
        f"""COLLECT {{
            UNWIND range(0, size(${side}_ids) - 1) AS j OPTIONAL MATCH (n:{quoted(label)} {{id: ${side}_ids[j]}})
            RETURN n ORDER BY j }} AS {side}s"""
        for side, label in [("head", relation.head), ("tail", relation.tail)]
    )
    details = ", ".join(f"{name}: ${name}[i]" for name in columns if not name.startswith(("head", "tail")))
    type_ = quoted(relation.type)
    action = {
        "added": f"CREATE (a)-[:{type_} {{{details}}}]->(b)",
        "updated": f"MATCH (a)-[r:{type_}]->(b) SET r += {{{details}}}",
        "removed": f"MATCH (a)-[r:{type_}]->(b) DELETE r",
    }[change]
    pairs = "UNWIND range(0, size($head) - 1) AS i WITH i, heads[$head[i]] AS a, tails[$tail[i]] AS b"
    _write(database, f"WITH {ends} {pairs} {action}", columns)


def has_facts(database: Database, relation: Relation) -> bool:
    query = f"MATCH (:{quoted(relation.head)})-[r:{quoted(relation.type)}]->() RETURN count(r) AS facts"
    return bool(database.read(query)[0]["facts"])


def top_rating(database: Database, relation: Relation) -> float | None:
    query = f"MATCH (:{USER})-[r:{quoted(relation.type)}]->() RETURN toFloat(max(r.rating)) AS top"
    top: float | None = database.read(query)[0]["top"]
    return top
