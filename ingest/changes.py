"""The difference between the files and the graph: the tables `node_changes` and `fact_changes`.

Only the difference is written. So loading twice writes nothing, and a run that was cut short is finished by the next.
"""

import pyarrow as pa

from kinpath.cypher.database import Database
from kinpath.cypher.facts import read_facts, read_nodes
from kinpath.cypher.state import State
from kinpath.ingest.report import Report
from kinpath.ingest.staging import Staging
from kinpath.schema import ITEM, USER, WORD

_NODES_AT_ONCE = 10_000
_HEADS_AT_ONCE = 2_000

_NEW_FACTS = """
CREATE TABLE fact_changes AS SELECT 'added' AS change, * FROM facts ANTI JOIN stored_facts USING (type, head, tail)
"""
# $1 is true when the files replace the graph. Otherwise what they leave unsaid stays, and the later rating wins.
_UPDATED_FACTS = """
INSERT INTO fact_changes
SELECT 'updated', type, head, tail,
    CASE WHEN $1 THEN n.rating WHEN s.timestamp > n.timestamp THEN coalesce(s.rating, n.rating)
        ELSE coalesce(n.rating, s.rating) END AS new_rating,
    if($1, n.timestamp, greatest(n.timestamp, s.timestamp)) AS new_timestamp,
    if($1, n.count, greatest(n.count, s.count)) AS new_count
FROM (FROM facts WHERE count IS NOT NULL) n JOIN (FROM stored_facts WHERE count IS NOT NULL) s USING (type, head, tail)
WHERE new_rating IS DISTINCT FROM s.rating OR new_timestamp IS DISTINCT FROM s.timestamp OR new_count <> s.count
"""
_UNSTATED_FACTS = "SELECT 'removed', * FROM stored_facts s ANTI JOIN facts USING (type, head, tail)"
# An item that is listed with a new brand no longer has the old one.
_SUPERSEDED = f"""
SEMI JOIN (
    SELECT type, head FROM fact_rows JOIN relations USING (type) SEMI JOIN items ON head = item
    WHERE NOT in_passing AND tail_label NOT IN ('{ITEM}', '{WORD.tail}')) listed
ON s.type = listed.type AND s.head = listed.head
"""
_NEW_NODES = """
CREATE TABLE node_changes AS SELECT 'added' AS change, * FROM nodes ANTI JOIN stored_nodes USING (label, id)
"""
_UPDATED_NODES = f"""
INSERT INTO node_changes
SELECT 'updated', label, id,
    if($1 OR n.title <> '', n.title, s.title) AS new_title,
    if($1, n.description, coalesce(n.description, s.description)) AS new_description,
    if($1, n.price, coalesce(n.price, s.price)) AS new_price
FROM nodes n JOIN stored_nodes s USING (label, id)
WHERE label = '{ITEM}' AND (new_title IS DISTINCT FROM s.title OR new_description IS DISTINCT FROM s.description
    OR new_price IS DISTINCT FROM s.price)
"""
_UNSTATED_NODES = "SELECT 'removed', * FROM stored_nodes s ANTI JOIN nodes USING (label, id)"
_UNUSED_VALUES = f"""
ANTI JOIN (
    SELECT tail_label, tail FROM stored_facts JOIN relations USING (type)
    ANTI JOIN (FROM fact_changes WHERE change = 'removed') USING (type, head, tail)) used
ON s.label = used.tail_label AND s.id = used.tail
WHERE s.label <> '{ITEM}' AND s.label <> '{USER}' AND s.label IN (SELECT label FROM nodes)
"""


def stage_stored_nodes(database: Database, state: State, staging: Staging) -> None:
    for label in state.labels:
        for columns in read_nodes(database, label, _NODES_AT_ONCE):
            staging.append("stored_nodes", pa.table({**columns, "label": pa.repeat(label, len(columns["id"]))}))


def _stage_stored_facts(database: Database, state: State, staging: Staging, replace: bool, report: Report) -> None:
    """Only those that the files can touch, so that a small update costs little. Any item may still hold a value."""
    for relation in state.relations:
        query, values = "SELECT id FROM stored_nodes WHERE label = ?", [relation.head]
        if not replace and not (relation.is_attribute and relation.tail in report.nodes):
            query, values = f"{query} AND id IN (SELECT head FROM facts WHERE type = ?)", [*values, relation.type]
        for batch in staging.batches(_HEADS_AT_ONCE, query, *values):
            columns = read_facts(database, relation, batch["id"].to_pylist())
            if count := len(columns["head"]):
                named = {"type": pa.repeat(relation.type, count), "head": batch["id"].take(columns["head"])}
                staging.append("stored_facts", pa.table({**columns, **named}))


def find_changes(database: Database, state: State, staging: Staging, replace: bool, report: Report) -> None:
    _stage_stored_facts(database, state, staging, replace, report)
    staging.run(_NEW_FACTS)
    staging.run(_UPDATED_FACTS, replace)
    staging.run(f"INSERT INTO fact_changes {_UNSTATED_FACTS} {'' if replace else _SUPERSEDED}")
    staging.run(_NEW_NODES)
    staging.run(_UPDATED_NODES, replace)
    staging.run(f"INSERT INTO node_changes {_UNSTATED_NODES} {'' if replace else _UNUSED_VALUES}")
    tallies = {"added": report.added, "updated": report.updated, "removed": report.removed}
    for name, table in [("label", "node_changes"), ("type", "fact_changes")]:
        for change, what, count in staging.run(
            f"SELECT change, {name}, count(*) FROM {table} GROUP BY ALL ORDER BY ALL"
        ):
            tallies[change][what] = tallies[change].get(what, 0) + count
