import re
from itertools import pairwise
from zipfile import ZipFile

import pandas as pd
import pytest

from kinpath import sample
from kinpath.core.schema import ANSWER_TYPES
from kinpath.cypher.favourites import PARAMETER, literal, saved_queries

OVERVIEWS = {"rival-brands", "paired-categories", "no-substitute"}


def operators(plan):
    return [plan["operatorType"], *(name for child in plan.get("children", ()) for name in operators(child))]


@pytest.fixture
def saved(shop, example):
    return lambda name, **values: shop.space.database.read(saved_queries()[name], **example | values)


@pytest.mark.parametrize("name", saved_queries())
def test_each_runs_and_look_ups_use_an_index(shop, example, name):
    with shop.space.database.session() as session:
        result = session.run(f"PROFILE {saved_queries()[name]}", example)
        rows, used = list(result), " ".join(operators(result.consume().profile))
    assert rows or name == "no-substitute"
    assert (set(PARAMETER.findall(saved_queries()[name])) == {"limit"}) == (name in OVERVIEWS)
    if name not in OVERVIEWS:
        assert "Scan" not in used
        assert ("ProcedureCall" if name == "search" else "IndexSeek") in used


def facts_of(paths):
    """(head, type, tail) of each step's fact."""
    steps = (pair for path in paths for pair in pairwise(path.steps))
    return {(b.id, b.via.upper(), a.id) if b.reversed else (a.id, b.via.upper(), b.id) for a, b in steps}


def arrows(rows):
    drawn = (r for row in rows for r in row["path"].relationships if r.type not in ANSWER_TYPES.values())
    return {(r.start_node["id"], r.type, r.end_node["id"]) for r in drawn}


def test_tables_and_drawings_agree_with_the_api(shop, example, saved):
    backwards = (
        "MATCH ()-[s:EXPLAINS {kind: 'substitutes', reversed: true}]->() WHERE 1 IN s.ranks RETURN min(s.query) AS id"
    )
    item = shop.cypher(backwards).id[0]
    for kind, answers in {
        "substitutes": shop.substitutes(item),
        "complements": shop.complements(item),
        "recommendations": shop.recommend(example["user"]),
    }.items():
        assert [(row["id"], row["stale"]) for row in saved(kind, item=item)] == [(id, False) for id in answers["item"]]
        assert arrows(saved(f"{kind}-drawn", item=item)) == facts_of(answers["path"][:3])


def test_why_draws_one_answers_path_and_no_other(shop, example, saved):
    answers = shop.substitutes(example["item"])
    answer = answers[~answers["item"].isin(shop.complements(example["item"])["item"])].iloc[-1]
    assert arrows(saved("why-drawn", other=answer["item"])) == facts_of([answer["path"]])


def test_the_queries_on_orders_give_what_the_orders_hold(example, saved):
    lines = sample.shop()["interactions"]
    holding = set(lines.order_id[lines.item_id == example["item"]].dropna())
    shared = lines[lines.order_id.isin(holding)].groupby("item_id").order_id.nunique()
    assert all(1 < row["orders"] <= shared[row["id"]] <= len(holding) for row in saved("bought-together"))
    bought = lines[lines.user_id == example["user"]].groupby("item_id").timestamp
    for row in saved("re-orders"):
        times = pd.to_datetime(bought.get_group(row["id"]).drop_duplicates(), unit="s")
        assert (row["times"], row["last"]) == (len(times), str(times.max().date()))
        assert row["days_apart"] == pytest.approx(times.sort_values().diff().mean() / pd.Timedelta(days=1), abs=0.1)


def test_an_empty_table_says_why(database):
    database.write(
        """CREATE (a:Item {id: 'a'}), (b:Item {id: 'b', price: 1}), (c:Item {id: 'c', price: 2}),
        (b)-[:ALSO_BOUGHT]->(c), (a)-[:COMPLEMENT]->(b), (a)-[:COMPLEMENT]->(c), (a)-[:SUBSTITUTE]->(b)"""
    )
    notes = {
        (name, item): [row["note"] for row in database.read(saved_queries()[name], item=item, limit=5)]
        for name in ("cheaper", "bundles")
        for item in "ab"
    }
    assert notes == {
        ("cheaper", "a"): ["This item has no price. Load a list of items with a price column."],
        ("cheaper", "b"): ["None of its stored substitutes has a lower price."],
        ("bundles", "a"): ["One of these items has no price."],
        ("bundles", "b"): ["No two of its stored complements go with each other."],
    }


def test_no_query_offers_what_is_banned_or_unavailable(database):
    database.write(
        """CREATE (a:Item {id: 'query', price: 9}), (u:User {id: 'user'}), (partner:Item {id: 'partner'}),
        (b:Item {id: 'offer', price: 1}), (b)-[:ALSO_BOUGHT]->(partner), (a)-[:COMPLEMENT {rank: 2}]->(partner),
        (a)-[:SUBSTITUTE {rank: 1}]->(b), (a)-[:COMPLEMENT {rank: 1}]->(b), (u)-[:RECOMMENDED {rank: 1}]->(b),
        (a)-[:BOUGHT_TOGETHER {orders: 2}]->(b), (a)-[:FOLLOWED_BY {users: 2}]->(b)"""
    )
    names = [name for kind in ANSWER_TYPES for name in (kind, f"{kind}-drawn")]
    names += ["why-drawn", "bundles", "cheaper", "bought-together", "what-follows"]

    def is_offered(name):
        rows = database.read(saved_queries()[name], item="query", other="offer", user="user", limit=5)
        ends = [row["path"].end_node["id"] for row in rows if "path" in row]
        return "offer" in ends or any("offer" in row.get("ids", [row.get("id")]) for row in rows)

    for causes, expected in [({}, names), ({"banned": True}, []), ({"banned": None, "available": False}, [])]:
        database.write("MATCH (b:Item {id: 'offer'}) SET b += $causes", causes=causes)
        assert list(filter(is_offered, names)) == expected


def test_lucene_operators_in_a_search_are_text(saved, example):
    assert saved("search", words=f'{example["words"]}  (")\\ ^')[0]["title"] == example["words"]
    assert not saved("search", words="zzz OR title:*")


@pytest.mark.parametrize("text", ["it's", "a\\", "\\u0027 x", "a&b#c;d+e%26", '"`\n', "电影 😀", "$item"])
def test_a_literal_reads_back_as_its_text(shop, text):
    assert shop.space.database.read(f"RETURN {literal(text)} AS text") == [{"text": text}]
    assert not set(literal(text)) & set("&#;+%")


def test_the_favourites_hold_every_query_and_name_no_customer(shop, tmp_path):
    with ZipFile(shop.browser(files=tmp_path).favourites) as archive:
        parameters, *queries = (archive.read(name).decode() for name in archive.namelist())
    assert [re.sub(r"^// \d\d", "//", text) for text in queries] == list(saved_queries().values())
    assert all(f" AS {name}" in parameters for name in PARAMETER.findall("".join(queries)))
    assert not re.search(r"U\d{4}", parameters)
