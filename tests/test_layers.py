"""Imports run one way, and Cypher lives in one place."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    ["cli", "__main__"],
    ["api", "__init__"],
    ["evaluation", "report"],
    ["reasoning", "ingest", "server"],
    ["embeddings", "cypher"],
]
"""A part may import its own modules, those of later layers, and the shared modules at the top of the package."""
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
FOLDERS = ("kinpath", "cypher", "embeddings", "ingest", "reasoning")
SOURCES = {
    file: file.relative_to(ROOT).with_suffix("").parts[folder == "kinpath"]
    for folder in FOLDERS
    for file in (ROOT / folder).rglob("*.py")
}


def imported_parts(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom | ast.Import):
            for alias in node.names:
                root, *rest = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                yield from rest[:1] if root == "kinpath" else ()


def test_imports_run_one_way():
    shared = len(LAYERS)
    upward = [
        f"{file.relative_to(ROOT)} imports {other}"
        for file, part in SOURCES.items()
        for other in imported_parts(file)
        if other in DEPTH and other != part and DEPTH[other] < DEPTH.get(part, shared)
    ]
    assert len(SOURCES) > 50
    assert not upward


def test_only_the_cypher_folder_holds_cypher():
    statement = re.compile(r"\b(MATCH|MERGE|UNWIND|CREATE) [($]")
    holders = {part for file, part in SOURCES.items() if part != "cli" and statement.search(file.read_text())}
    assert holders == {"cypher"}
