"""One type may serve several relations: orders, derived facts, a shop's links and triples. This tells them apart."""

from collections.abc import Iterable

from kinpath.core.schema import CO_ORDERED, FOLLOWED_BY, Relation
from kinpath.cypher.database import quoted
from kinpath.cypher.orders import CONTAINS, PLACED, RETURNED

EVENT_TYPES = frozenset({PLACED.type, CONTAINS.type, RETURNED.type})
ALWAYS = "true"
"""The condition where there is nothing to tell apart."""


def belongs_to(relation: Relation) -> str:
    """Whether relationship `r`, which has the relation's type, is one of its facts."""
    if relation.type in (CO_ORDERED.type, FOLLOWED_BY.type):
        return f"r.weight IS {'NOT ' * relation.is_derived}NULL"
    return "startNode(r):Item" if relation.is_link and relation.type in EVENT_TYPES else ALWAYS


def ends_at(relation: Relation, stated: Iterable[Relation], back: int = 0) -> str:
    """Whether node `m`, which the relation's type leads to, has the label that the relation leads to."""
    has_twin = any(other.type == relation.type and other.ends != relation.ends for other in stated)
    is_needed = has_twin or relation.type in EVENT_TYPES
    return f"m:{quoted(relation.head if back else relation.tail)}" if is_needed else ALWAYS
