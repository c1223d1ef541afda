"""A small shop's nights: generations, `update`, stock and rules. Each test leaves the shop current."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pandas as pd
import pytest

import kinpath
from kinpath import InputError, StateError, sample
from kinpath.cypher.favourites import saved_queries
from kinpath.cypher.state import read_state

ITEM, OTHER = "P0001", "P0002"
FITTED = """MATCH (a:Item) RETURN a.id AS id, a.embedding AS embedding,
    COLLECT { MATCH (a)-[r]->(b) WHERE r.weight IS NOT NULL RETURN [type(r), b.id, r.weight] AS fact ORDER BY fact }
    AS derived ORDER BY id"""
KILLED = """
import importlib, os, signal, sys
import kinpath
home, verb, module, name = sys.argv[1:]
work = getattr(module := importlib.import_module(module), name)
setattr(module, name, lambda *given, **named: (work(*given, **named), os.kill(os.getpid(), signal.SIGKILL)))
getattr(kinpath.connect(home), verb)(**{"infer": {"top": 9}}.get(verb, {"seed": 7}))
"""


@pytest.fixture(scope="module")
def tables():
    """Too few links and choices to learn from, so that training takes a moment."""
    made = sample.shop(120, 12, seed=1, orders=False)
    items = made["items"].assign(stock=5, margin=[number % 40 for number in range(120)])
    return {"items": items, "interactions": made["interactions"][["user_id", "item_id"]].head(90)}


@pytest.fixture(scope="module")
def made(empty_catalogue, tables):
    assert empty_catalogue.update(tables).trained == "there was no model"
    return empty_catalogue


@pytest.fixture
def small(made):
    yield made
    made.update()
    assert set(made.status().stages.values()) == {"current"}


@contextmanager
def readers(catalogue):
    """Ask stored and live questions all the while, on a connection of their own."""
    failures, answered, done = [], [], threading.Event()

    def read(other):
        user = other.cypher("MATCH (u:User) RETURN min(u.id) AS id").id[0]
        while not done.wait(0.2):
            try:
                found = other.substitutes(ITEM), other.substitutes(OTHER, live=True), other.recommend(user, live=True)
                answered.append(min(map(len, found)))
            except Exception as error:
                failures.append(error)

    with kinpath.connect(catalogue.space.home.path) as other:
        reader = threading.Thread(target=read, args=[other])
        reader.start()
        try:
            yield
        finally:
            done.set()
            reader.join()
    assert not failures
    assert answered and min(answered) >= 9


def saved(catalogue, name, item=ITEM):
    return catalogue.space.database.read(saved_queries()[name], item=item, limit=20)


def everywhere(catalogue, **options):
    """ITEM's substitutes and the rules that placed them, which every way of asking must agree on."""
    exported = catalogue.answers("substitutes").query("query == @ITEM")
    ways = [
        catalogue.substitutes(ITEM),
        exported,
        pd.DataFrame(saved(catalogue, "substitutes")).rename(columns={"id": "item"}),
    ]
    ways += [catalogue.substitutes(ITEM, live=True)] * options.get("live", True)
    lists = [list(zip(way["rank"], way["item"], way["rule"].fillna(""), strict=True)) for way in ways]
    assert lists == [lists[0]] * len(ways)
    assert [rank for rank, *_ in lists[0]] == list(range(1, len(lists[0]) + 1))
    return {item: rule for _, item, rule in lists[0]}


