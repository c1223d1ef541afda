"""Store, read and withdraw answers and their EXPLAINS steps."""

import json
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import neo4j

from kinpath.core.answers import Match, Stored, StoredList
from kinpath.core.errors import ServerError
from kinpath.core.schema import ANSWER_TYPES, ITEM, KINDS, Kind, query_label
from kinpath.cypher.database import Database, Row, execute, quoted
from kinpath.cypher.facts import Columns
from kinpath.cypher.rules import offered, pinned
from kinpath.cypher.state import STORED, State

ANSWERS = 5120
"""How many answers one transaction writes, deletes or reads, so that long lists fit the server's heap."""
_LISTS = {
    kind: f"""[q.id, coalesce(q.title, ''), [(q)-[a:{type}]->(i) | [a.rank, i.id, i.title, a.score, a.basis, a.because,
        a.paths, a.run, a.listed, {offered("i")}, i.boost]], {pinned("q", kind)}]"""
    for kind, type in ANSWER_TYPES.items()
}


@dataclass(frozen=True)
class NewLists:
    """The new answers of some queries, as parallel lists. A query that has none loses its old ones."""

    kind: Kind
    queries: list[str]
    bounds: list[int]
    """Query q has the answers from bounds[q] up to bounds[q + 1]."""
    answers: Columns
    """item, score, because, paths."""
    steps: dict[tuple[str, str], Columns]
    """For each pair of labels: start, end, query, hop, via, reversed, ranks."""
    routes: list[int]
    """For each query, a digest of its answers' order and best paths, which are all that its steps depend on."""


def prepare_answers(database: Database) -> None:
    index = "CREATE INDEX kinpath_steps IF NOT EXISTS FOR ()-[s:EXPLAINS]-() ON (s.query)"
    database.create_missing({"kinpath_steps": index})
    database.read("CALL db.awaitIndex('kinpath_steps', 86400)")


def replace_answers(database: Database, lists: NewLists, run: str, basis: str, marks: Sequence[int]) -> None:
    """One transaction replaces these queries' answers and steps, and notes what each query's facts were.

    A list whose routes are those stored keeps its relationships, and only their values change.
    """
    kind, type = lists.kind, ANSWER_TYPES[lists.kind]
    each = f"""UNWIND $rows AS q MATCH (n:{query_label(kind)} {{id: $queries[q]}})
        SET n.answered_{kind} = $marks[q], n.answered_{kind}_by = $routes[q]
        WITH n, $bounds[q] AS first, $bounds[q + 1] AS last"""
    values = "score: $score[a], run: $run, basis: $basis, because: $because[a], paths: $paths[a]"
    create = f"""{each} UNWIND range(first, last - 1) AS a MATCH (i:Item {{id: $item[a]}})
        CREATE (n)-[:{type} {{rank: a - first + 1, listed: last - first, {values}}}]->(i)"""
    renew = f"{each} MATCH (n)-[r:{type}]->() WITH r, first + r.rank - 1 AS a SET r += {{{values}}}"
    shared = {"queries": lists.queries, "bounds": lists.bounds, "routes": lists.routes, "marks": marks}

    def work(transaction: neo4j.ManagedTransaction) -> None:
        kept = _same_routes(transaction, lists)
        changed = [row for row in range(len(lists.queries)) if row not in kept]
        replaced = {lists.queries[row] for row in changed}
        _delete(transaction, kind, list(replaced))
        for statement, rows in ((create, changed), (renew, list(kept))):
            if rows:
                execute(transaction, statement, {**lists.answers, **shared, "rows": rows, "run": run, "basis": basis})
        for (start, end), columns in lists.steps.items():
            steps = f"""UNWIND $rows AS s
                MATCH (a:{quoted(start)} {{id: $start[s]}}) MATCH (b:{quoted(end)} {{id: $end[s]}})
                CREATE (a)-[:EXPLAINS {{query: $query[s], kind: $kind, hop: $hop[s], via: $via[s],
                    reversed: $reversed[s], ranks: $ranks[s]}}]->(b)"""
            if rows := [row for row, query in enumerate(columns["query"]) if query in replaced]:
                execute(transaction, steps, {**columns, "rows": rows, "kind": kind})

    database.transact(work)


