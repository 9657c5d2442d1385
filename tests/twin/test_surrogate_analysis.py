"""Shapley values, targets, scans and drift, on a model whose answers are known by hand."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from accgui.errors import InputError
from accgui.twin.surrogate.drift import DriftWatch, Shot
from accgui.twin.surrogate.predictor import Prediction, Variable
from accgui.twin.surrogate.scans import plane, sweeps
from accgui.twin.surrogate.shapley import shapley_values
from accgui.twin.surrogate.spot import Spot
from accgui.twin.surrogate.targets import find_setting, parse_targets
from accgui.twin.surrogate.wording import interval


@dataclass
class Formula:
    """f = a·b + 3·c and r = a² + b², trusted outside the circle r < 0.25."""

    count: int = 3
    outputs = (Variable("f", -4, 4), Variable("r", 0, 2))

    def __post_init__(self):
        self.inputs = [Variable(f"x{n}", -1, 1) for n in range(self.count)]
        points = np.random.default_rng(0).uniform(-1, 1, (300, self.count))
        self.examples = points[self.predict(points).in_domain]

    def predict(self, settings):
        a, b, c = settings.T[:3]
        mean = np.column_stack([a * b + 3 * c, a**2 + b**2])
        return Prediction(mean, 0 * mean + 0.001, 0 * mean, mean[:, 1] >= 0.25)


@given(st.sampled_from([3, 12]), st.integers(0, 1000))
def test_shapley_values_match_the_closed_form(count, seed):
    setting, reference = np.random.default_rng(seed).uniform(-1, 1, (2, count))
    (a, b, c), (a0, b0, c0) = setting[:3], reference[:3]
    expected = [(a - a0) * (b + b0) / 2, (b - b0) * (a + a0) / 2, 3 * (c - c0), *[0] * (count - 3)]
    found = shapley_values(Formula(count), setting, reference[None])
    assert found.shares[:, 0] == pytest.approx(expected, abs=1e-9)
    assert found.baseline[0] == pytest.approx(a0 * b0 + 3 * c0)


def solve(texts, **options):
    return find_setting(Formula(), parse_targets(Formula(), texts), **options)


def test_a_minimum_stops_at_the_edge_of_the_trusted_region():
    found = solve({"r": "min", "f": "1.5"})
    assert found.prediction.in_domain and not found.missed
    assert found.prediction.mean == pytest.approx([1.5, 0.25], abs=0.01)


def test_a_target_that_lies_in_the_hole_is_reported_as_missed():
    found = solve({"r": "<0.1"})
    assert found.prediction.in_domain
    assert found.verdict == "Not reached inside the trusted region: r < 0.100."


def test_the_search_keeps_to_the_limits_and_leaves_idle_knobs_alone():
    limits = np.array([(-0.5, 0.2), (0, 0.6), (-1, 1)])
    found = solve({"r": "max"}, start=np.array([0, 0.5, 0.3]), limits=limits)
    assert found.setting == pytest.approx([-0.5, 0.6, 0.3], abs=0.1)


@pytest.mark.parametrize(
    ("texts", "said"),
    [({"f": "nan"}, "no target"), ({"ff": "1"}, "did you mean 'f'"), ({"f": " "}, "at least one")],
)
def test_a_bad_target_is_named(texts, said):
    with pytest.raises(InputError, match=said):
        solve(texts)


def test_scans_move_only_their_own_knobs():
    setting, values = np.array([2.0, 3, 1]), {2: np.array([0.0, 1]), 0: np.array([1.0, 2, 4])}
    swept = sweeps(Formula(), setting, values)
    assert [list(swept[knob].mean[:, 0]) for knob in (2, 0)] == [[6, 9], [6, 9, 15]]
    assert list(plane(Formula(), setting, values).mean[:, 0]) == [3, 6, 6, 9, 12, 15]


def warnings_for(offsets, trusted=True):
    """Shots with 10 % noise, about a prediction that is sure of itself."""
    rng, watch = np.random.default_rng(0), DriftWatch()
    prediction = Prediction(np.array([2.0]), np.array([1e-3]), np.zeros(1), np.array(trusted))
    warnings = []
    for moment, offset in enumerate(offsets):
        watch.add(Shot(moment, rng.normal(2 + offset, 0.2, 1), prediction))
        warnings.append(bool(watch.drifting))
    return np.array(warnings)


def test_drift_is_told_from_noise_and_the_warning_ends_with_it():
    warned = warnings_for([0] * 1000 + [0.6] * 100 + [0] * 100)
    assert not warned[:1000].any() and warned[1025:1100].all() and not warned[1130:].any()
    assert not warnings_for([0.6] * 100, trusted=False).any()


@pytest.mark.parametrize(
    ("names", "sizes"),
    [("loss S_x_mm S_y_mm", (1, 2)), ("SCR:YRMS SCR:XRMS", (1, 0)), ("pos_x pos_y", None)],
)
def test_sizes_are_known_by_their_names(names, sizes):
    spot = Spot.among([Variable(name, 0, 1) for name in names.split()])
    assert (spot and spot.sizes) == sizes


def test_a_value_has_the_decimals_of_its_interval():
    assert interval(1000.123456, 0.01, "MeV") == "1000.123 ± 0.020 MeV"
