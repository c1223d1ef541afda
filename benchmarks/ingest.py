"""A first ingest, beside LOAD CSV and neo4j-admin import."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import kinpath
from benchmarks.timing import Row, compared, seconds
from kinpath.core.schema import ITEM, USER, Relation
from kinpath.cypher.catalogue import Held
from kinpath.cypher.constraints import create_constraints, create_text_indexes
from kinpath.cypher.database import Database, quoted
from kinpath.home import Home
from kinpath.ingest import Report, detect_source
from kinpath.ingest.columns import Before, apply_verdicts, judge_columns
from kinpath.ingest.merge import merge
from kinpath.ingest.options import Options
from kinpath.ingest.pipeline import read_source
from kinpath.ingest.staging import open_staging
from kinpath.server import Server

Files = tuple[dict[str, Path], dict[Relation, Path]]


def ingest_speed(folder: Path) -> Iterator[Row]:
    """Each way loads the same graph into a server of its own that has just started.

    kinpath reads, checks and merges the raw files. Its peers get them clean and sorted, in one file for each label and
    type, and that preparation is not timed.
    """
    with _server() as server, kinpath.connect(server.home.path) as catalogue:
        server.start()
        ours = seconds(catalogue.ingest, detect_source([folder]), folder)
        size = _size(catalogue.space.database)
    with _server() as server, server.start().connect() as database:
        theirs = seconds(_load_csv, database, _clean_files(folder, server))
        assert _size(database) == size
    yield compared("ingest", ours, "LOAD CSV", theirs, **size)
    with _server() as server:
        server.start()
        files = _clean_files(folder, server)
        times = seconds(server.stop), seconds(_admin_import, server, files), seconds(_start_and_index, server, files)
        with server.start().connect() as database:
            assert _size(database) == size
    yield compared("ingest", ours, "neo4j-admin import", times[1])
    yield compared("ingest", ours, "neo4j-admin import, with the stop, start and indexes", sum(times))


@contextmanager
def _server() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Home(Path(folder)))
        try:
            yield server
        finally:
            server.stop()


def _size(database: Database) -> dict[str, int]:
    return database.read("RETURN COUNT { (:!Kinpath) } AS nodes, COUNT { ()-->() } AS facts")[0]


def _clean_files(folder: Path, server: Server) -> Files:
    source = detect_source([folder])
    report, options = Report(source), Options()
    with open_staging(server.home.scratch) as staging:
        for chunk in read_source(source, [folder], options, report):
            staging.add(chunk)
        apply_verdicts(staging, judge_columns(staging, Before(), options), Held(), options, report)
        merge(staging, staging.naming.interaction, options, False, report)

        def copied(name: str, query: str, value: str) -> Path:
            staging.run(f"COPY ({query}) TO '{server.imports / name}' (HEADER false)", value)
            return server.imports / name

        nodes = "SELECT id, title, description, price FROM nodes WHERE label = ? ORDER BY id"
        facts = "SELECT head, tail, rating, timestamp, nullif(count, 1) FROM facts WHERE type = ? ORDER BY head, tail"
        return (
            {label: copied(f"nodes{at}.csv", nodes, label) for at, label in enumerate(report.nodes)},
            {staging.relations[type_]: copied(f"facts{at}.csv", facts, type_) for at, type_ in enumerate(report.facts)},
        )


def _load_csv(database: Database, files: Files) -> None:
    def run(path: Path, action: str) -> None:
        query = f"LOAD CSV FROM $url AS row CALL (row) {{ {action} }} IN TRANSACTIONS OF 50000 ROWS"
        with database.session() as session:
            session.run(query, url=f"file:///{path.name}").consume()

    create_constraints(database, files[0])
    for label, path in files[0].items():
        fields = {ITEM: ", title: row[1], description: row[2], price: toFloat(row[3])", USER: ""}
        labels = f"{ITEM}:Product" if label == ITEM else quoted(label)
        run(path, f"CREATE (:{labels} {{id: row[0], kinpath: true{fields.get(label, ', name: row[0]')}}})")
    for relation, path in files[1].items():
        ends = f"MATCH (a:{quoted(relation.head)} {{id: row[0]}}) MATCH (b:{quoted(relation.tail)} {{id: row[1]}})"
        details = "{rating: toFloat(row[2]), timestamp: toInteger(row[3]), count: toInteger(row[4])}"
        run(path, f"{ends} CREATE (a)-[:{quoted(relation.type)} {details if relation.is_interaction else ''}]->(b)")
    create_text_indexes(database)


def _admin_import(server: Server, files: Files) -> None:
    def with_header(path: Path, header: str) -> str:
        path.with_suffix(".header").write_text(header + "\n")
        return f"{path.with_suffix('.header')},{path}"

    arguments = ["--overwrite-destination", "--multiline-fields=true"]
    for label, path in files[0].items():
        arguments.append(f"--nodes={label}={with_header(path, f'id:ID({label}),title,description,price:double')}")
    for (type_, head, tail, _), path in files[1].items():
        header = f":START_ID({head}),:END_ID({tail}),rating:double,timestamp:long,count:long"
        arguments.append(f"--relationships={type_}={with_header(path, header)}")
    server.admin("database", "import", "full", "neo4j", *arguments)


def _start_and_index(server: Server, files: Files) -> None:
    with server.start().connect() as database:
        create_constraints(database, files[0])
        create_text_indexes(database)
