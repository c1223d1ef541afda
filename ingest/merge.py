"""From staged rows to the graph that the files describe: the tables `nodes` and `facts`."""

from kinpath.errors import InputError
from kinpath.ingest.options import Options
from kinpath.ingest.report import Report
from kinpath.ingest.staging import Staging
from kinpath.ingest.words import KEY_WORDS
from kinpath.schema import BOUGHT_TOGETHER, ITEM, USER, WORD, Relation

LARGEST_ORDER = 50
"""Pairs grow with the square of an order's size, and a wholesale order says little about what goes together."""

# Rows with the same time are one event, seen twice.
_INTERACTIONS = """
CREATE TABLE interactions AS
SELECT head, tail, max(timestamp) AS timestamp, sum(if(timestamp IS NULL, times, 1))::BIGINT AS count,
    arg_max(rating, coalesce(timestamp, -1e12::BIGINT)) AS rating
FROM (
    SELECT head, tail, timestamp, count(*) AS times, arg_max(rating, seq) AS rating FROM interaction_rows GROUP BY ALL)
GROUP BY head, tail
"""

# Each field comes from the last row that gives it. Joining on row numbers keeps texts out of the aggregate,
# whose state cannot be spilled to disk.
_ITEM_NODES = f"""
CREATE TABLE nodes AS
WITH ranked AS NOT MATERIALIZED (SELECT *, seq - if(in_passing, 1::BIGINT << 60, 0) AS rank FROM item_rows),
latest AS (
    SELECT item, arg_max(seq, rank) FILTER (title <> '') AS titled, arg_max(price, rank) AS price,
        arg_max(seq, rank) FILTER (description <> '') AS described
    FROM ranked GROUP BY item)
SELECT '{ITEM}' AS label, items.item AS id, coalesce(t.title, '') AS title, d.description, latest.price
FROM items LEFT JOIN latest USING (item)
LEFT JOIN item_rows t ON t.seq = titled LEFT JOIN item_rows d ON d.seq = described
"""


def merge(staging: Staging, interaction: str, options: Options, replace: bool, report: Report) -> None:
    """Unless the files replace the graph, their links may also join items that only the graph has."""
    staging.run(
        f"CREATE TABLE earlier AS SELECT id AS item FROM stored_nodes WHERE label = '{ITEM}' AND ?", not replace
    )
    _interactions(staging, options, report)
    _items(staging, options, report)
    staging.run("CREATE TABLE facts AS FROM stored_facts LIMIT 0")
    if staging.count("INSERT INTO facts BY NAME SELECT ? AS type, * FROM interactions", interaction):
        staging.declare(Relation(interaction, USER, ITEM))
    _attributes_and_links(staging, report)
    for side in ("head", "tail"):
        staging.run(f"""
            INSERT INTO nodes BY NAME SELECT DISTINCT {side}_label AS label, {side} AS id
            FROM facts JOIN relations USING (type) WHERE {side}_label <> '{ITEM}'""")
    report.nodes = dict(staging.run(f"SELECT label, count(*) FROM nodes GROUP BY 1 ORDER BY label <> '{ITEM}', 1"))
    report.facts = dict(staging.run("SELECT type, count(*) FROM facts GROUP BY 1 ORDER BY 1"))
    if not report.nodes and not report.facts:
        why = "".join(f" Skipped: {count:,} {what}." for what, count in report.skipped.items())
        raise InputError(f"Nothing to load from {', '.join(report.files) or 'no files'}.{why}")


def _interactions(staging: Staging, options: Options, report: Report) -> None:
    pairs = staging.count(_INTERACTIONS)
    report.merge("repeated interactions", staging.count("SELECT count(*) FROM interaction_rows") - pairs)
    bounds = [("head", options.min_per_user), ("tail", options.min_per_item)]
    too_few = "DELETE FROM interactions WHERE {0} IN (SELECT {0} FROM interactions GROUP BY 1 HAVING count(*) < ?)"
    # Dropping an item can take a user below the minimum, and the other way round.
    while dropped := sum(staging.count(too_few.format(side), least) for side, least in bounds if least > 1):
        report.skip("interactions of users or items below the minimum", dropped)


