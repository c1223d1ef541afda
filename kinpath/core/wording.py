"""The words for each kind of fact, and the sentence for a path."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from kinpath.core.schema import CO_CHOSEN, CO_ORDERED, FOLLOWED_BY, ITEM, RENAMED, SIMILAR_TEXT, USER, Relation

LONGEST_TITLE = 48
VERBS = {"PURCHASED": "bought", "RATED": "liked", "PLAYED": "played"}
PRESENT = {"bought": "buy", "rated": "rate", "played": "play", "ordered": "order", "chose": "choose"}
PERIODS = {"year": 365.25, "month": 30.44, "week": 7, "day": 1}
NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
LINKS = {
    "ALSO_VIEWED": "people who viewed {a} also viewed {b}",
    "ALSO_BOUGHT": "people who bought {a} also bought {b}",
    "BOUGHT_TOGETHER": "{a} is bought together with {b}",
    "CROSS_SELL": "the shop suggests {b} with {a}",
    "UPSELL": "the shop suggests {b} in place of {a}",
    SIMILAR_TEXT.type: "{a} is described much like {b}",
}
ATTRIBUTES = {
    "PRODUCED_BY": "are both made by {value}",
    "BELONG_TO": "are both in {value}",
    "DESCRIBED_BY": "are both described as “{value}”",
    "ACTED_BY": "both feature {value}",
}
FACTS = {
    "PRODUCED_BY": "is made by {b}",
    "BELONG_TO": "is in {b}",
    "DESCRIBED_BY": "is described as “{b}”",
    "ACTED_BY": "features {b}",
}
_ACTIVE = re.compile(
    r"(acted|starred|appeared|played|performed|worked|lived|died|studied|acts|stars|lives|works|belongs)"
    r" (in|at|on|to|for)"
)
_PASSIVE = re.compile(r"(\w+ed|born|made|written|known|shot|set|sold|built|part|member) (by|in|at|on|of|to|for|from)")


def mention(title: str, id: str) -> str:
    """How a sentence names an item: by the start of its title, or else by its id."""
    if not title:
        return f"item {id}"
    if len(title) > LONGEST_TITLE:
        start = title[:LONGEST_TITLE]
        title = (start.rpartition(" ")[0] if " " in start[LONGEST_TITLE // 2 :] else start).rstrip(" ,;:-(&/") + "…"
    return f"“{title}”"


class Wording:
    """Sentences for the paths of one graph. They never name a customer."""

    def __init__(self, relations: Sequence[Relation], for_guest: bool = False) -> None:
        """A guest's items may be in a basket, or only looked at, so a sentence does not say that they were bought."""
        self.relations, self.for_guest = relations, for_guest
        interaction = next((relation.type for relation in relations if relation.is_interaction), "")
        self.verb = VERBS.get(interaction, "ordered" if CO_ORDERED in relations else "chose")
        self.clauses = [self._clause(relation, back) for relation in relations for back in (False, True)]
        self.shared = [_shared(relation) for relation in relations]
        self.arrives = [label for relation in relations for label in (relation.tail, relation.head)]

    def sentence(self, names: Sequence[str], slots: Sequence[int], counts: Sequence[Sequence[int]]) -> str:
        """names (hops + 1) as `mention` gives them; slots (hops), padded with -1; counts (hops, 2) from `support`."""
        return self.sentences(slots, [[name] for name in names], [([count], [total]) for count, total in counts])[0]

    def sentences(
        self, slots: Sequence[int], names: Sequence[Sequence[str]], counts: Sequence[Sequence[Sequence[int]]]
    ) -> list[str]:
        """For many paths along the same slots: names (hops + 1, paths) and counts (hops, 2, paths)."""
        clauses, hop, hops = [], 0, sum(slot >= 0 for slot in slots)
        while hop < hops:
            slot, words = slots[hop], dict[str, Iterable[object]](a=names[hop], b=names[hop + 1])
            if self._goes_out_and_back(slots[hop : hop + 2]):
                clause = self.clauses[slot] if self.arrives[slot] == USER else self.shared[slot // 2]
                words |= {"value": names[hop + 1], "b": names[hop + 2]}
                hop += 2
            else:
                clause, (count, total) = self.clauses[slot], counts[hop]
                words |= {"count": count, "total": total, "people": map(_people, count)}
                hop += 1
            clauses.append(map(_by_position(clause, *words).format, *words.values(), strict=True))
        whole = "{}." if len(clauses) == 1 else "{}, " * (len(clauses) - 1) + "and {}."
        texts = map(whole.format, *clauses, strict=True)
        starts_with_a_name = self.relations[slots[0] // 2].is_background
        return list(texts) if starts_with_a_name else [text[0].upper() + text[1:] for text in texts]

    def _goes_out_and_back(self, slots: Sequence[int]) -> bool:
        """Whether these two hops join two items by one customer, or by one value in one role."""
        out, back = [*slots, -1][:2]
        return back == out ^ 1 and (
            self.arrives[out] == USER or (self.relations[out // 2].is_attribute and not out % 2)
        )

    def habit(self, times: int, days_apart: float) -> str:
        """The sentence for an item that the user has had. `days_apart` is the usual gap, or NaN."""
        often = {1: "before", 2: "twice"}.get(times, f"{times:,} times")
        return f"You {self.verb} this {often}{_pace(days_apart) if times > 2 else ''}."

    def _clause(self, relation: Relation, back: bool) -> str:
        if relation.head == USER:
            own = "you chose {b}" if self.for_guest else f"you {self.verb} {{b}}"
            return f"a customer who {self.verb} {{a}} also {self.verb} {{b}}" if back else own
        verb = self.verb.replace("liked", "rated")  # format 1 counted bad ratings too
        if relation == CO_CHOSEN:
            clause = f"{{people}} who {verb} {{a}} also {verb} {{b}}"
        elif relation == FOLLOWED_BY:
            clause = f"{{people}} who {verb} {{a}} went on to {PRESENT[verb]} {{b}}"
        elif relation == CO_ORDERED:
            clause = "{a} was bought together with {b} in {count:,} of its {total:,} orders"
        elif relation.ends == (ITEM, ITEM):
            clause = LINKS.get(relation.type, f"{{a}} is linked to {{b}} as “{_words(relation)}”")
        else:
            clause = _stated(relation)
        return clause.replace("{a}", "\0").replace("{b}", "{a}").replace("\0", "{b}") if back else clause


@lru_cache(1024)
def _people(count: int) -> str:
    return f"{count:,} people" if count > 1 else "a customer"


def _by_position(clause: str, *fields: str) -> str:
    """The clause with numbers for the names of its fields. A doubled brace is no field."""
    return re.sub(r"\{\{|\{(\w+)", lambda found: f"{{{fields.index(found[1])}" if found[1] else "{{", clause)


def _words(relation: Relation) -> str:
    return relation.type.removesuffix(RENAMED).lower().replace("_", " ").replace("{", "{{").replace("}", "}}")


def _stated(relation: Relation) -> str:
    """One fact with an end that is no item. A relation's name is used as a verb only where it is sure to be one."""
    words = _words(relation)
    if words.startswith("has "):
        said = f"has the {words.removeprefix('has ')} {{b}}"
    elif words.startswith(("is ", "was ")) or _ACTIVE.fullmatch(words):
        said = f"{words} {{b}}"
    else:
        said = f"is {words} {{b}}" if _PASSIVE.fullmatch(words) else f"is linked to {{b}} as “{words}”"
    return "{a} " + FACTS.get(relation.type, said)


def _shared(relation: Relation) -> str:
    """Two items that have the same value."""
    words = _words(relation)
    if words.endswith(" by") or (_PASSIVE.fullmatch(words) and not _ACTIVE.fullmatch(words)):
        said = f"are both {words} {{value}}"
    elif words.startswith("has "):
        said = f"share the {words.removeprefix('has ')} {{value}}"
    else:
        said = f"are both linked to {{value}} as “{words}”"
    return "{a} and {b} " + ATTRIBUTES.get(relation.type, said)


def _pace(days: float) -> str:
    """In the longest period that says it to within a fifth."""
    for period, length in PERIODS.items() if days >= 0.8 else ():
        if (count := round(days / length)) and (abs(days - count * length) <= days / 5 or period == "day"):
            amount = f"{NUMBERS[count - 2] if count <= 12 else count} {period}s" if count > 1 else period
            return f", about every {amount}"
    return ""
