"""Training, against functions whose true values and noise are known."""

import numpy as np
import onnxruntime
import pytest

from accgui.errors import InputError
from accgui.records.models import save_model
from accgui.twin.surrogate.export import export
from accgui.twin.surrogate.model import Surrogate
from accgui.twin.surrogate.options import Method, Options
from accgui.twin.surrogate.predictor import HeldOut
from accgui.twin.surrogate.samples import Samples
from accgui.twin.surrogate.training import train

NOISE = 0.05


def truth(x):
    return np.column_stack([np.hypot(x[:, 0] * x[:, 1] - 0.2, 0.05), 1000 + np.sin(2 * x[:, 0])])


def measure(x, rng):
    return truth(x) + [0, NOISE] * rng.normal(size=(len(x), 2))


def samples(x, y):
    return Samples(tuple("abc"[: x.shape[1]]), ("size", "level"), x, y, "a test")


@pytest.fixture(scope="module")
def dirty():
    """60 settings shot twice, with a constant column, failed rows and two outliers."""
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.uniform(-1, 1, (60, 2)), np.full(60, 7.0)]).repeat(2, axis=0)
    y = measure(x, rng)
    y[[3, 50]], x[70, 0], y[80, 0] = np.nan, np.nan, np.nan
    y[10, 1], y[20, 1] = -999, 1010
    return train(samples(x, y), Options(effort=0.3))


@pytest.mark.parametrize("method", Method)
def test_intervals_hold_and_the_noise_is_told_from_the_doubt(method):
    rng = np.random.default_rng(1)
    x, new_x = rng.uniform(-1, 1, (2, 4000, 2))
    model = train(samples(x, measure(x, rng)), Options(method, effort=0.12))
    predicted = model.predict(new_x)
    assert (np.abs(predicted.mean - truth(new_x)).mean(0) < 0.02).all()
    coverage = HeldOut(measure(new_x, rng), predicted.mean, predicted.std).coverage()
    assert coverage == pytest.approx(0.95, abs=0.03)
    assert np.median(predicted.aleatoric[:, 1]) == pytest.approx(NOISE, rel=0.25)
    assert np.median(predicted.aleatoric[:, 0]) < NOISE / 3
    far = model.predict(3 * np.sign(new_x[:50]))
    assert np.median(far.epistemic) > 5 * np.median(predicted.epistemic)


def test_a_dirty_table_is_learned_and_the_notes_say_what_was_done(dirty):
    notes = " ".join(dirty.notes)
    for said in (
        "3 rows of 120 left out",
        "c is constant at 7",
        "size is missing in 1 row",
        "57 repeated rows among 60",
        "level: 2 outliers",
    ):
        assert said in notes
    x = np.column_stack([np.random.default_rng(2).uniform(-0.9, 0.9, (500, 2)), np.full(500, 7.0)])
    predicted = dirty.predict(x)
    assert (np.abs(predicted.mean - truth(x)).mean(0) < 0.04).all()
    assert predicted.in_domain.mean() > 0.9
    assert not dirty.predict(x + np.array([0, 0, 0.5])).in_domain.any()


def test_any_finite_setting_gets_finite_numbers(dirty):
    predicted = dirty.predict(np.array([[1e30, -1e30, 7], [50, 50, -1e9]]))
    assert np.isfinite([predicted.mean, predicted.std]).all()
    assert not predicted.in_domain.any()


def test_a_saved_model_and_its_onnx_export_predict_the_same(dirty, tmp_path):
    save_model(dirty.stored, tmp_path / "model")
    export(tmp_path / "model", tmp_path / "model.onnx")
    x = dirty.examples[10:27] + 0.01
    expected = dirty.predict(x)
    assert np.array_equal(Surrogate.load(tmp_path / "model").predict(x).mean, expected.mean)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    mean, std = session.run(["mean", "std"], {"settings": x})
    assert mean == pytest.approx(expected.mean, abs=1e-4)
    assert std == pytest.approx(expected.std, rel=1e-2)


def test_the_smallest_table_with_a_constant_output_trains_the_same_every_time():
    x = np.arange(5.0)[:, None]
    table = samples(x, np.column_stack([2 * x[:, 0] - 3, np.zeros(5)]))
    first, second = (train(table, Options(effort=0.1)).predict(x + 0.5) for _ in range(2))
    assert np.array_equal(first.mean, second.mean)
    assert first.mean[:4] == pytest.approx(np.array([[-2, 0], [0, 0], [2, 0], [4, 0]]), abs=0.4)
    assert np.isfinite(first.std).all()


def test_repeats_of_a_few_settings_are_not_enough():
    x = np.arange(4.0).repeat(30)[:, None]
    with pytest.raises(InputError, match="'size' was measured at 4 distinct settings"):
        train(samples(x, np.hstack([x, x])))
