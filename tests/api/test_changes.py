"""A small catalogue through its life: new facts, removals, a forgotten customer and damage."""

import threading
from functools import partial

import pandas as pd
import pytest

import kinpath
from kinpath import InputError, StateError, sample
from kinpath.cypher import answers
from kinpath.cypher.favourites import saved_queries
from kinpath.cypher.lock import sole_writer
from kinpath.cypher.state import read_state, save_state

LONER = "customer-to-forget"


@pytest.fixture(scope="module")
def tables():
    """Too few links to learn from, and one customer whose purchases alone join two items."""
    made = sample.shop(120, 12, seed=1, orders=False)
    bare = pd.DataFrame({"item_id": ["lone-1", "lone-2", "island", "islet"], "title": ""})
    loner = pd.DataFrame({"user_id": LONER, "item_id": ["lone-1", "lone-2"], "rating": 5})
    interactions = pd.concat([made["interactions"][["user_id", "item_id", "rating"]].head(90), loner])
    return {"items": pd.concat([made["items"], bare]), "interactions": interactions}


@pytest.fixture(scope="module")
def small(empty_catalogue, tables):
    """Each test changes a part of it that no other looks at, so they may run in any order."""
    empty_catalogue.update(tables)
    return empty_catalogue


def test_substitutes_without_links_say_that_they_come_from_content(small, command):
    assert set(small.substitutes("P0001").basis) == {"content"}
    assert "from content alone" in command(small, "substitutes", "P0001").stdout
    assert small.substitutes("island").empty
    assert set(small.why("P0001", "island").status) == {"out of reach"}


def test_the_demo_keeps_its_shop_out_of_a_real_catalogue(small, command):
    assert "must not mix" in command(small, "demo", code=1).stderr


def test_a_list_with_the_same_routes_keeps_its_relationships_and_a_damaged_one_is_mended(small):
    def stored(query):
        found = """MATCH (a)-[r:SUBSTITUTE|EXPLAINS]->(b) WHERE coalesce(r.query, a.id) = $id
            RETURN elementId(r) AS element, r.seen AS seen, [a.id, type(r), r.kind, r.hop, r.ranks, b.id] AS what"""
        return small.cypher(found, id=query)

    small.infer()
    small.cypher("MATCH ()-[r:SUBSTITUTE|EXPLAINS]->() SET r.seen = true")
    before, scores = {query: stored(query) for query in ("P0004", "P0005")}, small.substitutes("P0004").score.tolist()
    small.cypher("MATCH ({id: 'P0004'})-[r:SUBSTITUTE]->() SET r.score = 0.0")
    small.cypher("MATCH ()-[s:EXPLAINS {query: 'P0005', kind: 'substitutes'}]->() WITH s LIMIT 1 DELETE s")
    small.infer()
    assert stored("P0004").seen.all() and set(stored("P0004").element) == set(before["P0004"].element)
    assert small.substitutes("P0004").score.tolist() == scores
    assert sorted(map(str, stored("P0005").what)) == sorted(map(str, before["P0005"].what))
    small.infer(top=3)
    assert len(small.cypher("MATCH ({id: 'P0004'})-[r:SUBSTITUTE]->() RETURN r.rank")) == 3
    small.infer()


def test_a_new_product_is_answered_at_once_and_old_answers_say_they_are_stale(small, tables, command):
    model = tables["items"].iloc[0]
    small.infer()
    small.ingest("tables", {"items": pd.DataFrame({"item_id": ["new"], "title": [f"{model.title} Deluxe"]})})
    fresh = small.substitutes("new")
    assert (fresh.item[0], fresh.stale[0], fresh.path[0].steps[1].via) == (model.item_id, False, "similar_text")
    assert small.substitutes("P0001").stale.all()
    assert "stale" in command(small, "substitutes", "P0001").stderr
    assert {row["stale"] for row in small.space.database.read(saved_queries()["substitutes"], item="P0001")} == {True}
    assert small.status().stages["answers"] == "stale"
    assert small.infer(changed=True) == {"substitutes": 10, "complements": 10, "recommendations": 0}
    small.infer()
    assert not small.substitutes("P0001").stale.any()


def test_a_live_walk_sees_a_fact_written_a_moment_ago(small):
    assert small.substitutes("islet").empty
    with small.space.server.start().connect() as other:
        other.write("MATCH (i:Item {id: 'islet'}), (:Item {id: 'P0001'})-->(b:Brand) MERGE (i)-[:PRODUCED_BY]->(b)")
    assert "both made by" in small.substitutes("islet").because[0]


def test_readers_see_whole_lists_while_they_are_replaced(small):
    seen, failures, done = set(), [], threading.Event()

    def read():
        while not done.is_set():
            try:
                seen.add(tuple(small.substitutes("P0001")["rank"]))
            except Exception as error:
                failures.append(error)
            done.wait(0.01)

    readers = [threading.Thread(target=read) for _ in range(3)]
    for reader in readers:
        reader.start()
    try:
        for top in (4, 10):
            small.infer("substitutes", top=top)
    finally:
        done.set()
        for reader in readers:
            reader.join()
    assert not failures
    assert seen == {tuple(range(1, 5)), tuple(range(1, 11))}


