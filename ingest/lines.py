"""Lines: the rows of sales, ratings and plays, which the graph keeps so that all else can be derived from them.

An order's lines of one item are kept on its CONTAINS. Lines without an order are kept on the relationship from the user
to the item. They are a JSON list in `lines`, unless there is just one and the other properties say all of it.
"""

import json

UNITS = 1_000_000
"""Quantities are added up in millionths, which gives the same sum in any order."""

FIELDS = {
    "timestamp": "BIGINT",
    "quantity": "DOUBLE",
    "rating": "DOUBLE",
    "title": "TEXT",
    "description": "TEXT",
    "price": "DOUBLE",
    "words": "TEXT",
    "repeats": "BIGINT",
}
"""What a line says besides its user, item and order. With `repeats`, they had met at least so often by then."""
ITEM_FIELDS = ("title", "description", "price")

IS_BARE = "coalesce(title, description, words) IS NULL AND price IS NULL"
IS_SALE = "coalesce(quantity, 1) > 0 AND coalesce(price, 1) > 0"
"""Returns and stock notes have titles such as `damaged`, so only these lines describe an item."""

AS_JSON = f"json_merge_patch('{{}}', to_json(struct_pack({', '.join(FIELDS)})))::TEXT"
"""A line without its null fields."""
PACKED = "'[' || array_to_string(list_sort(list(line)), ',') || ']'"

# Stored lines come before every row of the files.
UNPACK = f"""
INSERT INTO line_rows BY NAME
WITH holders AS NOT MATERIALIZED (
    SELECT -1 AS seq, head, tail, NULL AS basket, timestamp, quantity, rating, nullif(count, 1) AS repeats, lines
    FROM stored_facts WHERE type IN ($1, 'returned')
    UNION ALL
    SELECT -1, p.head, c.tail, c.head, c.timestamp, c.quantity, NULL, NULL, c.lines
    FROM (FROM stored_facts WHERE type = 'contains') c
    LEFT JOIN (FROM stored_facts WHERE type = 'placed') p ON p.tail = c.head)
SELECT * EXCLUDE lines FROM holders WHERE lines IS NULL
UNION ALL BY NAME
SELECT seq, head, tail, basket, unnest(from_json(lines, '{json.dumps([FIELDS])}'), recursive := true)
FROM holders WHERE lines IS NOT NULL
"""
