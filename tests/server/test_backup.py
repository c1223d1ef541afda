"""Backup and restore."""

import io
import json
import re
import shutil
import stat
import tarfile
import zipfile
from compression import zstd
from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest

from kinpath.core.errors import InputError, ServerError, StateError
from kinpath.cypher import copying
from kinpath.cypher.database import quoted
from kinpath.cypher.lock import sole_writer
from kinpath.cypher.state import FORMAT, State, save_state
from kinpath.database import archive, rebuild

TRACES = "u7731x", "someone.whose.address.is.too.long.for.one.record@example.org", "ORD-99812", "zanzibarish"
"""Two customers' ids, an order's, and a word of a review."""
VALUES = [
    *(
        "true",
        "-9223372036854775808",
        "0.1",
        "-0.0",
        "NaN",
        "''",
        "'a\\tb,\\n\\u0000;霸王'",
        "$long",
        "$bytes",
        "$none",
    ),
    *("[]", "[true]", "[1, 4294967296]", "[0.1, 0.5]", "[0.0, -0.0]", "[NaN, Infinity]", "['', 'a\\tb']", "$wide"),
    *("date('1582-10-05')", "localtime('01:02:03.000000004')", "time('01:02-03:30')", "[date('2020-02-29')]"),
    *("localdatetime('2020-01-01T01:02:03.123456789')", "datetime('1969-12-31T23:59:59.999999999+05:45')"),
    *("datetime('2020-10-25T02:30+02:00[Europe/Berlin]')", "datetime('2020-10-25T02:30+01:00[Europe/Berlin]')"),
    *("duration('P1Y-2DT-0.000000003S')", "point({x: 1, y: 0.1, z: 3})", "[point({latitude: 1.5, longitude: 2})]"),
]
OWN_SCHEMA = [
    *(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.id IS UNIQUE" for label in ("User", "Order", "Word")),
    "CREATE CONSTRAINT `my own` FOR ()-[r:NEXT]-() REQUIRE r.number IS UNIQUE",
    "CREATE INDEX FOR (n:Link) ON (n.number, n.other)",
    "CREATE TEXT INDEX FOR ()-[r:`a ``type`]-() ON r.v5",
    "CREATE POINT INDEX FOR (n:Mine) ON n.v27",
    "CREATE FULLTEXT INDEX words FOR (n:Word) ON EACH [n.id] OPTIONS {indexConfig: {`fulltext.analyzer`: 'cjk'}}",
    "CREATE VECTOR INDEX near FOR (n:Link) ON n.vector OPTIONS {indexConfig: {`vector.dimensions`: 2}}",
]


def fill(server, name):
    with server.start().connect() as database:
        database.write("MATCH (n) DETACH DELETE n")
        database.write("CREATE (:Item {id: $name})-[:ALSO_VIEWED]->(:Item {id: 'other'})", name=name)
    (server.home.models / "model").mkdir(exist_ok=True)
    (server.home.models / "model" / "weights").write_text(name)


def furnish(database):
    """An owner's own schema, values of every type, and customers."""
    with sole_writer(database):  # which adds a constraint of its own
        database.transact(lambda transaction: [transaction.run(statement).consume() for statement in OWN_SCHEMA])
    values = ", ".join(f"v{number}: {value}" for number, value in enumerate(VALUES))
    database.write(
        f"CREATE (a:Mine:`a ``label` {{{values}}})-[:`a ``type` {{{values}}}]->(a)<-[:TWICE]-(b)-[:TWICE]->(a)",
        long="long " * 5000,
        bytes=bytes(range(256)),
        none=b"",
        wide=[0.5] * 5000,
    )
    database.write(
        """CREATE (a:User {id: $traces[0]})-[:PLACED]->(:Order {id: $traces[2]}), (:User {id: 'a.customer.who.stays'}),
        (:User {id: $traces[1]})-[:MENTIONED]->(:Word {id: $traces[3]}), (:Word {id: 'stays'})""",
        traces=TRACES,
    )
    database.write(
        """UNWIND range(0, 29) AS i CREATE (n:Link {number: i})
        WITH n, i CALL db.create.setNodeVectorProperty(n, 'vector', [0.1, 1.0 / (i + 1)])
        WITH collect(n) AS links UNWIND range(0, 59) AS i
        WITH i, links[i % 30] AS a, links[i % 7] AS b CREATE (a)-[:NEXT {number: i}]->(b)"""
    )


def forget(database, *ids):
    database.write("MATCH (n) WHERE n.id IN $ids DETACH DELETE n", ids=ids)
    database.write("MERGE (k:Kinpath {id: 'forgotten'}) SET k.hashes = coalesce(k.hashes, []) + randomUUID()")


def everything(database):
    """All that the graph holds, whatever its internal ids. Neo4j spells the values, so the driver can hide no loss."""
    spelled = "[key IN keys(e) | key + valueType(e[key]) + {}]".format(
        "CASE WHEN e[key] IS :: LIST<ANY> THEN reduce(s = '', v IN e[key] | s + '|' + toString(v))"
        " ELSE toString(e[key]) END"
    )
    nodes = {
        row["id"]: (sorted(row["labels"]), sorted(row["values"]))
        for row in database.read(f"MATCH (e) RETURN id(e) AS id, labels(e) AS labels, {spelled} AS values")
    }
    links = database.read(f"MATCH (a)-[e]->(b) RETURN id(a) AS a, type(e) AS type, id(b) AS b, {spelled} AS values")
    return {
        "nodes": sorted(nodes.values()),
        "relationships": sorted((nodes[r["a"]], r["type"], nodes[r["b"]], sorted(r["values"])) for r in links),
        "bytes": database.read("MATCH (n:Mine)-[r]->(n) RETURN n.v8, n.v9, r.v8, r.v9"),
        "indexes": database.read("SHOW INDEXES YIELD name, state, createStatement ORDER BY name"),
        "constraints": database.read("SHOW CONSTRAINTS YIELD name, createStatement ORDER BY name"),
    }


def found_in(data):
    return {text for text in (*TRACES, "a.customer.who.stays") if text.encode() in data}


def on_disk(server):
    return found_in(b"".join(file.read_bytes() for file in server.home.path.rglob("*") if file.is_file()))


def in_backup(file):
    with zipfile.ZipFile(file) as written:
        return found_in(zstd.decompress(written.read(archive.DUMP).removeprefix(b"DZV1")))


def contents(server):
    """Whose graph and whose model the home holds."""
    with server.start().connect() as database:
        (row,) = database.read("MATCH (item)-[:ALSO_VIEWED]->() RETURN item.id AS id")
    return row["id"], (server.home.models / "model" / "weights").read_text()


def rewritten(backup, target, changes, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(backup) as old, zipfile.ZipFile(target, "w", compression) as new:
        for name, data in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if data is not None:
                new.writestr(name, data)
    return target


@pytest.fixture(scope="module")
def source(server):
    """A backup restarts the shared server on the same ports, which other tests do not notice."""
    with server.start().connect() as database:
        for kind in ("CONSTRAINT", "INDEX"):
            for row in database.read(f"SHOW {kind} YIELD name, type WHERE type <> 'LOOKUP'"):
                database.write(f"DROP {kind} {quoted(row['name'])}")
    fill(server, "saved")
    yield server
    shutil.rmtree(server.home.models / "model")


@pytest.fixture(scope="module")
def taken(source, tmp_path_factory):
    """The first backup after a forget, with the graph as a connection that stays open saw it before and after."""
    file = tmp_path_factory.mktemp("backups") / "shop.kinpath"
    with source.start().connect() as database, pytest.MonkeyPatch.context() as patch:
        furnish(database)
        for name in ("NODES", "RELATIONSHIPS"):  # several pages, however high earlier tests have driven the ids
            elements = getattr(copying, name)
            ids = sorted(row["id"] for row in database.read(f"MATCH {elements.pattern} RETURN id(e) AS id"))
            patch.setattr(copying, name, elements._replace(page=max(ids[len(ids) // 2], ids[-1] // 20)))
        forget(database, *TRACES)
        for _ in range(150):  # more transactions than the copy will have
            database.write("CREATE (n) DELETE n")
        before = everything(database)
        source.backup(file)
        assert source.running()
        return SimpleNamespace(file=file, before=before, after=everything(database))


@pytest.fixture(scope="module")
def backup(taken):
    return taken.file


@pytest.fixture(scope="module")
def restored(backup, new_server):
    server = new_server()
    server.restore(backup)
    return server


def test_a_backup_carries_graph_and_model_but_not_the_password(source, taken, restored):
    assert contents(restored) == contents(source) == ("saved", "saved")
    with restored.start().connect() as database:
        assert everything(database) == taken.before
    assert restored.start().password != source.start().password
    assert stat.S_IMODE(taken.file.stat().st_mode) == 0o600
    for layout in (source.layout, restored.layout):
        assert not layout.work.exists()
        assert not layout.restored.exists()


def test_a_forgotten_customer_is_in_neither_the_backup_nor_the_home(source, taken):
    assert in_backup(taken.file) == on_disk(source) == {"a.customer.who.stays"}
    assert taken.after == taken.before
    assert len(taken.after["relationships"]) == 64


def test_the_store_is_rebuilt_once_for_each_forget(source, backup, monkeypatch):
    monkeypatch.setattr(rebuild, "draft", lambda layout: 1 / 0)
    with source.start().connect() as database:
        rebuild.rebuild_if_due(source.layout, database)
        save_state(database, State(unfinished="forget"))
        with pytest.raises(ZeroDivisionError):
            rebuild.rebuild_if_due(source.layout, database)
        save_state(database, State())
        rebuild.rebuild_if_due(source.layout, database)
        forget(database)
        with pytest.raises(ZeroDivisionError):
            rebuild.rebuild_if_due(source.layout, database)
        database.write("MATCH (k:Kinpath {id: 'forgotten'}) DELETE k")


def test_no_file_is_overwritten_unasked(source, backup):
    before = backup.read_bytes()
    with pytest.raises(InputError, match="--overwrite"):
        source.backup(backup)
    assert backup.read_bytes() == before


def test_no_graph_or_model_is_overwritten_unasked(restored, backup, new_server):
    with_model = new_server()
    model = (restored.home.models / "model").rename(with_model.home.models / "model")
    with restored.start().connect() as database:
        database.write("CREATE (:Later)")
        for target in (restored, with_model):
            with pytest.raises(StateError, match="--overwrite"):
                target.restore(backup)
        assert database.write("MATCH (n:Later) DELETE n").nodes_deleted == 1
    model.rename(restored.home.models / "model")


def test_both_are_refused_while_a_writer_works(source, backup, tmp_path):
    pid = source.pid
    with source.start().connect() as database, sole_writer(database):
        with pytest.raises(StateError, match="Another kinpath command"):
            source.backup(tmp_path / "new")
        with pytest.raises(StateError, match="Another kinpath command"):
            source.restore(backup, overwrite=True)
    assert source.pid == pid


def test_an_empty_home_has_nothing_to_back_up(new_server, tmp_path):
    with pytest.raises(StateError, match="no graph"):
        new_server().backup(tmp_path / "new")


@pytest.mark.parametrize(
    "changes",
    [
        {"../escaped": b""},
        {"models/../../escaped": b""},
        {"neo4j.conf": b"dbms.security.auth_enabled=false"},
        {archive.DUMP: None},
        {archive.MANIFEST: b"[" * 4000},
        {archive.MANIFEST: b"[]"},
        {archive.MANIFEST: json.dumps({"format": archive.FORMAT + 1})},
    ],
    ids=range(7),
)
def test_a_hostile_archive_is_refused(backup, new_server, tmp_path, changes):
    with pytest.raises(InputError, match=r"not a whole kinpath backup|Upgrade kinpath"):
        new_server().restore(rewritten(backup, tmp_path / "bad", changes))


def test_a_cut_off_rotten_or_inflating_archive_is_refused(backup, new_server, tmp_path):
    whole, target, bad = backup.read_bytes(), new_server(), tmp_path / "bad"
    bomb = rewritten(backup, bad, {"models/zeros": bytes(1 << 24)}, zipfile.ZIP_DEFLATED).read_bytes()
    for data in (b"", whole[:-30], whole[:2000] + b"rot" + whole[2003:], bomb):
        bad.write_bytes(data)
        with pytest.raises(InputError, match="not a whole kinpath backup"):
            target.restore(bad)
    assert not target.layout.data.exists()
    assert not any(target.home.models.iterdir())


@pytest.mark.stress
def test_a_restore_killed_once_decided_is_finished_by_the_same_command(backup, new_server, spawn, wait_until):
    target = new_server()
    child = spawn(target, "server.restore(sys.argv[2])", backup)
    wait_until(target.layout.restored.exists)
    child.kill()
    child.wait()
    target.restore(backup)
    assert contents(target) == ("saved", "saved")
    target.stop()


@pytest.mark.stress
@pytest.mark.parametrize("member", ["../../../../../escaped", "junk"])
def test_a_dump_that_does_not_load_changes_nothing(source, backup, tmp_path, member):
    dump = io.BytesIO()
    with tarfile.open(fileobj=dump, mode="w:gz") as tar:
        tar.addfile(tarfile.TarInfo(member), io.BytesIO())
    with pytest.raises(ServerError, match="nothing has changed"):
        source.restore(rewritten(backup, tmp_path / "bad", {archive.DUMP: b"DGV1" + dump.getvalue()}), overwrite=True)
    assert contents(source) == ("saved", "saved")
    assert not any(source.home.path.rglob("escaped"))


@pytest.mark.stress
def test_a_graph_of_a_newer_format_is_not_restored(new_server, tmp_path):
    newer = new_server()
    with newer.start().connect() as database:
        save_state(database, State(format=FORMAT + 1))
    newer.stop()
    newer.admin("database", "dump", "neo4j", f"--to-path={tmp_path}")
    archive.pack(tmp_path / "backup", tmp_path / "neo4j.dump", newer.home.models)
    with pytest.raises(StateError, match="Upgrade kinpath"):
        new_server().restore(tmp_path / "backup")


@pytest.mark.stress
def test_a_restore_mends_a_store_that_no_longer_starts(backup, new_server):
    target = new_server()
    fill(target, "old")
    target.stop()
    for file in target.layout.data.glob("databases/neo4j/neostore*"):
        file.write_bytes(b"rot")
    with pytest.raises(ServerError, match="db restore") as refusal:
        target.start()
    assert re.search(r"cannot open the graph: [\w.]+Exception", str(refusal.value))
    target.restore(backup, overwrite=True)
    assert contents(target) == ("saved", "saved")
    target.stop()


def kill(child, victim):
    for target in [child] if victim == "kinpath" else psutil.Process(child.pid).children():
        target.kill()
    child.wait()


@pytest.fixture(scope="module")
def target(new_server):
    return new_server()


@pytest.mark.stress
@pytest.mark.parametrize("victim", ["kinpath", "java"])
@pytest.mark.parametrize(
    "moment", ["work", "work/neo4j/data", "work/neo4j/server.options", "work/neo4j/pid", "restored"]
)
def test_a_killed_restore_leaves_the_old_pair_or_the_new(backup, target, spawn, wait_until, moment, victim):
    fill(target, "old")
    child = spawn(target, "server.restore(sys.argv[2], overwrite=True)", backup)
    wait_until((target.layout.root / moment).exists)
    kill(child, victim)
    assert contents(target) in [("old", "old"), ("saved", "saved")]
    target.restore(backup, overwrite=True)
    assert contents(target) == ("saved", "saved")


@pytest.mark.stress
@pytest.mark.parametrize("victim", ["kinpath", "java"])
@pytest.mark.parametrize("moment", ["stopping", "admin.options", "work/neo4j.dump"])
def test_a_killed_backup_leaves_no_half_file(source, spawn, wait_until, tmp_path, moment, victim):
    source.start()
    file = tmp_path / "backup"
    child = spawn(source, "server.backup(sys.argv[2])", file)
    wait_until(lambda: not source.pid if moment == "stopping" else (source.layout.root / moment).exists())
    kill(child, victim)
    if not file.exists():
        source.backup(file)
    with zipfile.ZipFile(file) as written:
        assert written.testzip() is None
    assert list(tmp_path.iterdir()) == [file]
    assert contents(source) == ("saved", "saved")


@pytest.mark.stress
def test_a_plain_dump_would_hold_the_forgotten_and_a_rebuilding_keeps_other_users(new_server, tmp_path):
    server = new_server()
    with server.start().connect() as database:
        furnish(database)
        with database.session() as session:
            session.run("CREATE USER analyst SET PASSWORD 'their own' CHANGE NOT REQUIRED").consume()
        database.write("MATCH (n) WHERE n.id IN $ids DETACH DELETE n", ids=TRACES)
    server.backup(tmp_path / "plain")
    assert in_backup(tmp_path / "plain") >= set(TRACES)
    with server.start().connect() as database:
        forget(database)
        before = everything(database)
    server.stop()
    server.backup(tmp_path / "rebuilt")
    assert not server.running()
    assert in_backup(tmp_path / "rebuilt") == on_disk(server) == {"a.customer.who.stays"}
    with replace(server.start(), user="analyst", password="their own").connect() as database:
        assert everything(database) == before
    server.stop()


@pytest.mark.stress
@pytest.mark.parametrize("value", ["date('+12345-01-01')", "time('12:00+01:00:30')"])
def test_a_value_that_cannot_be_copied_exactly_is_refused(target, tmp_path, value):
    fill(target, "old")
    pid = target.pid
    with target.start().connect() as database:
        database.write(f"CREATE (:Mine {{odd: {value}}})")
        forget(database)
        with pytest.raises(StateError, match="cannot be copied exactly"):
            target.backup(tmp_path / "backup")
        assert database.read(f"MATCH (n:Mine) RETURN n.odd = {value} AS kept") == [{"kept": True}]
    assert target.pid == pid
    assert not any(tmp_path.iterdir())


@pytest.mark.stress
def test_a_write_at_the_last_moment_of_a_rebuilding_is_not_lost(target, tmp_path, monkeypatch):
    fill(target, "old")
    end = rebuild.process.end
    with target.start().connect() as database:
        forget(database)

        def write_and_end(layout, gently=True):
            if layout is target.layout and target.pid:
                database.write("MATCH (n:Item {id: 'old'}) SET n.id = 'late'")
            return end(layout, gently)

        monkeypatch.setattr(rebuild.process, "end", write_and_end)
        with pytest.raises(StateError, match="Something else wrote"):
            target.backup(tmp_path / "backup")
    assert contents(target) == ("late", "old")


@pytest.mark.stress
@pytest.mark.parametrize("moment", ["work/scratch/ids", "restored"])
def test_a_killed_rebuilding_loses_nothing(target, spawn, wait_until, tmp_path, moment):
    fill(target, "old")
    with target.start().connect() as database:
        database.write("CREATE (:User {id: $id})", id=TRACES[1])
        forget(database, TRACES[1])
        before = everything(database)
    # The moment between deciding and moving is too short to hit, so the child waits there.
    hold = "from kinpath.database import rebuild\nrebuild.move_restored_in = lambda layout: input()\n"
    child = spawn(target, hold + "server.backup(sys.argv[2])", tmp_path / "backup")
    wait_until((target.layout.root / moment).exists)
    kill(child, "kinpath")
    assert child.returncode == -9
    target.backup(tmp_path / "backup")
    assert not in_backup(tmp_path / "backup")
    with target.start().connect() as database:
        assert everything(database) == before