@pytest.mark.parametrize(
    ("verb", "module", "step", "is_published"),
    [
        pytest.param("train", "kinpath.reasoning.models", "write_bundle", False),
        pytest.param("train", "kinpath.cypher.vectors", "write_vectors", True),
        pytest.param("embed", "kinpath.cypher.vectors", "write_vectors", False, marks=pytest.mark.stress),
        pytest.param("infer", "kinpath.cypher.answers", "replace_answers", False),
    ],
)
def test_no_question_fails_during_or_after_a_kill(small, tables, verb, module, step, is_published):
    small.ingest("tables", {"items": pd.DataFrame({"item_id": [f"{verb} {step}"], "title": "Walnut Spoon"})})
    before, fitted, answers = small.status(), small.cypher(FITTED), small.substitutes(OTHER, live=True)
    with readers(small):
        words = [sys.executable, "-c", KILLED, small.space.home.path, verb, module, step]
        child = subprocess.run(words, capture_output=True, text=True)
        assert child.returncode == -signal.SIGKILL, child.stderr
        after = small.status()
        assert (after.generation != before.generation) == is_published
        if step == "write_bundle":
            assert after == before
            assert small.cypher(FITTED).equals(fitted)
        else:
            assert after.unfinished == verb
        if not is_published:
            assert small.substitutes(OTHER, live=True)[["item", "score"]].equals(answers[["item", "score"]])
        small.update(train=(verb == "train" and not is_published) or None)
    state = read_state(small.space.database)
    assert {folder.name for folder in small.space.home.models.iterdir()} == state.folders
    fit = small.space.generations.fit(state, state.current).items
    shown = small.cypher(FITTED)
    assert shown.embedding.tolist() == fit.vectors[:, :-1].tolist()
    assert shown.derived.map(len).sum() == len(fit.facts)


def test_a_refused_training_changes_nothing(small, monkeypatch):
    before, fitted = read_state(small.space.database), small.cypher(FITTED)

    def refuse(*_):
        raise StateError("It needs links.")

    monkeypatch.setattr("kinpath.reasoning.kgrr.Kgrr.train", refuse)
    with pytest.raises(StateError, match="needs links"):
        small.train("kgrr", seed=3, liked_from=4)
    assert read_state(small.space.database) == before
    assert small.cypher(FITTED).equals(fitted)
    assert len(small.substitutes(ITEM, live=True)) == 10


def test_one_command_goes_back_a_generation_and_again_undoes_that(small, command):
    small.infer()
    first = small.status().generation, small.cypher(FITTED), small.answers()
    with readers(small):
        small.embed(seed=11)
        small.update()
        second = small.status().generation, small.cypher(FITTED), small.answers()
        assert not second[1].equals(first[1])
        for generation, fitted, answers in (first, second):
            assert generation in command(small, "rollback").stdout
            assert small.cypher(FITTED).equals(fitted)
            assert small.answers().equals(answers)


def test_an_update_does_only_what_the_change_needs(small, tables, command, tmp_path):
    user = tables["interactions"].user_id[0]
    small.train()
    small.infer(top=4)
    assert small.update() == (None, None, {})
    bought = small.recommend(user).item[0]
    (tmp_path / "today.csv").write_text(f"user_id,item_id\n{user},{bought}\n")
    done = command(small, "update", str(tmp_path / "today.csv"), "--json")
    assert (done["trained"], done["stored"]) == (None, {"substitutes": 0, "complements": 0, "recommendations": 4})
    assert not small.substitutes(ITEM).stale.any()
    assert bought not in small.recommend(user).item.tolist()
    more = pd.DataFrame({"item_id": [f"more {n}" for n in range(30)], "title": "Oak Board", "brand": "Oaken"})
    assert "of the data had changed" in small.update({"items": more}).trained
    assert len(small.substitutes("more 1")) == 4
    small.infer()


def test_later_questions_and_updates_keep_to_the_stored_options(small):
    rival = small.substitutes(ITEM).item[0]
    small.update({"links": pd.DataFrame({"item_id": [rival], "relation": "goes_with", "other_id": ITEM})})
    assert rival in small.substitutes(ITEM, min_price=0).item.tolist()
    small.infer("substitutes", top=3, unlinked=True)
    small.ingest("tables", {"items": pd.DataFrame({"item_id": ["late"], "title": "Walnut Fork"})})
    assert small.infer("substitutes", changed=True) == {"substitutes": 3}
    filtered = small.substitutes(ITEM, min_price=0).item.tolist()
    assert len(filtered) == 3 and rival not in filtered
    small.infer()


