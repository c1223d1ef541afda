"""Events, changes to items, new generations and an absent Neo4j, on a small shop with two workers."""

import os
import signal
import threading
from contextlib import contextmanager

import pandas as pd
import pytest

import kinpath
from kinpath import sample
from kinpath.cypher.inbox import read_tally
from kinpath.cypher.lock import sole_writer
from kinpath.stages.inbox import take_in

ITEM, NOON = "P0001", 1_700_000_000


@pytest.fixture(scope="module")
def small(empty_catalogue):
    """The shared server comes back on the same ports after a kill, so other tests do not notice."""
    made = sample.shop(120, 12, seed=1, orders=False)
    tables = {
        "items": made["items"].assign(status="active"),
        "interactions": made["interactions"][["user_id", "item_id"]].head(90),
    }
    empty_catalogue.update(tables)
    return empty_catalogue


@pytest.fixture(scope="module")
def ask(small, serving):
    with serving(small.space.home, "--workers", "2") as client:
        yield client
        client.process.terminate()
        assert client.process.wait(120) == 0


@pytest.fixture
def everywhere(ask, eventually):
    """Wait until a condition holds on many new connections in a row, and so in each worker."""

    def holds(condition):
        ask.session.close()
        return condition()

    return lambda condition: eventually(lambda: all(holds(condition) for _ in range(12)))


@pytest.fixture
def loaded(small, eventually):
    """After its first loads the service rests, so only one test waits for it to load by itself."""

    def wait(by_itself=False):
        if not by_itself:
            take_in(small.space)
        eventually(lambda: (tally := read_tally(small.space.database)).last == tally.taken and not tally.refused)

    return wait


@contextmanager
def shoppers(ask):
    client, statuses, done = type(ask)(ask.process, ask.address, ask.keys), [], threading.Event()
    questions = [
        ("substitutes", {"item": ITEM}),
        ("complements", {"item": [ITEM, "P0002"]}),
        ("search", {"q": "camera"}),
    ]

    def shop():
        while not done.wait(0.1):
            for path, query in questions:
                try:
                    statuses.append((path, client(f"/v1/{path}", **query).status_code))
                except OSError as error:
                    statuses.append(error)

    thread = threading.Thread(target=shop)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    assert set(statuses) == {(path, 200) for path, _ in questions}


def test_no_path_names_another_customer(small, ask):
    item = small.cypher("MATCH ()-[s:EXPLAINS {kind: 'complements'}]->(:User) RETURN s.query AS id LIMIT 1").id[0]
    stored, walked = (ask.answers("complements", item=item, key="storefront", **more) for more in ({}, {"top": 11}))
    verdicts = [ask.answers("why", query=item, item=answer["item"], key="storefront")[1] for answer in stored]
    for answers in (stored, walked, [path for verdict in verdicts for path in verdict["paths"]]):
        assert {step["id"] for answer in answers for step in answer["path"] if step["label"] == "User"} == {""}


def test_events_show_at_once_while_another_command_writes_and_count_once(small, ask, everywhere, loaded):
    events = [{"user_id": "newcomer", "item_id": item, "order_id": 7, "timestamp": NOON} for item in (ITEM, "P0002")]
    assert ask.answers("recommendations", user="newcomer")[0]["basis"] == "popular"
    with sole_writer(small.space.database):
        for _ in range(2):
            assert ask("/v1/events", events).json() == {"accepted": 2}
        answers = ask.answers("recommendations", user="newcomer")
        assert len(answers) == 10
        assert {(answer["path"][0]["id"], answer["path"][1]["id"]) for answer in answers} <= {
            ("newcomer", ITEM),
            ("newcomer", "P0002"),
        }
        everywhere(lambda: ask.answers("recommendations", user="newcomer") == answers)
        assert small.cypher("MATCH (u:User {id: 'newcomer'}) RETURN u.id").empty
    loaded(by_itself=True)
    stored = (
        "MATCH (:User {id: 'newcomer'})-[:PLACED]->(o:Order {id: '7'})-[c:CONTAINS]->() RETURN o.timestamp, c.quantity"
    )
    assert small.cypher(stored).to_numpy().tolist() == [[NOON, 1]] * 2
    expected = small.recommend("newcomer").item.tolist()
    everywhere(lambda: ask.items("recommendations", user="newcomer") == expected)


