"""Read the whole graph into arrays, with one row for each page and not for each fact."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from kinpath.arrays import Floats, Ints
from kinpath.cypher.database import Database, quoted
from kinpath.cypher.state import State
from kinpath.graph import Facts, Snapshot
from kinpath.progress import stage
from kinpath.schema import CO_CHOSEN, DERIVED, ITEM, Relation

NAME = "coalesce(n.title, n.name, '')"
VECTOR = "n.embedding + [n.bias]"
PAGE, HEADS = 5000, 1250


def weight_of(relation: Relation) -> str | None:
    """An expression for the weight of relationship `r`, or None where it is always 1."""
    if relation.is_interaction:
        return "CASE WHEN r.rating < $liked THEN 0 ELSE 1 END"
    return "r.weight" if relation.is_derived else None


def text_table(stored: Sequence[bytes | None], width: int) -> Ints:
    """The width is 0 while vectors are being replaced, and then none is read."""
    blank = bytes(width)
    joined = bytearray().join(text if text and len(text) == width else blank for text in stored)
    return np.frombuffer(joined, np.int8).reshape(len(stored), width)


def vector_table(stored: Sequence[list[float] | None], width: int) -> Floats:
    blank = [0.0] * width
    return np.array([vector or blank for vector in stored], np.float32).reshape(len(stored), width)


def read_snapshot(
    database: Database, state: State, relations: Sequence[Relation] | None = None, *, vectors: bool = True
) -> Snapshot:
    """The graph with these relations (all, by default) and the derived ones. The fused vectors may be left out."""
    relations = (*(state.relations if relations is None else relations), *DERIVED)
    with stage("Reading the graph"):
        labels = list(dict.fromkeys([ITEM, *(label for relation in relations for label in relation.ends)]))
        nodes = {label: _read_nodes(database, label) for label in labels}
        sizes = [len(table) for table in nodes.values()]
        first = dict(zip(labels, np.cumsum([0, *sizes]), strict=False))
        facts = []
        for number, relation in enumerate(relations):
            heads, tails = nodes[relation.head].index, nodes[relation.tail].index
            head, tail, weight, detail = _read_facts(database, state, relation, heads, tails)
            facts.append(Facts.of(head + first[relation.head], number, tail + first[relation.tail], weight, detail))
        every = pd.concat(nodes.values())
        width = state.vector_width if vectors else 0
        return Snapshot(
            relations=relations,
            labels=np.repeat(np.array(labels, object), sizes),
            ids=every.index.to_numpy(object),
            names=every["name"].to_numpy(object),
            facts=Facts.join(*facts),
            popularity=every["popularity"].to_numpy(np.int64),
            texts=text_table(every["text"].tolist(), state.text_width),
            vectors=np.vstack([_read_vectors(database, label, table.index, width) for label, table in nodes.items()]),
            translations=_read_translations(database, relations, width),
        )


def read_item_texts(database: Database, ids: Sequence[str]) -> list[str]:
    """The title and description of each item, as one text."""
    query = """UNWIND $ids AS id MATCH (n:Item {id: id})
        RETURN collect(trim(coalesce(n.title, '') + ' ' + left(coalesce(n.description, ''), 2000))) AS texts"""
    return [text for page in _pages(ids) for text in database.read(query, ids=page)[0]["texts"]]


def read_unembedded(database: Database, state: State) -> dict[str, list[str]]:
    """By label, the nodes that are new, or whose text has changed, since `embed`."""
    found = {}
    for label in state.labels:
        missing = "n.embedding IS NULL" + (" OR n.text_vector IS NULL" if label == ITEM else "")
        query = f"MATCH (n:{quoted(label)}) WHERE n.kinpath AND ({missing}) RETURN collect(n.id) AS ids"
        if ids := database.read(query)[0]["ids"]:
            found[label] = ids
    return found


def _pages(ids: Any) -> list[list[str]]:
    return [list(ids[first : first + PAGE]) for first in range(0, len(ids), PAGE)]


def _read_nodes(database: Database, label: str) -> pd.DataFrame:
    query = f"""MATCH (n:{quoted(label)}) WHERE n.id > $after AND n.kinpath WITH n ORDER BY n.id LIMIT {4 * PAGE}
        RETURN collect([n.id, {NAME}, coalesce(n.popularity, 0), n.text_vector]) AS nodes"""
    rows: list[list[Any]] = []
    while page := database.read(query, after=rows[-1][0] if rows else "")[0]["nodes"]:
        rows += page
    return pd.DataFrame(rows, columns=["id", "name", "popularity", "text"], dtype=object).set_index("id")


def _read_vectors(database: Database, label: str, ids: pd.Index, width: int) -> Floats:
    if not width or not len(ids):
        return np.zeros((len(ids), width + 1), np.float32)
    query = f"UNWIND $ids AS id MATCH (n:{quoted(label)} {{id: id}}) RETURN collect(coalesce({VECTOR}, [])) AS vectors"

    def read(page: list[str]) -> Floats:
        return vector_table(database.read(query, ids=page)[0]["vectors"], width + 1)

    return np.vstack(list(database.readers.map(read, _pages(ids))))


def _read_translations(database: Database, relations: Sequence[Relation], width: int) -> Floats:
    rows = database.read("MATCH (k:Kinpath {id: 'translations'}) RETURN k.types AS types, k.vectors AS vectors")
    table = np.zeros((len(relations), 2, width), np.float32)
    if rows and width:
        stored = dict(zip(rows[0]["types"], np.reshape(rows[0]["vectors"], (-1, 2, width)), strict=True))
        for number, relation in enumerate(relations):
            table[number] = stored.get(relation.type, 0)
    return table.reshape(2 * len(relations), width)


def _read_facts(
    database: Database, state: State, relation: Relation, heads: pd.Index, tails: pd.Index
) -> tuple[Ints, Ints, Floats, Floats]:
    """(head, tail, weight, detail), sorted, so that the order in which facts were loaded changes no result."""
    values = {"head": "i", "tail": "m.id"}
    if weight := weight_of(relation):
        values["weight"] = f"coalesce({weight}, NaN)"
    if detail := "r.users" if relation == CO_CHOSEN else "r.timestamp" if relation.is_interaction else None:
        values["detail"] = f"coalesce({detail}, NaN)"
    query = f"""UNWIND range(0, size($ids) - 1) AS i MATCH (n:{quoted(relation.head)} {{id: $ids[i]}})
        MATCH (n)-[r:{quoted(relation.type)}]->(m) WHERE m.id IS NOT NULL
        RETURN {", ".join(f"collect({value}) AS {name}" for name, value in values.items())}"""
    tails.get_indexer(tails[:1])  # pandas builds its hash table on first use, unlocked

    def read(first: int) -> Any:
        (found,) = database.read(query, ids=list(heads[first : first + HEADS]), liked=state.lowest_liking)
        ends = np.add(found["head"], first), tails.get_indexer(pd.Index(found["tail"], dtype=object))
        return np.column_stack(np.broadcast_arrays(*ends, found.get("weight", 1), found.get("detail", np.nan)))

    parts = database.readers.map(read, range(0, len(heads), HEADS))
    head, tail, weights, details = np.vstack([np.zeros((0, 4)), *parts]).T
    order = np.argsort(head * len(tails) + tail, kind="stable")
    order = order[tail[order] >= 0]
    return head[order].astype(np.int64), tail[order].astype(np.int64), weights[order], details[order]
