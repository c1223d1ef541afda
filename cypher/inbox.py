"""Rows that the service has accepted. They wait here until the writer's lock is free and an ingest takes them in."""

import json
from typing import Any, Literal, NamedTuple

from kinpath.cypher.database import Database

Table = Literal["interactions", "items"]
_WAITING = "MATCH (k:Kinpath) WHERE k.id > 'inbox ' + $after AND k.id < 'inbox!'"
_OFFERS = """CALL () {
    UNWIND $offers AS change MATCH (n:Item {id: change.item})
    SET n.price = coalesce(change.price, n.price) WITH n, change.offered AS offered WHERE offered <> {}
    WITH n, [cause IN ['status', 'stock'] WHERE NOT coalesce(offered[cause], NOT cause IN n.withheld, true)] AS causes
    SET n.withheld = nullIf(causes, []), n.available = causes = [],
        n.listing = CASE n.listing WHEN 'catalogue' THEN 'catalogue' ELSE 'mentioned' END }"""
"""As an ingest would leave them, so that one which runs first undoes nothing."""


class Entry(NamedTuple):
    number: int
    """In the order of the commits."""
    table: Table
    rows: list[dict[str, Any]]


class Tally(NamedTuple):
    last: int
    taken: int
    """The entries up to this one are in the graph, or were refused."""
    refused: int


def post(database: Database, table: Table, rows: list[dict[str, Any]], offers: list[dict[str, Any]]) -> None:
    """`offers` are set on the items in the same step, so that every reader has them without waiting for the ingest."""
    query = f"""MERGE (tally:Kinpath {{id: 'inbox'}}) SET tally.last = coalesce(tally.last, 0) + 1
        CREATE (:Kinpath {{id: 'inbox ' + right('000000000000' + tally.last, 12), table: $table, rows: $rows}})
        WITH tally {_OFFERS} RETURN tally.last"""

    def write() -> None:
        with database.session() as session:
            session.run(query, table=table, rows=json.dumps(rows), offers=offers).consume()

    database.repeated(write)


def set_offers(database: Database, offers: list[dict[str, Any]]) -> None:
    database.write(_OFFERS, offers=offers)


def read_tally(database: Database) -> Tally:
    rows = database.read("MATCH (k:Kinpath {id: 'inbox'}) RETURN [k.last, k.taken, k.refused] AS tally")
    return Tally(*(count or 0 for count in rows[0]["tally"])) if rows else Tally(0, 0, 0)


def read_entries(database: Database, after: int = 0, limit: int = 5000) -> list[Entry]:
    query = f"{_WAITING} WITH k ORDER BY k.id LIMIT $limit RETURN collect([k.id, k.table, k.rows]) AS entries"
    found = database.read(query, after=f"{after:012}", limit=limit)[0]["entries"]
    return [Entry(int(id.split()[1]), table, json.loads(rows)) for id, table, rows in found]


def clear(database: Database, last: int, is_refused: bool = False) -> None:
    """Remove the entries up to `last`. Refused ones are kept under another id, for their owner to look at."""
    action = "SET k.id = 'refused ' + k.id" if is_refused else "DELETE k"
    database.write(
        f"""MATCH (tally:Kinpath {{id: 'inbox'}})
        SET tally.taken = $last, tally.refused = coalesce(tally.refused, 0) + toInteger($refused)
        WITH tally {_WAITING} AND k.id <= 'inbox ' + $until {action}""",
        after="",
        last=last,
        until=f"{last:012}",
        refused=is_refused,
    )


def strike(database: Database, user: str) -> None:
    """Remove a user's rows from the entries that were refused."""
    query = "MATCH (k:Kinpath) WHERE k.id STARTS WITH 'refused inbox ' RETURN k.id AS id, k.rows AS rows"
    for entry in database.read(query):
        rows = json.loads(entry["rows"])
        if len(others := [row for row in rows if row.get("user_id") != user]) < len(rows):
            database.write("MATCH (k:Kinpath {id: $id}) SET k.rows = $rows", id=entry["id"], rows=json.dumps(others))
