"""A linear model that predicts each item of a list from the list's other items (EASE; Steck 2019).

EASE inverts one matrix of all items, which is cubic. Here items that share lists are grouped, and each group is
solved together with the items closest to it. A pair that meets in no block takes the first term of the series for
the inverse. A catalogue that fits in one block is solved exactly.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from kinpath.core.arrays import Floats, Ints, compiled, largest

GROUP, BLOCK = 512, 1536
WHOLE = 5120
"""Up to this many items, one inverse costs no more than twice the blocks."""
WEIGHTS, BLOCK_WEIGHTS = 256, 112
"""The most weights kept for one item, largest in size first: from one inverse, and from blocks."""
PARTNERS = 60
TRACE = 1e-5
LONGEST = 2000
"""A longer list says little about any pair in it, and would cost the square of its length."""


class Linear(NamedTuple):
    weights: sp.csr_array
    """(items, items): what the row's item says for, or against, the column's."""
    partners: Ints
    """(items, PARTNERS): the items with the largest positive weights among those that share a list with it."""
    strength: Floats
    """The weight of each partner, and 0 where there are fewer."""
    shared: Floats
    """The product of the two items' columns: for lists of ones, how many lists they share."""


def fit_linear(lists: sp.csr_array, ridge: float, block_weights: int = BLOCK_WEIGHTS) -> Linear:
    """lists (lists, items), float32."""
    sizes = np.diff(lists.indptr)
    lists = lists[np.flatnonzero((sizes > 1) & (sizes <= LONGEST))]
    by_item, count = sp.csr_array(lists.T), lists.shape[1]
    rows, columns = ((table.indptr, table.indices, table.data) for table in (lists, by_item))
    listed = np.flatnonzero(np.diff(by_item.indptr))
    whole = len(listed) <= WHOLE
    if not whole:
        listed = listed[np.argsort(_communities(*rows[:2], *columns[:2], GROUP)[listed], kind="stable")]
    shape = count, WEIGHTS if whole else block_weights
    column, weight = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    partners = np.zeros((count, PARTNERS), np.int32)
    strength, shared = np.zeros(partners.shape, np.float32), np.zeros(partners.shape, np.float32)
    for group in [listed] if whole else np.split(listed, range(GROUP, len(listed), GROUP)):
        block = group if whole else _block(lists, by_item, group)
        gram = torch.from_numpy(_gram(*rows, np.unique(by_item[block].indices), block, count))
        gram.diagonal().add_(ridge)
        solved = _solved(gram, len(group))
        _keep_strongest(*rows, *columns, block, solved, ridge, column, weight, partners, strength, shared)
    kept = weight != 0
    bounds = np.r_[0, kept.sum(1).cumsum()].astype(sp.get_index_dtype(maxval=kept.size))  # or columns are widened too
    weights = sp.csr_array((weight[kept], column[kept], bounds), shape=(count, count))
    return Linear(weights, partners, strength, shared)


def _solved(gram: Tensor, group: int) -> Floats:
    """(group, block): the first rows of the inverse, each column over minus its diagonal entry (Steck's eq. 8).

    The Schur complement of the other items gives those rows in three quarters of the time of the whole inverse.
    """
    # Torch solves from the right more quickly than from the left.
    lower, solve = torch.linalg.cholesky(gram[group:, group:]), partial(torch.linalg.solve_triangular, left=False)
    across = solve(lower.T, gram[:group, group:], upper=True)
    own = torch.cholesky_inverse(torch.linalg.cholesky(gram[:group, :group].addmm_(across, across.T, alpha=-1)))
    shift = solve(lower, across, upper=False)
    rest = own @ shift
    diagonal = solve(lower, torch.eye(len(lower)), upper=False).square_().sum(0) + (shift * rest).sum(0)
    return torch.cat([own.div_(-own.diag()), rest / diagonal], 1).contiguous().numpy()


def _block(lists: sp.csr_array, by_item: sp.csr_array, group: Ints) -> Ints:
    """The group, then the other items that share most lists with it."""
    near = sp.csr_array(np.ones((1, len(group)), np.float32)) @ by_item[group] @ lists
    outside = ~np.isin(near.indices, group)
    return np.concatenate([group, near.indices[outside][largest(near.data[outside], BLOCK - len(group), TRACE)]])


@compiled
def _communities(list_bounds: Ints, items: Ints, item_bounds: Ints, lists: Ints, most: int) -> Ints:
    """Label propagation between items and lists, in which no label may hold more than `most` items."""
    label, list_label = np.arange(len(item_bounds) - 1), np.zeros(len(list_bounds) - 1, np.int64)
    size, votes = np.ones(len(label), np.int64), np.zeros(len(label), np.int64)
    for _ in range(6):
        for row in range(len(list_label)):
            list_label[row] = _most_common(label[items[list_bounds[row] : list_bounds[row + 1]]], votes)
        for item in range(len(label)):
            offered = list_label[lists[item_bounds[item] : item_bounds[item + 1]]]
            offered = offered[(size[offered] < most) | (offered == label[item])]
            if len(offered):
                size[label[item]] -= 1
                label[item] = _most_common(offered, votes)
                size[label[item]] += 1
    return label


@compiled
def _most_common(labels: Ints, votes: Ints) -> int:
    best = labels[0]
    for label in labels:
        votes[label] += 1
        if votes[label] > votes[best] or (votes[label] == votes[best] and label < best):
            best = label
    votes[labels] = 0
    return int(best)


@compiled
def _gram(bounds: Ints, items: Ints, values: Floats, rows: Ints, block: Ints, count: int) -> Floats:
    place, gram = np.full(count, -1), np.zeros((len(block), len(block)), np.float32)
    place[block] = np.arange(len(block))
    own, value = np.empty(LONGEST + 1, np.uint32), np.empty(LONGEST + 1, np.float32)
    for row in rows:
        size = 0
        for entry in range(bounds[row], bounds[row + 1]):
            own[size], value[size] = place[items[entry]], values[entry]
            size += place[items[entry]] >= 0
        for first in range(size):
            for second in range(size):
                gram[own[first], own[second]] += value[first] * value[second]
    return gram


@compiled
def _keep_strongest(
    list_bounds: Ints, items: Ints, item_values: Floats, item_bounds: Ints, lists: Ints, list_values: Floats,
    block: Ints, solved: Floats, ridge: float,
    column: Ints, weight: Floats, partners: Ints, strength: Floats, shared: Floats,
) -> None:  # fmt: skip
    """Fill the rows of the last five tables for the block's group, whose weights within the block are `solved`."""
    met, together = np.empty(len(column) + 1, np.int64), np.zeros(len(column), np.float32)
    outside = np.ones(len(column), np.bool_)
    met[: len(block)], outside[block] = block, False
    for row in range(len(solved)):
        item, size = block[row], len(block)
        for entry in range(item_bounds[item], item_bounds[item + 1]):
            for at in range(np.uint64(list_bounds[lists[entry]]), np.uint64(list_bounds[lists[entry] + 1])):
                met[size] = other = np.uint32(items[at])
                size += outside[other] & (together[other] == 0)
                together[other] += list_values[entry] * item_values[at]
        others = met[:size]
        products = together[others]
        values = products / np.float32(together[item] + ridge)
        values[: len(block)] = solved[row]
        values[row] = together[others] = 0
        best = largest(np.abs(values), column.shape[1], TRACE)
        column[item, : len(best)], weight[item, : len(best)] = others[best], values[best]
        best = largest(values * (products > 0), PARTNERS, TRACE)
        partners[item, : len(best)], strength[item, : len(best)] = others[best], values[best]
        shared[item, : len(best)] = products[best]