def test_a_list_that_is_met_in_the_middle_of_a_commit_is_read_again(small, monkeypatch):
    """A real commit passes too quickly to be met on purpose."""
    small.infer("substitutes", changed=True)
    database, halved = small.space.database, []
    whole, read = small.answers("substitutes"), database.read

    def read_half_once(query, **values):
        rows = read(query, **values)
        lists = [row["list"] for row in rows if "list" in row] or [own for row in rows for own in row.get("lists", ())]
        for id, _, stored, _ in lists:
            if id == "P0001" and not halved:
                halved.append(stored.pop())
        return rows

    monkeypatch.setattr(database, "read", read_half_once)
    assert (len(small.substitutes("P0001")), len(halved)) == (10, 1)
    halved.clear()
    assert small.answers("substitutes").equals(whole) and halved


def test_long_lists_are_stored_a_few_at_a_time(small, monkeypatch):
    sizes, store = [], answers.replace_answers
    monkeypatch.setattr(answers, "replace_answers", lambda *given: (sizes.append(given[1].bounds[-1]), store(*given)))
    stored = small.infer("substitutes", top=100)["substitutes"]
    assert stored == sum(sizes) == len(small.answers("substitutes")) > answers.ANSWERS >= max(sizes)
    small.infer("substitutes")


def test_a_second_writer_is_refused(small):
    with sole_writer(small.space.database), pytest.raises(StateError, match="Another kinpath command"):
        small.infer()


def test_a_forgotten_customer_leaves_no_trace(small, command):
    def is_in_a_file():
        files = [path for name in ("models", "cache", "scratch") for path in small.space.home.folder(name).rglob("*")]
        return any(LONER.encode() in file.read_bytes() for file in files if file.is_file())

    traces = """CALL () { MATCH (x) RETURN x UNION MATCH ()-[x]->() RETURN x }
        WITH x WHERE x.id = $id OR x.query = $id OR x.paths CONTAINS $id RETURN count(x) AS n"""
    assert small.complements("lone-1").item.tolist() == ["lone-2"]
    assert small.cypher(traces, id=LONER).n[0] > 1 and not is_in_a_file()
    command(small, "forget", LONER)
    assert small.complements("lone-1").empty
    assert small.cypher(traces, id=LONER).n[0] == 0 and not is_in_a_file()
    with pytest.raises(InputError, match="No user"):
        small.forget(LONER)


def test_a_removed_item_vanishes_from_answers_and_paths(small, tables):
    small.infer()
    gone = next(item for item in small.substitutes("P0001").item if item.startswith("P"))
    on_any_path = "MATCH ()-[a]->() WHERE a.paths CONTAINS $step RETURN a.rank"
    assert not small.cypher(on_any_path, step=f'"{gone}"').empty
    small.ingest("tables", {name: table[table.item_id != gone] for name, table in tables.items()}, replace=True)
    assert gone not in set(small.answers().item)
    assert small.cypher(on_any_path, step=f'"{gone}"').empty
    assert small.cypher("MATCH ()-[s:EXPLAINS {query: $id}]->() RETURN count(s) AS n", id=gone).n[0] == 0
    assert len(small.substitutes("P0001")) == 10


def test_a_stricter_liking_is_a_setting(small, tables):
    small.train(liked_from=5)
    small.infer("recommendations")
    loved = tables["interactions"].query("rating == 5")
    for user in loved.user_id.unique()[:3]:
        starts = {path.steps[1].id for paths in small.recommend(user).paths for path in paths}
        assert starts
        assert starts <= set(loved.item_id[loved.user_id == user])


def test_a_damaged_model_is_named_and_training_replaces_it(small):
    small.infer()
    current = read_state(small.space.database).current
    for name in (current.model, current.fit):
        weights = small.space.home.models / name / "weights.safetensors"
        weights.write_bytes(weights.read_bytes()[:-1] + b"\x01")
    with kinpath.connect(small.space.home.path) as fresh:
        with pytest.raises(StateError, match=f"{current.model} is damaged"):
            fresh.infer()
        fresh.train()
        assert fresh.substitutes("P0001").stale.all()
        assert fresh.infer("substitutes")["substitutes"] > 1000
        with pytest.raises(StateError, match="is damaged"):
            fresh.rollback()
        assert len(fresh.substitutes("P0001", live=True)) == 10


def test_a_newer_graph_is_refused(small, request):
    request.addfinalizer(partial(save_state, small.space.database, read_state(small.space.database)))
    small.cypher("MATCH (k:Kinpath {id: 'state'}) SET k.state = '{\"format\": 99}'")
    for use in (small.status, small.train, lambda: small.substitutes("P0001")):
        with pytest.raises(StateError, match="format 99"):
            use()
