"""Single questions. A stored list answers where it can; otherwise the model walks. Rules then place the answers."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from kinpath.core.answers import Answer, Filter, Listing, Match, Names, Path, Step, StoredList, Verdict
from kinpath.core.errors import InputError, StateError
from kinpath.core.ruling import PINNED, as_offered, placed
from kinpath.core.schema import ITEM, USER, Kind, query_label, stated_by
from kinpath.core.wording import Wording, mention
from kinpath.cypher.state import ListOptions, State
from kinpath.database.workspace import require_facts
from kinpath.questions.store import Store

if TYPE_CHECKING:
    from kinpath.core.shelf import Shelf
    from kinpath.questions.walker import Walker

SHOWN_MATCHES = 10
NO_FILTER = Filter()


class Questions:
    def __init__(self, store: Store) -> None:
        self.store = store

    def search(self, words: str, limit: int = SHOWN_MATCHES) -> list[Match]:
        require_facts(self.store.state())
        return [found.item for found in self.store.search(words, limit)]

    def item(self, text: str) -> Match:
        """The item with this id, or else the only one whose title has these words, or is exactly them."""
        if found := self.store.node(ITEM, text):
            return found
        require_facts(self.store.state())
        hits = self.store.search(text, 200)
        matches = [hit.item for hit in hits if hit.matched == hits[0].matched]
        if hits and hits[0].matched == "typo":  # a command such as ban must never act on a guess
            raise _choose_from(f"No item has the id or the title words “{text}”. These come close:", matches)
        matches = [match for match in matches if match.title.casefold() == text.strip().casefold()] or matches
        if len(matches) == 1:
            return matches[0]
        if not matches:
            raise InputError(f"No item has the id or the title words “{text}”.")
        raise _choose_from(f"Several items match “{text}”. Give the id of one:", matches)

    def user(self, id: str) -> Match:
        if found := self.store.node(USER, id):
            return found
        require_facts(self.store.state())
        raise InputError(f"No user has the id “{id}”.")

    def ask(
        self,
        kind: Kind,
        query: str,
        top: int | None = None,
        filter: Filter = NO_FILTER,
        observed: bool = False,
        live: bool = False,
        new: bool = False,
    ) -> Listing:
        """The answers for one item or user. Without `top`, as many as are stored."""
        listed, state = self._list(kind, query)
        about, pinned, offered = listed.query, listed.pinned, [row for row in listed.answers if row.is_offered]
        if new and offered and not live:  # a stored list that has no re-order will do
            had = {answer.item for answer in self._observed(state, kind, about, NO_FILTER)}
            live = any(row.item in had for row in offered)
        if live or filter or not offered or not 0 < (1 if top is None else top) <= len(offered):
            options = state.options(kind)
            with self.store.walker(state) as walker:
                found = walker.ask(kind, about.id, _deep(options._replace(new=new or options.new), top), filter)
                answers = _ruled(walker.shelf, kind, about.id, found, pinned, filter, top or options.top)
        else:
            start, answers = Step(query_label(kind), about.id), []
            named = Names(self.store.names, [start], (row.packed for row in offered))
            for rank, (row, rule) in enumerate(as_offered(listed)[:top], 1):
                if isinstance(row, Match):
                    answers.append(_pin(kind, about.id, rank, row))
                else:
                    said = row.item, row.title, row.score, row.basis, state.is_stale(row.run), row.because
                    answers.append(Answer(kind, about.id, rank, *said, Path.unpack(start, row.packed, named), rule))
        return Listing([about], (self._observed(state, kind, about, filter) if observed else []) + answers)

    def substitutes(
        self, items: Sequence[str], top: int | None, filter: Filter, observed: bool, live: bool
    ) -> list[Listing]:
        return [self.ask("substitutes", item, top, filter, observed, live) for item in _some(items)]

    def complements(self, items: Sequence[str], top: int | None, filter: Filter, observed: bool, live: bool) -> Listing:
        """For several items: what goes with them together, leaving out whatever would replace one of them."""
        if len(items) == 1:
            return self.ask("complements", items[0], top, filter, observed, live)
        found = [self._list("complements", item) for item in _some(items)]
        about, state = list(dict.fromkeys(listed.query for listed, _ in found)), found[-1][1]
        pinned = list(dict.fromkeys(pin for listed, _ in found for pin in listed.pinned if pin not in about))
        stated = [a for match in about for a in self._observed(state, "complements", match, filter)] if observed else []
        options = state.options("complements")
        with self.store.walker(state) as walker:
            ids = [match.id for match in about]
            answers = walker.basket(ids, self._stored_substitutes(ids, walker.rivals), _deep(options, top), filter)
            answers = _ruled(walker.shelf, "complements", about[0].id, answers, pinned, filter, top or options.top)
        return Listing(about, stated + answers)

    def recommend(
        self,
        user: str | None,
        items: Sequence[str],
        top: int | None,
        filter: Filter,
        observed: bool,
        live: bool,
        new: bool,
    ) -> Listing:
        """For a user, or for someone unknown who chose these items."""
        if (user is None) == (not items):
            raise InputError("Give either a user or some items.")
        if user is not None:
            return self.ask("recommendations", user, top, filter, observed, live, new)
        about = list(dict.fromkeys(map(self.item, [items] if isinstance(items, str) else items)))
        options = (state := self.store.state()).options("recommendations")
        with self.store.walker(state) as walker:
            answers = walker.guest([match.id for match in about], _deep(options, top).top, filter)
            return Listing(about, _ruled(walker.shelf, "recommendations", "", answers, [], filter, top or options.top))

    def why(self, query: str, item: str, user: bool = False, filter: Filter = NO_FILTER) -> list[Verdict]:
        """Where `item` stands for `query`, which is an item unless `user` is set or only a user has that id."""
        user = user or (not self.store.node(ITEM, query) and bool(self.store.node(USER, query)))
        first, second, state = (self.user if user else self.item)(query), self.item(item), self.store.state()
        if not user and first == second:
            raise InputError("Give two different items.")
        with self.store.walker(state) as walker:
            kinds = [kind for kind in walker.reasoner.kinds if query_label(kind) == (USER if user else ITEM)]
            if not kinds:
                raise StateError(f"This {state.reasoner} model gives no answers for {'users' if user else 'items'}.")
            return [self._verdict(walker, kind, first.id, second.id, filter) for kind in kinds]

    def _verdict(self, walker: Walker, kind: Kind, query: str, item: str, filter: Filter) -> Verdict:
        (about, _, pinned), state = self._list(kind, query)
        options = state.options(kind)
        found = walker.ask(kind, query, options, filter)
        for answer in _ruled(walker.shelf, kind, query, found, pinned, filter, options.top):
            if answer.item == item:
                ruled = f" It is {answer.rule} by a rule." if answer.rule and answer.paths else ""
                return Verdict(kind, query, item, "listed", answer.rank, answer.because + ruled, answer.paths)
        verdict = walker.why_not(kind, query, item, options, filter)
        for stated in self._observed(state, kind, about, NO_FILTER) if verdict.status == "already linked" else ():
            if stated.item == item:
                return verdict._replace(because=stated.because, paths=stated.paths)
        return verdict

    def _stored_substitutes(self, items: Sequence[str], count: int) -> list[str] | None:
        lists = [self._list("substitutes", item)[0].answers[:count] for item in items]
        return None if min(map(len, lists)) < count else [answer.item for answers in lists for answer in answers]

    def _list(self, kind: Kind, query: str) -> tuple[StoredList, State]:
        if found := self.store.stored(kind, query):
            return found
        about = (self.user if query_label(kind) == USER else self.item)(query)
        return self.store.stored(kind, about.id) or (StoredList(about, [], []), self.store.state())

    def _observed(self, state: State, kind: Kind, about: Match, filter: Filter) -> list[Answer]:
        if not (relation := stated_by(kind, state.relations)):
            return []
        rows = self.store.stated(state, relation, about.id)
        rows = self.store.shelf(state).kept(filter, rows) if filter else rows
        wording, start, answers = Wording([relation, *state.derived]), Step(relation.head, about.id), []
        packed = [json.dumps([[1.0, [ITEM, row.id, relation.type.lower(), False]]]) for row in rows]
        named = Names(self.store.names, [start], packed)
        for row, path in zip(rows, packed, strict=True):
            names = mention(about.title, about.id), mention(row.title, row.id)
            because = f"You rated {names[1]} badly." if row.disliked else wording.sentence(names, [0], [(0, 0)])
            paths = Path.unpack(start, path, named)
            answers.append(Answer(kind, about.id, None, row.id, row.title, None, "observed", False, because, paths))
        return answers


def _choose_from(message: str, matches: Sequence[Match]) -> InputError:
    listed = [f"  {match.id}  {match.title}" for match in matches[:SHOWN_MATCHES]]
    return InputError("\n".join([message, *listed, *["  …"] * (len(matches) > SHOWN_MATCHES)]))


def _deep(options: ListOptions, top: int | None) -> ListOptions:
    """A boost moves answers within the stored length, so a shorter list is cut from one of that length."""
    return options if top is None or 0 < top < options.top else options._replace(top=top)


def _ruled(
    shelf: Shelf, kind: Kind, query: str, answers: list[Answer], pinned: list[Match], filter: Filter, top: int
) -> list[Answer]:
    places = placed(answers, lambda a: shelf.boosts.get(a.item), shelf.kept(filter, pinned) if filter else pinned)
    return [
        _pin(kind, query, rank, row) if isinstance(row, Match) else row._replace(rank=rank, rule=rule)
        for rank, (row, rule) in enumerate(places[:top], 1)
    ]


def _pin(kind: Kind, query: str, rank: int, item: Match) -> Answer:
    return Answer(kind, query, rank, *item, None, "rule", False, PINNED, [], "pinned")


def _some(items: Sequence[str]) -> Sequence[str]:
    if not items:
        raise InputError("Give at least one item.")
    return items
