from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy

from accgui.errors import InputError
from accgui.paths import set_aside
from accgui.records.models import (
    Card,
    DamagedModelError,
    ModelStore,
    StoredModel,
    load_model,
    save_model,
)


def model(seed, **card):
    weights = {"w": np.arange(6.0).reshape(2, 3).T + seed}
    return StoredModel(Card(kind="test", data_hash="0", seed=seed, software={}, **card), weights)


def test_a_version_is_used_only_when_chosen_and_can_be_rolled_back():
    store = ModelStore("test")
    assert [store.add("../cavity 1", model(seed)) for seed in (1, 2)] == [1, 2]
    assert (store.names(), store.load("../cavity 1")) == (["../cavity 1"], None)
    for number in (2, 1):
        store.use("../cavity 1", number)
        np.testing.assert_equal(store.load("../cavity 1").weights, model(number).weights)


def test_writers_at_the_same_time_overwrite_nothing():
    with ThreadPoolExecutor(4) as threads:
        numbers = list(threads.map(lambda seed: ModelStore("test").add("a", model(seed)), range(8)))
    store = ModelStore("test")
    assert [load_model(store.path("a", number)).card.seed for number in numbers] == list(range(8))


def test_a_damaged_version_is_set_aside_and_the_one_before_returns(caplog):
    store = ModelStore("test")
    for seed in (1, 2):
        store.use("a", store.add("a", model(seed)))
    store.path("a", 2).write_bytes(b"cut")
    assert store.load("a").card.seed == 1
    assert [path.read_bytes() for path in store.path("a", 1).parent.glob("*damaged*")] == [b"cut"]
    assert "set aside" in caplog.text
    assert store.add("a", model(3)) == 3


def test_a_newer_or_other_model_is_refused(tmp_path):
    save_model(model(1, format=99), tmp_path / "new")
    save_model(model(1), tmp_path / "other")
    with pytest.raises(InputError, match="newer accgui"):
        load_model(tmp_path / "new")
    with pytest.raises(InputError, match="kind 'test', and 'rf' is needed"):
        load_model(tmp_path / "other", "rf")


@pytest.mark.parametrize("where", [rb"seed\":1", np.float64(6).tobytes()], ids=["card", "weight"])
def test_one_flipped_bit_is_noticed(tmp_path, where):
    save_model(model(1), path := tmp_path / "model")
    content = bytearray(path.read_bytes())
    content[content.rindex(where) + len(where) - 1] ^= 2
    path.write_bytes(content)
    with pytest.raises(DamagedModelError):
        load_model(path)


def test_a_model_without_a_checksum_opens(tmp_path):
    card = {"card": model(1).card.model_dump_json()}
    safetensors.numpy.save_file({"w": np.ones(2)}, tmp_path / "model", card)
    assert load_model(tmp_path / "model").card.seed == 1


def test_two_readers_may_meet_the_same_damaged_version(monkeypatch):
    store = ModelStore("test")
    for seed in (1, 2):
        store.use("a", store.add("a", model(seed)))
    store.path("a", 2).write_bytes(b"cut")

    def another_is_quicker(path):
        set_aside(path)
        return set_aside(path)

    monkeypatch.setattr("accgui.records.models.set_aside", another_is_quicker)
    assert store.load("a").card.seed == 1
