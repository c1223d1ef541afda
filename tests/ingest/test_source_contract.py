"""What every loader owes.

Where a source has user ids, its sample has the items 1 and 2, and a user who is also called 1 and chose 1, 2 and 3.
"""

import contextlib
import gzip
import random

import pytest

from kinpath.core.errors import InputError
from kinpath.cypher.state import read_state
from kinpath.ingest import detect_source, ingest
from kinpath.ingest.sources import LOADERS

SAMPLES = {
    "tables": {
        "items.csv": "item_id,title,brand\n1,活着的故事,NA\n2,Plain soap,NA\n",
        "interactions.csv": "user_id,item_id\n1,1\n1,2\n1,3\n1,1\n,2\n",
    },
    "amazon": {
        "meta.json": "{'asin': '1', 'title': '活着的故事', 'brand': 'NA'}\n"
        "{'asin': '2', 'title': 'Plain soap', 'brand': 'NA'}\n",
        "reviews.json": "".join(f'{{"reviewerID": "1", "asin": "{item}"}}\n' for item in "1231")
        + '{"reviewerID": "", "asin": "2"}\n',
    },
    "douban": {
        "books.csv": "book_id,书名,作者\n1,活着的故事,NA\n2,Plain soap,NA\n",
        "ratings.csv": "user_id,book_id,rating\n1,1,5\n1,2,4\n1,3,1\n1,1,5\n,2,3\n",
    },
    "kkbox": {
        "songs.csv": "song_id,name,artist_name\n1,活着的故事,NA\n2,Plain soap,NA\n",
        "train.csv": "msno,song_id,target\n1,1,1\n1,2,0\n1,3,0\n1,1,1\n,2,1\n",
    },
    "recbole": {
        "x.item": "item_id:token\ttitle:token_seq\tbrand:token\n1\t活着的故事\tNA\n2\tPlain soap\tNA\n",
        "x.inter": "user_id:token\titem_id:token\n1\t1\n1\t2\n1\t3\n1\t1\n\t2\n",
    },
    "movielens": {
        "movies.csv": "movieId,title,genres\n1,活着的故事,NA\n2,Plain soap,NA\n",
        "ratings.csv": "userId,movieId,rating\n1,1,5\n1,2,4\n1,3,1\n1,1,5\n,2,3\n",
    },
    "triples": {
        "kg.txt": "1\tmade_by\tNA\nPlain folk\town\tNA\n2\tmade_by\tNA\n",
        "items.csv": "item_id,title\n1,活着的故事\n2,Plain soap\n",
        "interactions.csv": "user_id,item_id\n1,1\n1,2\n1,3\n1,1\n,2\n",
    },
    "shopify": {
        "products.csv": "Handle,Title,Vendor,Variant SKU\n1,活着的故事,NA,A\n2,Plain soap,NA,B\n",
        "orders.csv": "Name,Email,Lineitem name,Lineitem sku\n#1,a@example.org,Story,A\n#1,,Soap,B\n",
    },
    "baskets": {"baskets.csv": '活着的故事,milk\nmilk,"Plain soap"\nmilk\n'},
}
NAMES = {
    "tables": ("Product", "INTERACTED"),
    "amazon": ("Product", "PURCHASED"),
    "douban": ("Book", "RATED"),
    "kkbox": ("Song", "PLAYED"),
    "recbole": ("Product", "INTERACTED"),
    "movielens": ("Movie", "RATED"),
    "triples": ("Product", "INTERACTED"),
}
every_source = pytest.mark.parametrize("source", LOADERS)