def _same_routes(transaction: neo4j.ManagedTransaction, lists: NewLists) -> set[int]:
    """The positions of the queries whose stored lists have these routes, and have lost nothing by hand."""
    kind, steps = lists.kind, Counter(query for columns in lists.steps.values() for query in columns["query"])
    query = f"""UNWIND range(0, size($queries) - 1) AS q MATCH (n:{query_label(kind)} {{id: $queries[q]}})
        WHERE n.answered_{kind}_by = $routes[q] WITH q, n, n.id AS id
        WITH q, COUNT {{ (n)-[:{ANSWER_TYPES[kind]}]->() }} AS answers,
            COUNT {{ ()-[s:EXPLAINS {{query: id}}]->() WHERE s.kind = $kind }} AS steps
        RETURN collect([q, answers, steps])"""
    found = transaction.run(query, queries=lists.queries, routes=lists.routes, kind=kind).value()[0]
    return {q for q, *sizes in found if sizes == [lists.bounds[q + 1] - lists.bounds[q], steps[lists.queries[q]]]}


def lists_at_once(database: Database, kind: Kind, top: int = 10) -> int:
    """How many queries go in one transaction, if their lists are as long as `top` or as the longest that is stored."""
    query = f"MATCH (n:{query_label(kind)}) RETURN max(COUNT {{ (n)-[:{ANSWER_TYPES[kind]}]->() }}) AS longest"
    longest: int = database.read(query)[0]["longest"] or 0
    return max(ANSWERS // max(longest, top, 10), 1)


def read_marks(database: Database, kind: Kind) -> dict[str, int]:
    """What each answered query's own facts were when it was answered."""
    query = f"""MATCH (n:{query_label(kind)}) WHERE n.answered_{kind} IS NOT NULL
        RETURN collect([n.id, n.answered_{kind}]) AS marks"""
    return dict(database.read(query)[0]["marks"])


def read_lists_version(database: Database) -> str | None:
    """Renewed whenever a list is stored or withdrawn."""
    rows = database.read("MATCH (k:Kinpath {id: 'lists'}) RETURN k.version AS version")
    return rows[0]["version"] if rows else None


def read_holders(database: Database, kind: Kind, items: Collection[str]) -> list[str]:
    """The queries whose lists hold one of these items."""
    query = f"""UNWIND $items AS id MATCH (q)-[:{ANSWER_TYPES[kind]}]->(:Item {{id: id}})
        RETURN collect(DISTINCT q.id) AS queries"""
    return list(database.read(query, items=list(items))[0]["queries"])


def read_passed_over(database: Database, kind: Kind) -> set[str]:
    """The items that some list of this kind may lack, because they were not on offer when it was made."""
    rows = database.read(f"MATCH (k:Kinpath {{id: 'passed over'}}) RETURN coalesce(k.{kind}, []) AS items")
    return set(rows[0]["items"]) if rows else set()


def save_passed_over(database: Database, kind: Kind, items: Collection[str]) -> None:
    database.write(f"MERGE (k:Kinpath {{id: 'passed over'}}) SET k.{kind} = $items", items=sorted(items))


def read_answers(database: Database, kind: Kind, id: str) -> tuple[StoredList, State] | None:
    """A query's list and the state, in one round trip. None if there is no such query.

    Neo4j applies a commit record by record, so a read that overlaps one may see part of it. Such a list is read again.
    """
    query = f"MATCH (q:{query_label(kind)} {{id: $id}}) RETURN {_LISTS[kind]} AS list, {STORED} AS state"
    for pause in (0.01, 0.05, 0.2, 0.5, 1, 2, 4):
        rows = database.read(query, id=id)
        if not rows:
            return None
        if whole := _if_whole(*rows[0]["list"]):
            return whole, State.parse(rows[0]["state"])
        time.sleep(pause)
    raise ServerError(f"Some of the stored {kind} of {id} were deleted by hand. Run `kinpath infer`.")


def read_all_answers(database: Database, kind: Kind) -> Iterator[list[StoredList]]:
    """Pages of lists, by the query's id."""
    query = f"""MATCH (q:{query_label(kind)}) WHERE q.id > $after AND q.kinpath WITH q ORDER BY q.id LIMIT $size
        RETURN collect({_LISTS[kind]}) AS lists"""
    after, size = "", lists_at_once(database, kind)
    while page := database.read(query, after=after, size=size)[0]["lists"]:
        after = page[-1][0]
        yield [_if_whole(*row) or _again(database, kind, row[0]) for row in page]


def withdraw(
    database: Database, nodes: Mapping[str, Collection[str]], facts: Collection[tuple[str, str, str]] = ()
) -> int:
    """Delete the lists that name any of these nodes or (type, head id, tail id) facts on any path. Returns how many."""
    gone = {(label, id) for label, ids in nodes.items() for id in ids}
    cut = {(type.lower(), head, tail) for type, head, tail in facts}

    def touches(label: str, id: str, packed: str) -> bool:
        for _, *steps in json.loads(packed):
            before = id
            for step_label, step_id, via, back in steps:
                if (step_label, step_id) in gone or ((via, step_id, before) if back else (via, before, step_id)) in cut:
                    return True
                before = step_id
        return (label, id) in gone

    withdrawn = 0
    for kind in KINDS if gone or cut else ():
        for page in read_all_answers(database, kind):
            label = query_label(kind)
            ids = [query.id for query, answers, _ in page if any(touches(label, query.id, a.packed) for a in answers)]
            delete_answers(database, kind, ids, len(page))
            withdrawn += len(ids)
    return withdrawn


def delete_answers(database: Database, kind: Kind, ids: list[str], at_once: int | None = None) -> None:
    size = at_once or lists_at_once(database, kind)
    for first in range(0, len(ids), size):
        database.transact(partial(_delete, kind=kind, ids=ids[first : first + size]))


def count_answers(database: Database) -> Row:
    counts = (f"COUNT {{ ()-[:{type}]->() }} AS {kind}" for kind, type in ANSWER_TYPES.items())
    return database.read(f"RETURN {', '.join(counts)}")[0]


def _again(database: Database, kind: Kind, id: str) -> StoredList:
    found = read_answers(database, kind, id)
    return found[0] if found else StoredList(Match(id, ""), [], [])


def _if_whole(id: str, title: str, rows: list[list[Any]], pins: list[list[str]]) -> StoredList | None:
    answers = list(map(Stored._make, rows))
    if not all(a.rank and a.packed and (a.run, a.listed) == (answers[0].run, len(answers)) for a in answers):
        return None
    if len({answer.rank for answer in answers}) < len(answers):
        return None
    return StoredList(Match(id, title), sorted(answers), list(map(Match._make, pins)))


def _delete(transaction: neo4j.ManagedTransaction, kind: Kind, ids: list[str]) -> None:
    queries = f"UNWIND $ids AS id MATCH (n:{query_label(kind)} {{id: id}})"
    statements = [
        f"{queries} REMOVE n.answered_{kind}, n.answered_{kind}_by WITH n "
        f"MATCH (n)-[a:{ANSWER_TYPES[kind]}]->(:{ITEM}) DELETE a",
        "UNWIND $ids AS id MATCH ()-[s:EXPLAINS {query: id}]->() WHERE s.kind = $kind DELETE s",
        "MERGE (k:Kinpath {id: 'lists'}) SET k.version = randomUUID()",
    ]
    for statement in statements:
        execute(transaction, statement, {"ids": ids, "kind": kind})
