"""A Bloom perspective for the graph as it is, in the layout of Bloom 2.7's own exports."""

import json
import time
import uuid
from pathlib import Path
from typing import Any

from kinpath.core.files import refuse_unrelated, replacing
from kinpath.core.palette import FACT, STANDING_OUT, label_colours
from kinpath.core.schema import ANSWER_TYPES, ITEM, KINDS, Relation, query_label, walked
from kinpath.cypher import outline
from kinpath.cypher.database import Database
from kinpath.cypher.favourites import PARAMETER
from kinpath.cypher.lookup import count_graph
from kinpath.cypher.orders import CONTAINS, PLACED
from kinpath.cypher.phrases import Drawing, scene_actions, search_phrases
from kinpath.cypher.state import State, read_state
from kinpath.database.workspace import Workspace, require_facts

Json = dict[str, Any]
HIDDEN = {
    "Caption",
    "embedding",
    "text_vector",
    "bias",
    "popularity",
    "from_sales",
    "kinpath",
    "listing",
    "withheld",
    *(f"answered_{kind}{part}" for kind in KINDS for part in ("", "_by")),
}
DATA_TYPES = {"INTEGER": "bigint", "FLOAT": "number", "BOOLEAN": "boolean", "LIST": "array"}
TYPE_CAPTION = "0_REL_TYPE_CAPTION_KEY"
MARK = '{\n "name": "kinpath",\n "id": "'
"""How each file that is written here begins."""


def write_perspective(space: Workspace, file: Path) -> None:
    refuse_unrelated(file, "perspective", (".json",), MARK)
    state = read_state(space.database)
    require_facts(state)
    text = json.dumps(_perspective(space.database, state), ensure_ascii=False, indent=1)
    with replacing(file) as draft:
        draft.write_text(text, "utf-8")


def _perspective(database: Database, state: State) -> Json:
    now, captions = int(time.time() * 1000), outline.read_captions(database, state)
    colours, dates = label_colours(captions), {"createdAt": now, "lastEditedAt": now}
    properties = {label: outline.node_properties(database, label) for label in captions}
    numbers = {label: number for number, label in enumerate(captions, 1)}
    relations = _relations(state)
    return {
        "name": "kinpath",
        "id": str(uuid.uuid4()),
        "version": "2.7.0",
        **dates,
        "categories": [
            _category(label, properties[label], captions[label], colours[label]) | {"id": number} | dates
            for label, number in numbers.items()
        ],
        "labels": {label: _keys(label, own) for label, own in properties.items()},
        "relationshipTypes": [_relationship(database, type) for type in dict.fromkeys(r.type for r in relations)],
        "palette": {"colors": list(colours.values()), "currentIndex": 0},
        "templates": [
            _template(phrase, captions[phrase.label], now + number)
            for number, phrase in enumerate(search_phrases())
            if phrase.label in numbers
        ],
        "sceneActions": [
            _saved(action, str(uuid.uuid4()), now) | {"categories": [numbers[action.label]], "relationshipTypes": None}
            for action in scene_actions()
            if action.label in numbers
        ],
        "hiddenRelationshipTypes": [],
        "hiddenCategories": [],
        # kinpath's own bookkeeping nodes have no category.
        "hideUncategorisedData": True,
        "isAuto": False,
        "parentPerspectiveId": None,
        "metadata": {
            "pathSegments": [{"source": r.head, "relationshipType": r.type, "target": r.tail} for r in relations],
            "indexes": [_index(ITEM, "full-text", "title"), *(_index(label, "native", "id") for label in captions)],
            "stats": {"labels": {}, "relationshipTypes": count_graph(database, state)[1]},
        },
    }


def _relations(state: State) -> list[Relation]:
    facts = [Relation(r.type, *r.ends) for r in walked([*state.relations, *state.derived])]
    answers = [Relation(type, query_label(kind), ITEM) for kind, type in ANSWER_TYPES.items()]
    steps = [Relation("EXPLAINS", *ends) for fact in facts for ends in (fact.ends, fact.ends[::-1])]
    known = [relation for relation in dict.fromkeys([*facts, *answers, *steps]) if relation.head in state.labels]
    return known + [PLACED, CONTAINS] * state.has_orders


def _category(label: str, properties: dict[str, str], caption: str, colour: str) -> Json:
    return {
        "name": label,
        "labels": [label],
        "properties": [
            {"name": key, "exclude": key in HIDDEN, "dataType": _data_type(type)} for key, type in properties.items()
        ],
        "color": colour,
        "size": 2 if label == ITEM else 1,
        "icon": "no-icon",
        "captionKeys": [caption],
        "styleRules": [],
    }


def _relationship(database: Database, type: str) -> Json:
    ranked = [TYPE_CAPTION, "rank"] if type in ANSWER_TYPES.values() else [TYPE_CAPTION]
    return {
        "id": type,
        "name": type,
        "properties": _keys(type, outline.relationship_properties(database, type)),
        "color": STANDING_OUT.get(type, FACT),
        "size": 2 if type in STANDING_OUT else 1,
        "captionKeys": [TYPE_CAPTION, "hop"] if type == "EXPLAINS" else ranked,
    }


def _template(phrase: Drawing, caption: str, created: int) -> Json:
    suggested = {"suggestionLabel": phrase.label, "suggestionProp": caption, "suggestionBoolean": False, "cypher": None}
    parameters = [
        {"name": f"${name}", "dataType": "String", "collapsed": False, **suggested}
        for name in PARAMETER.findall(phrase.text)
    ]
    return _saved(phrase, f"tmpl:{created}", created) | {"text": phrase.text, "params": parameters}


def _saved(drawing: Drawing, id: str, created: int) -> Json:
    named = {"name": drawing.text, "id": id, "createdAt": created}
    return named | {"cypher": drawing.cypher, "isUpdateQuery": None, "hasCypherErrors": False}


def _index(label: str, type: str, key: str) -> Json:
    return {"label": label, "type": type, "propertyKeys": [{"key": key, "metadataProp": False}]}


def _keys(owner: str, properties: dict[str, str]) -> list[Json]:
    return [{"propertyKey": key, "type": owner, "dataType": _data_type(type)} for key, type in properties.items()]


def _data_type(cypher_type: str) -> str:
    return next((name for start, name in DATA_TYPES.items() if cypher_type.startswith(start)), "string")
