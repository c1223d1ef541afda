"""The words for each kind of fact, and the sentence for a path."""

from collections.abc import Sequence

from kinpath.schema import CO_CHOSEN, ITEM, SIMILAR_TEXT, USER, Relation

LONGEST_TITLE = 48
VERBS = {"PURCHASED": "bought", "RATED": "liked", "PLAYED": "played"}
LINKS = {
    "ALSO_VIEWED": "people who viewed {a} also viewed {b}",
    "ALSO_BOUGHT": "people who bought {a} also bought {b}",
    "BOUGHT_TOGETHER": "{a} is bought together with {b}",
    SIMILAR_TEXT.type: "{a} is described much like {b}",
}
ATTRIBUTES = {
    "PRODUCED_BY": "are both made by {value}",
    "BELONG_TO": "are both in {value}",
    "DESCRIBED_BY": "are both described as “{value}”",
    "ACTED_BY": "both feature {value}",
}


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

    def __init__(self, relations: Sequence[Relation]) -> None:
        self.relations = relations
        interaction = next((relation.type for relation in relations if relation.is_interaction), "")
        self.verb = VERBS.get(interaction, "chose")
        self.clauses = [self._clause(relation, back) for relation in relations for back in (False, True)]
        self.arrives = [label for relation in relations for label in (relation.tail, relation.head)]

    def sentence(self, names: Sequence[str], slots: Sequence[int], users: Sequence[int]) -> str:
        """names (hops + 1) as `mention` gives them; slots (hops), padded with -1; users behind each CO_CHOSEN step."""
        clauses, hop, hops = [], 0, sum(slot >= 0 for slot in slots)
        while hop < hops:
            slot = slots[hop]
            if self.arrives[slot] == ITEM:
                people = f"{users[hop]:,} people" if users[hop] > 1 else "a customer"
                clauses.append(self.clauses[slot].format(a=names[hop], b=names[hop + 1], people=people))
                hop += 1
            else:
                clause = self.clauses[slot] if slots[hop + 1] == slot ^ 1 else "{a} and {b} are both tied to {value}"
                clauses.append(clause.format(a=names[hop], value=names[hop + 1], b=names[hop + 2]))
                hop += 2
        text = clauses[0] if len(clauses) == 1 else f"{', '.join(clauses[:-1])}, and {clauses[-1]}"
        return f"{text[0].upper()}{text[1:]}."

    def _clause(self, relation: Relation, back: bool) -> str:
        words = relation.type.lower().replace("_", " ").replace("{", "{{").replace("}", "}}")
        if relation.head == USER:
            return f"a customer who {self.verb} {{a}} also {self.verb} {{b}}" if back else f"you {self.verb} {{b}}"
        if relation.is_attribute:
            shared = f"are both {words}" if words.endswith(" by") else f"share the {words.removeprefix('has ')}"
            return "{a} and {b} " + ATTRIBUTES.get(relation.type, shared + " {value}")
        if relation == CO_CHOSEN:
            verb = self.verb.replace("liked", "rated")  # it counts every rating, good or bad
            clause = f"{{people}} who {verb} {{a}} also {verb} {{b}}"
        else:
            clause = LINKS.get(relation.type, f"{{a}} is linked to {{b}} as “{words}”")
        return clause.replace("{a}", "\0").replace("{b}", "{a}").replace("\0", "{b}") if back else clause