@pytest.mark.parametrize("source", NAMES)
def test_gives_the_graph_of_the_contract(source, folder, load, database, stored):
    files, (label, interaction) = folder(SAMPLES[source]), NAMES[source]
    report = load(files, source)
    items = database.read(f"MATCH (i:Item:{label} {{kinpath: true}}) RETURN i.id, i.title ORDER BY i.id")
    assert [tuple(item.values()) for item in items] == [("1", "活着的故事"), ("2", "Plain soap"), ("3", "")]
    chosen = database.read(f"MATCH (:User&!Item {{id: '1'}})-[r:{interaction}]->(i) RETURN i.id, r.count ORDER BY i.id")
    assert [tuple(row.values()) for row in chosen] == [("1", 2), ("2", None), ("3", None)]
    assert database.read("MATCH (:Item)-->(v {id: 'NA', name: 'NA'}) RETURN count(DISTINCT v) AS n") == [{"n": 1}]
    assert report.merged == {"repeated interactions": 1}
    assert list(report.skipped.values()) == [1]
    assert any("no product links" in note for note in report.notes)
    for words, item in [("故事", "1"), ("SOAP", "2")]:
        query = "CALL db.index.fulltext.queryNodes('kinpath_titles', $words) YIELD node RETURN node.id AS id"
        assert database.read(query, words=words) == [{"id": item}]

    state, graph = read_state(database), stored()
    assert (state.item_label, state.unfinished) == (label, "")
    assert {relation.type for relation in state.relations} == {fact[0] for fact in graph[1]}
    constraints = database.read("SHOW CONSTRAINTS YIELD name, labelsOrTypes WHERE name STARTS WITH 'kinpath_'")
    assert {row["labelsOrTypes"][0] for row in constraints} >= {*state.labels, "Kinpath"}
    assert not load(files, source).changed
    assert (read_state(database), stored()) == (state, graph)


@every_source
def test_is_recognised(source, folder):
    assert detect_source([folder(SAMPLES[source])]) == source


@every_source
def test_reads_files_as_windows_saves_them(source, folder, merged):
    saved = {
        f"{name.upper()}.GZ": gzip.compress(text.replace("\n", "\r\n\r\n").encode("utf-16"))
        for name, text in SAMPLES[source].items()
    }
    clean, other = merged(source, folder(SAMPLES[source])), merged(source, folder(saved))
    assert (other.items, other.facts) == (clean.items, clean.facts)


@every_source
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: b"", "is empty"),
        (lambda text: gzip.compress(text.encode())[:-12], "cut off"),
        (lambda text: text[: text.rindex("Plain") + 3], r"line [23]: .*cut off"),
        (lambda text: bytes(range(256)) * 9, "not (a )?text"),
    ],
)
def test_refuses_a_bad_file_by_name(source, damage, cause, folder, tmp_path):
    name, text = next(iter(SAMPLES[source].items()))
    with pytest.raises(InputError, match=f"{name}.*({cause})"):
        ingest(None, source, [folder({name: damage(text)}) / name], scratch=tmp_path, dry_run=True)


@pytest.mark.parametrize("source", [source for source in LOADERS if source != "baskets"])
def test_refuses_a_letter(source, folder, tmp_path):
    """Any text can be baskets."""
    name = next(iter(SAMPLES[source]))
    with pytest.raises(InputError, match=f"{name}.*(no column|of another kind)"):
        ingest(None, source, [folder({name: "Dear Sir,\nthis is a letter.\n"}) / name], scratch=tmp_path, dry_run=True)


@every_source
def test_refuses_a_missing_file(source, tmp_path):
    with pytest.raises(InputError, match="nowhere does not exist"):
        ingest(None, source, [tmp_path / "nowhere"], scratch=tmp_path, dry_run=True)


SPLINTERS = [*"\"',;|\t\r\n\\{}[]:/()-.=\0", "", "1e999", "nan", "-1", "9" * 30, "\\ud800", "\ufeff", "０", "null"]


@every_source
@pytest.mark.parametrize("rounds", [8, pytest.param(500, marks=pytest.mark.stress)])
def test_garbled_files_load_or_are_refused(source, rounds, folder, merged):
    rng, loaded = random.Random(f"{source} {rounds}"), 0
    for _ in range(rounds):
        files = dict(SAMPLES[source])
        for name in rng.choices(list(files), k=rng.choice([1, 1, 1, 3])):
            text, at = files[name], rng.randrange(len(files[name]))
            added = rng.choice([rng.choice(SPLINTERS), text[rng.randrange(len(text)) :][: rng.randrange(20)]])
            files[name] = text[:at] + added + text[at + rng.choice([0, 0, 1, 5]) :]
        with contextlib.suppress(InputError):
            graph = merged(source, folder(files))
            of_items = [ends for type_, *ends in graph.facts if type_ != "placed" and source != "triples"]
            assert all(graph.items.keys() & ends for ends in of_items), files
            loaded += 1
    assert loaded
