from dataclasses import dataclass

import pytest

from kinpath.cypher.catalogue import Held
from kinpath.cypher.state import State
from kinpath.ingest import Report, ingest
from kinpath.ingest.aliases import resolve_aliases
from kinpath.ingest.columns import Before, apply_verdicts, judge_columns
from kinpath.ingest.ids import unify_ids
from kinpath.ingest.merge import merge
from kinpath.ingest.options import Options
from kinpath.ingest.pipeline import read_source
from kinpath.ingest.staging import open_staging


@dataclass
class Merged:
    items: dict
    """Each id's (title, description, price)."""
    facts: dict
    """Each (type, head, tail)'s (rating, timestamp, count)."""
    report: Report

    def pairs(self, type_):
        return {(head, tail) for other, head, tail in self.facts if other == type_}


@pytest.fixture
def folder(tmp_path_factory):
    """Writes texts or bytes, by file name, into a new folder."""

    def write(files):
        made = tmp_path_factory.mktemp("files")
        for name, content in files.items():
            (made / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return made

    return write


@pytest.fixture
def merged(tmp_path):
    """What a source's files come to, before any graph is involved."""

    def read(source, given, **options):
        report, options = Report(source), Options(**options)
        with open_staging(tmp_path / "scratch") as staging:
            for chunk in read_source(source, given if isinstance(given, dict | list) else [given], options, report):
                staging.add(chunk)
            unify_ids(None, State(), staging, report)
            resolve_aliases(None, staging, report)
            apply_verdicts(staging, judge_columns(staging, Before(), options), Held(), options, report)
            merge(staging, staging.naming.interaction, options, False, report)
            items = staging.run("SELECT id, title, description, price FROM nodes WHERE label = 'Item'")
            facts = staging.run("SELECT type, head, tail, rating, timestamp, count FROM facts")
        return Merged({row[0]: row[1:] for row in items}, {row[:3]: row[3:] for row in facts}, report)

    return read


@pytest.fixture
def load(database, tmp_path):
    def load(given, source="tables", **options):
        paths = given if isinstance(given, dict | list) else [given]
        return ingest(database, source, paths, scratch=tmp_path / "scratch", **options)

    return load


@pytest.fixture
def stored(database):
    """The graph as sorted lists of nodes and of facts, so that one which is doubled shows."""

    def read():
        nodes = database.read("MATCH (n:!Kinpath) RETURN labels(n) AS labels, properties(n) AS fields")
        facts = database.read("MATCH (a)-[r]->(b) RETURN type(r) AS type, a.id, b.id, properties(r) AS fields")
        return (
            sorted((sorted(node["labels"]), sorted(node["fields"].items())) for node in nodes),
            sorted((fact["type"], fact["a.id"], fact["b.id"], sorted(fact["fields"].items())) for fact in facts),
        )

    return read
