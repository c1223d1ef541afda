"""Stores that a released kinpath wrote. Never write one again: add a new one for a new format.

format-1.backup is `db backup` of `sample.shop(40, 40)`, after `train` and `infer --top 2`.
"""

from pathlib import Path

import pytest

import kinpath

STORES = sorted((Path(__file__).parent / "stores").glob("*.backup"))


@pytest.mark.parametrize("store", STORES, ids=lambda store: store.stem)
def test_a_released_store_opens_whole_and_its_model_gives_its_answers(new_server, store):
    server = new_server()
    server.restore(store)
    with kinpath.connect(server.home.path) as catalogue:
        status, stored = catalogue.status(), catalogue.answers()
        assert set(status.stages.values()) == {"current"}
        assert (status.nodes["Item"], status.nodes["User"], stored.kind.nunique()) == (40, 40, 3)
        catalogue.infer(top=2)
        again = catalogue.answers()
    assert (stored.item == again.item).mean() > 0.95  # another processor may round a near tie the other way
    assert again.score.to_numpy() == pytest.approx(stored.score.to_numpy(), abs=1e-3)
