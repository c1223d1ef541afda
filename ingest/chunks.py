"""What loaders yield: pieces of the items, interactions and links tables, in any order and of bounded size.

Texts are never null: a missing one is ''. A missing number is null, and an optional column may be absent.
"""

from typing import NamedTuple

import pandas as pd

from kinpath.schema import Relation


class Naming(NamedTuple):
    """What the source calls its items and its interactions."""

    item_label: str
    interaction: str


class Items(NamedTuple):
    frame: pd.DataFrame
    """item, and optionally title, description, price."""
    in_passing: bool = False
    """The rows are about something else, such as sales. They fill in only what no list of items gives."""


class Facts(NamedTuple):
    """The values of one attribute of the items, or the links of one relation."""

    relation: Relation
    frame: pd.DataFrame
    """head, tail."""
    in_passing: bool = False
    """The values add to those that the item has in the graph, instead of taking their place."""


class Interactions(NamedTuple):
    frame: pd.DataFrame
    """head (the user), tail (the item), and optionally rating, timestamp."""


class OrderLines(NamedTuple):
    frame: pd.DataFrame
    """basket, item."""


class Reviews(NamedTuple):
    frame: pd.DataFrame
    """item, text."""


Chunk = Naming | Items | Facts | Interactions | OrderLines | Reviews