def test_stock_and_price_make_nothing_stale_and_a_sold_out_item_is_no_answer(small):
    before = small.answers()
    gone = small.substitutes(ITEM).item[0]
    holders = len(before[before.item == gone])

    def stock(count):
        return {"items": pd.DataFrame({"item_id": [gone], "stock": count, "price": 1 + count})}

    small.ingest("tables", stock(0))
    assert set(small.status().stages.values()) == {"current"}
    assert len(listed := everywhere(small, live=False)) == 9 and gone not in listed
    assert gone not in {*small.answers().item, *small.substitutes(ITEM, top=200, min_price=0).item}
    drawn = [row["path"].relationships[0] for row in saved(small, "substitutes-drawn")]
    assert {step.end_node["id"] for step in drawn if step.type == "SUBSTITUTE"} == set(list(listed)[:3])
    assert gone not in {row["id"] for name in ("cheaper", "nearest") for row in saved(small, name)}
    assert small.why(ITEM, gone).because[0] == "It is not available."
    assert sum(small.update().stored.values()) <= 10 * holders
    assert len(everywhere(small)) == 10
    assert small.cypher("MATCH ()-[:SUBSTITUTE|COMPLEMENT|RECOMMENDED]->(i {id: $id}) RETURN i.id", id=gone).empty
    assert sum(small.update(stock(3)).stored.values()) <= 10 * holders
    assert small.answers()[["query", "item"]].equals(before[["query", "item"]])


def test_bans_and_pins_hold_everywhere_at_once(small, command):
    plain = list(everywhere(small))
    far = small.substitutes(ITEM, top=30).item.iloc[-1]
    command(small, "rules", "ban", plain[0])
    for item in (far, plain[5], plain[0]):
        command(small, "rules", "pin", ITEM, item, "--kind", "substitutes")
    expected = {far: "pinned", plain[5]: "pinned"} | dict.fromkeys([*plain[1:5], *plain[6:]], "")
    assert list(everywhere(small).items()) == list(expected.items())
    assert plain[0] not in {*small.answers().item, *(row["id"] for row in saved(small, "nearest"))}
    assert small.substitutes(ITEM).basis[0] == "rule"
    assert "[pinned]" in command(small, "substitutes", ITEM).stdout
    assert far not in small.substitutes(ITEM, exclude=[far]).item.tolist()
    assert [small.why(ITEM, item)[["status", "because"]].iloc[0].tolist() for item in (far, plain[0])] == [
        ["listed", "The shop chose this one."],
        ["filtered out", "It is banned."],
    ]
    assert [rule["rule"] for rule in command(small, "rules", "--json")] == ["ban", "pin", "pin", "pin"]
    small.ban(plain[0], remove=True)
    for item in (far, plain[5], plain[0]):
        small.pin(ITEM, item, kind="substitutes", remove=True)
    assert small.rules().empty
    assert everywhere(small) == dict.fromkeys(plain, "")


def test_a_boost_reorders_a_list_and_follows_its_column(small, tables):
    plain, margin = list(everywhere(small)), tables["items"].set_index("item_id").margin
    for strength in (3, -3):
        small.boost("Margin", strength)
        listed = everywhere(small)
        assert sorted(listed) == sorted(plain)
        risen = [item for place, item in enumerate(listed) if place < plain.index(item)]
        assert risen == [item for item, rule in listed.items() if rule == "boosted"]
        assert (margin[risen].mean() - margin[plain].mean()) * strength > 0
    assert "margin" not in json.dumps([answer.to_json() for answer in small.questions.ask("substitutes", ITEM).answers])
    small.boost("margin", 100)
    small.ingest("tables", {"items": pd.DataFrame({"item_id": plain, "margin": [0] * 9 + [39]})})
    assert next(iter(everywhere(small).items())) == (plain[-1], "boosted")
    small.boost("margin", remove=True)
    assert everywhere(small) == dict.fromkeys(plain, "")
    for column in ("title", "nothing"):
        with pytest.raises(InputError, match="no column"):
            small.boost(column)


def test_no_exported_path_names_another_customer(small, command, tmp_path):
    query = "MATCH ()-[s:EXPLAINS {kind: 'complements'}]->(:User) RETURN s.query AS id LIMIT 1"
    (tmp_path / "queries.csv").write_text(f"item_id,kind\n{(item := small.cypher(query).id[0])},complements\n")
    small.ask(tmp_path / "queries.csv", tmp_path / "asked.csv")
    reasons = small.answers().because
    assert reasons.str.contains("customer who").any() and not reasons.str.contains(r"U\d{4}").any()
    for paths in (
        map(json.loads, small.answers().path),
        map(json.loads, pd.read_csv(tmp_path / "asked.csv").path),
        (path["path"] for answer in command(small, "complements", item, "--json") for path in answer["paths"]),
    ):
        assert {step["id"] for path in paths for step in path[1:] if step["label"] == "User"} == {""}
