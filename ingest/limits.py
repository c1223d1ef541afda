"""Bounds on input, far above real files. Past one of them, a file is refused before it can exhaust the machine."""

LINE_LENGTH = 16_000_000
"""Characters in a line or row."""
LITERAL_LENGTH = 1_000_000
"""Characters in a line that needs Python's own parser, which takes hundreds of bytes for each."""
NESTING = 50
"""Lists and objects inside each other."""
ID_LENGTH = 1_000
"""Characters in an id or an attribute's value. Neo4j indexes keys of up to 8,164 bytes."""
NAME_LENGTH = 200
"""Characters in the name of a column or relation."""
QUANTITY = 1_000_000_000
"""On one line, bought or returned."""
COLUMNS = 1_000
RELATIONS = 500
HEADER_ROWS = 50
"""The header is looked for in this many rows."""
EXPANSION = 200
"""How many times its own size a compressed file may unpack to, once that is more than FREE_EXPANSION bytes."""
FREE_EXPANSION = 64 << 20
UNPACKED_SIZE = 500 << 30

BLOCK_ROWS = 100_000
BLOCK_LENGTH = 16_000_000
"""A reader hands its rows on when it holds BLOCK_ROWS of them, or this many characters."""
