"""The names in the graph: labels, relations and kinds of answer."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

ITEM, USER = "Item", "User"

Kind = Literal["substitutes", "complements", "recommendations"]
KINDS: tuple[Kind, ...] = get_args(Kind)
ANSWER_TYPES: dict[Kind, str] = {
    "substitutes": "SUBSTITUTE",
    "complements": "COMPLEMENT",
    "recommendations": "RECOMMENDED",
}


class Relation(NamedTuple):
    """A relationship type with the labels at its two ends. No two relations of a graph share a type."""

    type: str
    head: str
    tail: str

    @property
    def is_derived(self) -> bool:
        return self in DERIVED

    @property
    def is_link(self) -> bool:
        return self.head == self.tail == ITEM and not self.is_derived

    @property
    def is_interaction(self) -> bool:
        return self.head == USER

    @property
    def is_attribute(self) -> bool:
        return self.head == ITEM and self.tail != ITEM


ALSO_VIEWED = Relation("ALSO_VIEWED", ITEM, ITEM)
ALSO_BOUGHT = Relation("ALSO_BOUGHT", ITEM, ITEM)
BOUGHT_TOGETHER = Relation("BOUGHT_TOGETHER", ITEM, ITEM)
SIMILAR_TEXT = Relation("SIMILAR_TEXT", ITEM, ITEM)
CO_CHOSEN = Relation("CO_CHOSEN", ITEM, ITEM)
DERIVED = (SIMILAR_TEXT, CO_CHOSEN)
RESERVED_TYPES = frozenset({"EXPLAINS", *ANSWER_TYPES.values(), *(relation.type for relation in DERIVED)})


def query_label(kind: Kind) -> str:
    return USER if kind == "recommendations" else ITEM


def stated_by(kind: Kind, relations: Sequence[Relation]) -> Relation | None:
    """The relation whose facts are known answers of this kind, and so the one to learn from."""
    if kind == "recommendations":
        return next((relation for relation in relations if relation.is_interaction), None)
    wanted = [ALSO_VIEWED] if kind == "substitutes" else [ALSO_BOUGHT, BOUGHT_TOGETHER]
    return next((relation for relation in wanted if relation in relations), None)