def test_a_customer_is_not_offered_what_they_have_just_bought(small, ask, everywhere, loaded):
    first = ask.items("recommendations", user="U0001")[0]
    ask("/v1/events", [{"user_id": "U0001", "item_id": first}])
    assert first not in ask.items("recommendations", user="U0001")
    loaded()
    assert first in small.recommend("U0001").item.tolist()  # the stored list, until the next update
    expected = small.recommend("U0001", live=True).item.tolist()
    everywhere(lambda: ask.items("recommendations", user="U0001") == expected)


def test_changes_to_items_show_at_once_and_keep_their_order(small, ask, everywhere, loaded):
    first, second, third = ask.items("substitutes", item=ITEM)[:3]

    def change(item, **fields):
        assert ask("/v1/items", [{"item_id": item, **fields}], "PATCH").json() == {"accepted": 1}

    def is_as_changed():
        answers = ask.answers("substitutes", item=ITEM)
        cheap = ask.items("substitutes", item=ITEM, max_price=0.02)
        return (answers[0]["item"], answers[0]["title"], len(answers), cheap) == (third, "Renamed", 8, [third])

    with sole_writer(small.space.database):
        for fields in ({"stock": 0}, {"available": True}, {"stock": 0}):
            change(first, **fields)
        change(second, status="draft")
        change(second, stock=9)
        change(third, title="Renamed", price=0.01)
        assert is_as_changed()
        everywhere(is_as_changed)
        assert small.substitutes(ITEM).item[0] == third
    loaded()
    everywhere(is_as_changed)
    assert small.substitutes(ITEM).title[0] == "Renamed"
    change("brand new", title="Walnut Salad Spoon", brand=["Oaken"])
    for item in (first, second):
        change(item, available=True)
    assert ask.items("substitutes", item=ITEM)[:2] == [first, second]
    loaded()
    everywhere(lambda: ask("/v1/substitutes", item="brand new").ok)


def test_rules_loads_and_generations_are_picked_up_without_a_failed_request(small, ask, everywhere):
    with shoppers(ask):
        far = ask.items("substitutes", item=ITEM, top=30)[-1]
        small.pin(ITEM, far, kind="substitutes")
        everywhere(lambda: ask.answers("substitutes", item=ITEM)[0]["rule"] == "pinned")
        small.pin(ITEM, far, kind="substitutes", remove=True)
        small.update({"items": pd.DataFrame({"item_id": ["loaded"], "title": "Oak Salad Bowl"})}, train=True)
        small.infer(top=4)
        expected = small.status().generation, small.substitutes("loaded").item.tolist()

        def served():
            reply = ask("/v1/substitutes", item="loaded").json()
            return reply.get("generation"), [answer["item"] for answer in reply.get("answers", ())]

        everywhere(lambda: served() == expected)


def test_without_neo4j_questions_are_answered_and_no_accepted_event_is_lost(small, ask, everywhere, loaded, eventually):
    server, event = small.space.server, {"item_id": ITEM, "timestamp": "2024-03-01T10:00:00+01:00"}
    title = small.questions.item(ITEM).title
    with shoppers(ask):
        with pytest.raises(kinpath.ServerError), sole_writer(small.space.database):
            assert ask("/v1/events", [event | {"user_id": "before"}]).ok
            pid = server.pid
            server.layout.pid.unlink()  # as `db stop` does, or the service would start it again
            os.kill(pid, signal.SIGKILL)
            small.cypher("RETURN 1")
        assert ask("/v1/events", [event | {"user_id": "during"}]).status_code == 503
        everywhere(lambda: not ask("/healthz").json()["neo4j"])
        assert ITEM in ask.items("search", q=title.upper())
        server.start()
        eventually(lambda: ask("/v1/events", [event | {"user_id": "after"}]).ok)
        loaded()
    stored = "MATCH (u:User)-[:INTERACTED {timestamp: 1709283600}]->() RETURN u.id AS id ORDER BY id"
    assert small.cypher(stored).id.tolist() == ["after", "before"]


@pytest.mark.stress
def test_a_neo4j_that_dies_is_started_again(small, ask, eventually):
    server = small.space.server
    os.kill(pid := server.pid, signal.SIGKILL)
    eventually(lambda: server.pid not in (None, pid))
    eventually(lambda: ask("/v1/events", [{"user_id": "revived", "item_id": ITEM}]).ok)
