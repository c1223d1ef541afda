"""Ingest beside LOAD CSV and neo4j-admin import, and the loader's memory on files of KKBOX's size.

python benchmarks/ingest.py speed FOLDER    a folder with items, interactions and links tables
python benchmarks/ingest.py memory [SHARE]  a share of the full size, 1 by default
"""

import base64
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from kinpath.cypher.constraints import create_constraints, create_title_index
from kinpath.cypher.database import Database, quoted
from kinpath.home import Home
from kinpath.ingest import Report, ingest
from kinpath.ingest.merge import merge
from kinpath.ingest.options import Options
from kinpath.ingest.pipeline import read_source
from kinpath.ingest.staging import open_staging
from kinpath.schema import ITEM, USER, Relation
from kinpath.server import Server

KKBOX_PLAYS, KKBOX_SONGS, KKBOX_USERS = 7_377_418, 2_296_833, 30_755
Files = tuple[dict[str, Path], dict[Relation, Path]]


def ingest_speed(folder: Path) -> dict[str, Any]:
    """Each way loads the same graph into a server of its own that has just started.

    kinpath reads, checks and merges the raw tables. Its peers get them clean and sorted, in one file for each label and
    type, and that preparation is not timed.
    """
    with _server() as server, server.start().connect() as database:

        def load() -> Report:
            return ingest(database, "tables", [folder], scratch=server.home.scratch)

        result = {"kinpath": _timed(load, server), "kinpath_again": _timed(load, server)}
        size = _size(database)
    with _server() as server, server.start().connect() as database:
        files = _clean_files(folder, server)
        result["load_csv"] = _timed(lambda: _load_csv(database, files), server)
        assert _size(database) == size
    with _server() as server:
        server.start()
        server.stop()
        files = _clean_files(folder, server)
        result["admin_import"] = _timed(lambda: _admin_import(server, files))
        result["admin_import_then_start_and_index"] = _timed(lambda: _start_and_index(server, files))
        with server.start().connect() as database:
            assert _size(database) == size
    ours = result["kinpath"]["seconds"]
    ratios = {f"{peer}_over_kinpath": round(result[peer]["seconds"] / ours, 2) for peer in ("load_csv", "admin_import")}
    return size | result | ratios


@contextmanager
def _server() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Home(Path(folder)))
        try:
            yield server
        finally:
            server.stop()


def _timed(work: Callable[[], object], server: Server | None = None) -> dict[str, float]:
    """Given the server, also the processor time of both sides, which other programs disturb less."""
    processes = [psutil.Process(), psutil.Process(server.pid)] if server else []
    busy, began = sum(sum(process.cpu_times()[:2]) for process in processes), time.perf_counter()
    work()
    times = {"seconds": round(time.perf_counter() - began, 2)}
    if processes:
        times["cpu_seconds"] = round(sum(sum(process.cpu_times()[:2]) for process in processes) - busy, 2)
    return times


def _size(database: Database) -> dict[str, int]:
    return database.read("RETURN COUNT { (:!Kinpath) } AS nodes, COUNT { ()-->() } AS facts")[0]


def _clean_files(folder: Path, server: Server) -> Files:
    report, options = Report("tables"), Options()
    with open_staging(server.home.scratch) as staging:
        for chunk in read_source("tables", [folder], options, report):
            staging.add(chunk)
        merge(staging, "INTERACTED", options, False, report)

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
    create_title_index(database)


def _admin_import(server: Server, files: Files) -> None:
    def with_header(path: Path, header: str) -> str:
        path.with_suffix(".header").write_text(header + "\n")
        return f"{path.with_suffix('.header')},{path}"

    arguments = ["--overwrite-destination", "--multiline-fields=true"]
    for label, path in files[0].items():
        arguments.append(f"--nodes={label}={with_header(path, f'id:ID({label}),title,description,price:double')}")
    for (type_, head, tail), path in files[1].items():
        header = f":START_ID({head}),:END_ID({tail}),rating:double,timestamp:long,count:long"
        arguments.append(f"--relationships={type_}={with_header(path, header)}")
    server.admin("database", "import", "full", "neo4j", *arguments)


def _start_and_index(server: Server, files: Files) -> None:
    with server.start().connect() as database:
        create_constraints(database, files[0])
        create_title_index(database)


def loader_memory(share: float = 1.0) -> dict[str, Any]:
    """The peak memory of a process that reads and merges generated KKBOX files, without a server."""
    script = (
        "import json, pathlib, sys; from kinpath.ingest import ingest; folder = pathlib.Path(sys.argv[1]);"
        "print(json.dumps(ingest(None, 'kkbox', [folder], scratch=folder / 'scratch', dry_run=True).as_dict()))"
    )
    with tempfile.TemporaryDirectory() as folder:
        write_kkbox(Path(folder), share)
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
        began, peak = time.perf_counter(), 0
        with psutil.Popen([sys.executable, "-c", script, folder], stdout=subprocess.PIPE) as child:
            while child.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, child.memory_info().rss)
                time.sleep(0.02)
            report = json.load(child.stdout)
        seconds = round(time.perf_counter() - began, 1)
    counts = {"nodes": sum(report["nodes"].values()), "facts": sum(report["facts"].values())}
    return {"share": share, "file_mb": size >> 20, **counts, "seconds": seconds, "peak_mb": peak >> 20}


def write_kkbox(folder: Path, share: float, seed: int = 0) -> None:
    """Files with the published layout and length of ids. A few songs, artists and users have most of the rows."""
    random = np.random.default_rng(seed)

    def ids(count: int) -> pd.Series:
        return pd.Series([base64.b64encode(random.bytes(32)).decode() for _ in range(max(int(count * share), 1))])

    def skewed(among: int, count: int, power: int) -> pd.Series:
        return pd.Series((among * random.random(count) ** power).astype(int))

    songs, users, plays = ids(KKBOX_SONGS), ids(KKBOX_USERS), int(KKBOX_PLAYS * share)

    def people(role: str) -> pd.Series:
        return f"{role} " + skewed(len(songs) // 8, len(songs), 3).astype(str)

    details = {
        "genre_ids": skewed(190, len(songs), 4),
        "artist_name": people("歌手"),
        "composer": (people("Composer") + "| " + people("Composer")).mask(random.random(len(songs)) < 0.47),
        "lyricist": people("Lyricist").mask(random.random(len(songs)) < 0.85),
        "language": skewed(10, len(songs), 2),
    }
    pd.DataFrame({"song_id": songs, **details}).to_csv(folder / "songs.csv", index=False)
    names = "Song number " + songs.index.astype(str)
    pd.DataFrame({"song_id": songs, "name": names}).to_csv(folder / "song_extra_info.csv", index=False)
    for start in range(0, plays, 1_000_000):
        count = min(1_000_000, plays - start)
        who, what = users.array[skewed(len(users), count, 2)], songs.array[skewed(len(songs), count, 5)]
        train = pd.DataFrame({"msno": who, "song_id": what, "source_type": "local-library", "target": 1})
        train.to_csv(folder / "train.csv", mode="a", header=start == 0, index=False)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["speed", tables]:
            print(json.dumps(ingest_speed(Path(tables))))
        case ["memory", *part]:
            print(json.dumps(loader_memory(*map(float, part))))
        case _:
            sys.exit(__doc__)
