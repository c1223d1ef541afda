"""Turn a reasoner's arrays into what is stored and shown: sentences, packed paths and EXPLAINS steps."""

import json
from collections.abc import Iterator

import numpy as np
from pandas.util import hash_array

from kinpath.core.arrays import Ints, Texts, pair_keys, places
from kinpath.core.events import DAY
from kinpath.core.graph import Neighbourhoods
from kinpath.core.schema import SUPPORT, USER
from kinpath.core.wording import Wording, mention
from kinpath.cypher.answers import NewLists
from kinpath.cypher.facts import Columns
from kinpath.reasoning.interface import Answers, Question


def sentences(graph: Neighbourhoods, nodes: Ints, slots: Ints) -> list[str]:
    """One sentence for each path. nodes (paths, hops + 1) and slots (paths, hops) are padded with -1."""
    distinct, row = np.unique(np.where(nodes < 0, nodes[:, :1], nodes), return_inverse=True)
    named = zip(graph.names_of(distinct), graph.ids[distinct], graph.is_item[distinct], strict=True)
    names = np.array([mention(name, id) if is_item else name or id for name, id, is_item in named], object)
    counts, wording = np.zeros((*slots.shape, 2), int), Wording(graph.relations, "" in graph.ids[nodes[:1, 0]])
    for relation in SUPPORT.keys() & graph.relations:
        counted = slots // 2 == graph.slot(relation) // 2
        start, end, back = nodes[:, :-1][counted], nodes[:, 1:][counted], slots[counted] % 2
        counts[counted] = graph.support(relation, np.where(back, end, start), np.where(back, start, end))
    said = np.empty(len(slots), object)
    order = np.lexsort(slots.T)
    for alike in np.split(order, np.flatnonzero(np.diff(slots[order], axis=0, prepend=-2).any(1)))[1:]:
        columns = names[row[alike].T].tolist(), counts[alike].transpose(1, 2, 0).tolist()
        said[alike] = wording.sentences(slots[alike[0]].tolist(), *columns)
    if len(own := np.flatnonzero((graph.labels[nodes[:, 0]] == USER) & (slots[:, 1:] < 0).all(1))):
        for path, habit in zip(own, _habits(graph, nodes[own, 0], nodes[own, 1]), strict=True):
            said[path] = wording.habit(*habit)
    return list(said)


def _habits(graph: Neighbourhoods, users: Ints, items: Ints) -> Iterator[tuple[int, float]]:
    """How often each user chose their item, and the mean days between."""
    distinct, user = np.unique(users, return_inverse=True)
    history = graph.history(distinct)
    history = history[np.argsort(history.pairs)]
    first, last = (np.searchsorted(history.pairs, pair_keys(user, items), side) for side in ("left", "right"))
    for times in (history.time[start:end] for start, end in zip(first, last, strict=True)):
        yield len(times), float(np.ptp(times)) / (len(times) - 1) / DAY if len(times) > 1 else np.nan


def packed_paths(graph: Neighbourhoods, answers: Answers) -> list[str]:
    """Each answer's paths, as `Path.unpack` reads them."""
    there, slots = answers.slots >= 0, 2 * len(graph.relations)
    arrivals = answers.nodes[:, :, 1:][there] * np.int64(slots) + answers.slots[there]
    distinct, row = np.unique(arrivals, return_inverse=True)
    node, slot = np.divmod(distinct, slots)
    before = np.array([f",[{_json(label)}," for label in Wording(graph.relations).arrives], object)
    after = np.array([f",{_json(via)},{back}]" for via in _vias(graph)[::2] for back in ("false", "true")], object)
    steps = before[slot] + np.array(list(map(_json, graph.ids[node])), object) + after[slot]
    parts = np.full((*there.shape[:2], there.shape[2] + 2), "", object)
    parts[:, :, 1:-1][there] = steps[row]
    kept = there[:, :, 0]
    parts[:, :, 0][kept] = [f",[{share:.3g}" for share in answers.share[kept].tolist()]
    parts[:, :, -1][kept] = "]"
    return [f"[{''.join(row)[1:]}]" for row in parts.reshape(len(parts), np.prod(parts.shape[1:])).tolist()]


def as_lists(graph: Neighbourhoods, question: Question, answers: Answers) -> NewLists:
    columns = {
        "item": graph.ids[answers.item].tolist(),
        "score": answers.score.astype(float).round(6).tolist(),
        "because": sentences(graph, answers.nodes[:, 0], answers.slots[:, 0]),
        "paths": packed_paths(graph, answers),
    }
    bounds = np.searchsorted(answers.owner, np.arange(len(question.queries) + 1)).tolist()
    steps, routes = _steps(graph, question, answers), _routes(graph, question, answers)
    return NewLists(question.kind, graph.ids[question.queries].tolist(), bounds, columns, steps, routes)


def _routes(graph: Neighbourhoods, question: Question, answers: Answers) -> list[int]:
    """Made of ids and names, as row and slot numbers change with the graph."""
    answer, hop = (answers.slots[:, 0] >= 0).nonzero()
    slot = answers.slots[answer, 0, hop]
    nodes, node = np.unique(answers.nodes[answer, 0, hop + 1], return_inverse=True)
    place = (places(answers.owner)[answer] * answers.slots.shape[2] + hop) * 2 + slot % 2
    step = hash_array(hash_array(_vias(graph))[slot] + place.astype(np.uint64))
    end = hash_array(graph.labels[nodes] + " " + graph.ids[nodes], categorize=False)[node]
    routes = np.zeros(len(question.queries), np.uint64)
    np.add.at(routes, answers.owner[answer], hash_array(step + end))
    return list(routes.view(np.int64).tolist())


def _json(text: str) -> str:
    return json.encoder.encode_basestring(text)


def _vias(graph: Neighbourhoods) -> Texts:
    return np.repeat(np.array([relation.type.lower() for relation in graph.relations], object), 2)


def _steps(graph: Neighbourhoods, question: Question, answers: Answers) -> dict[tuple[str, str], Columns]:
    """The steps of each answer's first path. A step that a query's answers share appears once, with all their ranks."""
    answer, hop = (answers.slots[:, 0] >= 0).nonzero()
    path = answers.nodes[:, 0]
    keys = np.stack(
        [answers.owner[answer], hop, path[answer, hop], answers.slots[answer, 0, hop], path[answer, hop + 1]]
    )
    order = np.lexsort(keys[::-1])
    keys, ranks = keys[:, order], (places(answers.owner) + 1)[answer[order]].tolist()
    first = np.flatnonzero(np.diff(keys, prepend=-1).any(0))
    last = np.r_[first[1:], len(ranks)]
    owner, hop, start, slot, end = keys[:, first]
    arrives, steps = Wording(graph.relations).arrives, dict[tuple[str, str], Columns]()
    ends = [(arrives[slot ^ 1], arrives[slot]) for slot in range(len(arrives))]
    for labels in dict.fromkeys(ends[used] for used in np.unique(slot)):
        own = np.array([pair == labels for pair in ends])[slot]
        steps[labels] = {
            "start": graph.ids[start[own]].tolist(),
            "end": graph.ids[end[own]].tolist(),
            "query": graph.ids[question.queries[owner[own]]].tolist(),
            "hop": (hop[own] + 1).tolist(),
            "via": _vias(graph)[slot[own]].tolist(),
            "reversed": (slot[own] % 2 == 1).tolist(),
            "ranks": [ranks[a:b] for a, b in zip(first[own].tolist(), last[own].tolist(), strict=True)],
        }
    return steps
