from zipfile import ZipFile

import pytest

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


def test_tables_and_drawings_agree_with_the_api(shop, example, saved):
    answers = shop.complements(example["item"])
    assert [row["id"] for row in saved("complements")] == list(answers["item"])
    drawn = [row["path"].relationships[0] for row in saved("complements-drawn")]
    steps = {(r.start_node["id"], r["via"], r.end_node["id"]) for r in drawn if r.type == "EXPLAINS"}
    assert steps == {(a.id, b.via, b.id) for p in answers["path"] for a, b in zip(p.steps, p.steps[1:], strict=False)}


def test_why_draws_one_answers_path_and_no_other(shop, example, saved):
    answers = shop.substitutes(example["item"])
    answer = answers[~answers["item"].isin(shop.complements(example["item"])["item"])].iloc[-1]
    drawn = [row["path"].relationships[0] for row in saved("why-drawn", other=answer["item"])]
    steps = sorted((r["hop"], r.end_node["id"]) for r in drawn if r.type == "EXPLAINS")
    assert [id for _, id in steps] == [step.id for step in answer["path"].steps[1:]]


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
    assert queries == list(saved_queries().values())
    assert all(f"{name}: " in parameters for name in PARAMETER.findall("".join(queries)))
    assert "user: ''" in parameters