def _items(staging: Staging, options: Options, report: Report) -> None:
    listed = "SELECT item FROM item_rows WHERE NOT in_passing"
    distinct = staging.count(f"SELECT count(*) FROM (SELECT DISTINCT item FROM ({listed}))")
    report.merge("further rows about the same item", staging.count(f"SELECT count(*) FROM ({listed})") - distinct)
    staging.run("""
        CREATE TABLE items AS
        SELECT item FROM item_rows UNION SELECT item FROM order_rows UNION SELECT tail FROM interactions""")
    if options.min_per_item:
        dropped = staging.count("DELETE FROM items WHERE item IN (FROM items EXCEPT SELECT tail FROM interactions)")
        report.skip(f"items that fewer than {options.min_per_item} users chose", dropped)
    staging.run(_ITEM_NODES)
    staging.run("CREATE TABLE known AS FROM items UNION FROM earlier")
    bare = staging.count(f"""
        SELECT count(*) FROM (FROM items EXCEPT ({listed}) EXCEPT SELECT id FROM nodes WHERE title <> ''
        EXCEPT FROM earlier)""")
    if bare:
        report.note(f"{bare:,} items are in no list of items, so they have an id and no title.")


def _attributes_and_links(staging: Staging, report: Report) -> None:
    rows = "SELECT type, head, tail FROM fact_rows JOIN relations USING (type) WHERE tail_label {} head_label"
    values = f"FROM ({rows.format('<>')}) SEMI JOIN items ON head = item"
    kept = staging.count(f"INSERT INTO facts BY NAME SELECT DISTINCT * {values}")
    report.merge("repeated attribute values", staging.count(f"SELECT count(*) {values}") - kept)
    if staging.count(f"INSERT INTO facts BY NAME SELECT ? AS type, * FROM ({KEY_WORDS})", WORD.type):
        staging.declare(WORD)

    links = f"FROM ({rows.format('=')}) l"
    between_known = f"{links} SEMI JOIN known a ON head = a.item SEMI JOIN known b ON tail = b.item"
    unknown = dict(staging.run(f"SELECT type, count(*) {links} GROUP BY 1 ORDER BY 1"))
    tallies = f"SELECT type, count(*), count(*) FILTER (head = tail) {between_known} GROUP BY 1 ORDER BY 1"
    usable = 0
    for type_, inside, loops in staging.run(tallies):
        unknown[type_] -= inside
        usable += inside - loops
        report.skip(f"{type_} links from an item to itself", loops)
    for type_, count in unknown.items():
        report.skip(f"{type_} links with an unknown item", count)
    kept = staging.count(f"INSERT INTO facts BY NAME SELECT DISTINCT * {between_known} WHERE head <> tail")
    report.merge("repeated links", usable - kept)
    _bought_together(staging, report)


def _bought_together(staging: Staging, report: Report) -> None:
    staging.run("CREATE TABLE baskets AS SELECT DISTINCT basket, item FROM order_rows SEMI JOIN items USING (item)")
    large = f"SELECT basket FROM baskets GROUP BY 1 HAVING count(*) > {LARGEST_ORDER}"
    report.skip(
        f"orders of over {LARGEST_ORDER} different items, as a source of bought-together links",
        staging.count(f"SELECT count(*) FROM ({large})"),
    )
    staging.run(f"DELETE FROM baskets WHERE basket IN ({large})")
    pairs = """
        INSERT INTO facts BY NAME
        SELECT $1 AS type, a.item AS head, b.item AS tail FROM baskets a JOIN baskets b USING (basket)
        WHERE a.item <> b.item EXCEPT SELECT type, head, tail FROM facts WHERE type = $1"""
    if staging.count(pairs, BOUGHT_TOGETHER.type):
        staging.declare(BOUGHT_TOGETHER)
