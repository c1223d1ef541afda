"""Bloom's search phrases and scene actions: saved queries that give paths, with other ways to choose their nodes."""

from collections.abc import Callable
from typing import NamedTuple

from kinpath.core.schema import ITEM, USER
from kinpath.cypher.constraints import TITLE_INDEX
from kinpath.cypher.favourites import PARAMETER, statement

PHRASES = {
    "substitutes for $title": "substitutes-drawn",
    "complements for $title": "complements-drawn",
    "recommendations for $user": "recommendations-drawn",
    "why $a and $b": "why-drawn",
    "facts about $title": "facts-drawn",
    "shared by $a and $b": "shared-drawn",
    "bought together with $title": "bought-together",
    "what follows $title": "what-follows",
    "re-orders of $user": "re-orders",
}
ACTIONS = {
    "Show substitutes, and why": "substitutes-drawn",
    "Show complements, and why": "complements-drawn",
    "Show recommendations, and why": "recommendations-drawn",
    "Why these two": "why-drawn",
    "Show facts": "facts-drawn",
}
DRAWN = 10


class Drawing(NamedTuple):
    text: str
    cypher: str
    label: str
    """Of the nodes that it starts from."""


def search_phrases() -> list[Drawing]:
    """Each parameter is a title or an id."""
    return [_drawing(text, name, _named, PARAMETER.findall(text)) for text, name in PHRASES.items()]


def scene_actions() -> list[Drawing]:
    """Bloom gives the selection as $nodes."""
    return [_drawing(text, name, _selected, ["nodes"] * 2) for text, name in ACTIONS.items()]


def drawing_of(name: str) -> str:
    """A saved query that returns its paths, in place of a table if it has one."""
    return statement(name).rpartition("\nRETURN ")[0].replace("toInteger($limit)", str(DRAWN)) + "\nRETURN path"


def _named(label: str, given: str) -> str:
    by_id = f"MATCH (n:{label} {{id: ${given}}}) RETURN n.id AS id"
    if label == USER:
        return by_id
    return rf"""{by_id} UNION
  CALL db.index.fulltext.queryNodes('{TITLE_INDEX}', '"' + replace(replace(${given}, '\\', '\\\\'), '"', '\\"') + '"')
  YIELD node WHERE node.title = ${given} RETURN node.id AS id"""


def _selected(label: str, given: str) -> str:
    return f"MATCH (n:{label}) WHERE elementId(n) IN ${given} RETURN n.id"


def _drawing(text: str, name: str, find: Callable[[str, str], str], parameters: list[str]) -> Drawing:
    body = drawing_of(name)
    variables = list(dict.fromkeys(PARAMETER.findall(body)))
    label = USER if "user" in variables else ITEM
    choices = [
        f"UNWIND COLLECT {{ {find(label, given)} }} AS {variable}"
        for variable, given in zip(variables, parameters, strict=False)
    ]
    call = f"CALL ({', '.join(variables)}) {{", PARAMETER.sub(r"\1", body), "}"
    return Drawing(text, "\n".join([*choices, *call, "RETURN path"]), label)
