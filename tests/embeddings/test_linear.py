import numpy as np
import scipy.sparse as sp
import torch

from kinpath.core.graph import Facts, Snapshot
from kinpath.core.schema import ITEM, USER, Relation
from kinpath.embeddings import linear
from kinpath.evaluation import baselines


def clustered_lists(items=240, size=20):
    rng = np.random.default_rng(0)
    member = rng.permutation(items) // size
    chance = np.where(rng.integers(items // size, size=(3000, 1)) == member, 0.3, 0.002)
    return (rng.random(chance.shape) < chance).astype(np.float32)


def ease(lists, ridge):
    lists = lists[lists.sum(1) > 1]
    inverse = np.linalg.inv(lists.T @ lists + ridge * np.eye(lists.shape[1]))
    return np.eye(len(inverse)) - inverse / inverse.diagonal()


def test_a_small_catalogue_is_solved_exactly():
    lists = clustered_lists()
    np.testing.assert_allclose(linear.fit_linear(sp.csr_array(lists), 20).weights.toarray(), ease(lists, 20), atol=1e-4)


def test_a_block_gives_its_group_the_rows_of_the_whole_inverse():
    lists = clustered_lists()
    gram = torch.from_numpy(lists[lists.sum(1) > 1].T @ lists[lists.sum(1) > 1] + 20 * np.eye(240, dtype=np.float32))
    np.testing.assert_allclose(linear._solved(gram, 50), (ease(lists, 20) - np.eye(240))[:50], atol=1e-4)


def test_blocks_come_close_to_the_whole_inverse(monkeypatch):
    for name, value in {"WHOLE": 0, "GROUP": 24, "BLOCK": 72}.items():
        monkeypatch.setattr(linear, name, value)
    lists = clustered_lists()
    found = linear.fit_linear(sp.csr_array(lists), 20).weights.toarray()
    assert np.corrcoef(found.ravel(), ease(lists, 20).ravel())[0, 1] > 0.93


def test_partners_share_the_number_of_lists_that_is_stated():
    lists = clustered_lists()
    fitted = linear.fit_linear(sp.csr_array(lists), 20)
    item, place = fitted.strength.nonzero()
    assert (fitted.shared[item, place] == (lists.T @ lists)[item, fitted.partners[item, place]]).all()
    assert fitted.shared[item, place].min() >= 1


def test_no_lists_give_no_weights():
    assert linear.fit_linear(sp.csr_array((0, 5), dtype=np.float32), 1).weights.nnz == 0


def test_the_baseline_is_not_cut_to_the_weights_that_flow_keeps(monkeypatch):
    monkeypatch.setattr(linear, "WHOLE", 0)
    lists, bought = clustered_lists(), Relation("PURCHASED", USER, ITEM)
    (user, item), nodes = lists.nonzero(), 240 + len(lists)
    labels, nothing = np.array([ITEM] * 240 + [USER] * len(lists), object), np.zeros((nodes, 0))
    graph = Snapshot((bought,), labels, labels, labels, Facts.of(user + 240, 0, item), *[nothing] * 4)
    expected = lists[:50] @ ease(lists, 50 + 2 * len(item) / 240)
    np.testing.assert_allclose(baselines.ease(graph, bought)(np.arange(240, 290)), expected, atol=1e-3)


def test_the_size_of_a_group_is_not_frozen_into_the_compiled_code(monkeypatch):
    lists, sizes, find = sp.csr_array(clustered_lists()), [], linear._communities
    monkeypatch.setattr(linear, "WHOLE", 0)
    monkeypatch.setattr(linear, "_communities", lambda *given: sizes.append(find(*given)) or sizes[-1])
    for group in (5, 40):
        monkeypatch.setattr(linear, "GROUP", group)
        linear.fit_linear(lists, 20)
    assert np.bincount(sizes[0]).max() <= 5 < np.bincount(sizes[1]).max()
