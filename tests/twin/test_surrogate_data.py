"""Splits, the trusted region, and runs as training data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from accgui.records.runs import Evaluation, RunRecord, Status
from accgui.twin.surrogate.domain import Domain
from accgui.twin.surrogate.samples import Samples, cleaned, from_runs, setting_groups
from accgui.twin.surrogate.splits import Splits


@given(st.sampled_from([5, 6, 40, 450, 1600]), st.integers(1, 4), st.integers(0, 1000))
def test_repeats_never_straddle_a_split(settings, most_repeats, seed):
    rng = np.random.default_rng(seed)
    which = rng.permutation(np.arange(settings).repeat(rng.integers(1, most_repeats + 1, settings)))
    groups = setting_groups(rng.normal(size=(settings, 3))[which])
    splits = Splits.of(groups, rng)
    fitted, checked = splits.among(4, groups, rng)
    for parts in zip(fitted, checked, splits.held_out.repeat(4, axis=0), strict=True):
        assert (np.sum(parts, axis=0) == 1).all()
        assert sum(len(set(which[part])) for part in parts) == settings
        assert parts[0].any() and parts[1].any()


@pytest.mark.parametrize("inputs", [2, 6])
def test_a_hole_inside_the_box_is_untrusted(inputs):
    points = np.random.default_rng(0).uniform(-1, 1, (6000, inputs))
    radius = np.hypot(points[:, 0], points[:, 1])
    units = np.geomspace(1e-4, 1e4, inputs)
    sampled = points[radius > 0.6] * units
    domain = Domain.around(sampled[:1500])
    assert domain.contains(sampled[1500:]).mean() > 0.97
    assert not domain.contains(points[radius < 0.35] * units).any()
    assert not domain.contains(1.2 * np.sign(points) * units).any()


def test_settings_that_break_a_relation_of_three_inputs_are_untrusted():
    free = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    tied = np.column_stack([free, free.sum(1)])
    domain = Domain.around(tied[:400])
    assert domain.contains(tied[400:]).mean() > 0.95
    assert not domain.contains(tied / 2 + [0, 0, 0.4]).any()


def test_the_gaps_of_a_coarse_grid_are_trusted():
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 5)] * 3), axis=-1).reshape(-1, 3)
    assert Domain.around(grid).contains(np.random.default_rng(0).random((500, 3))).all()


def test_a_wild_input_is_left_out():
    x = np.linspace(0, 1, 50)[:, None]
    x[7] = 1e9
    kept = cleaned(Samples(("a",), ("b",), x, x.copy(), "a test"))
    assert kept.x.max() == 1
    assert "1 row of 50 left out: an input is wildly off." in kept.notes


def test_runs_that_tuned_different_knobs_make_one_table():
    def run(knob, start, rows):
        routine = {"vocs": {"variables": {knob: [0, 9]}}}
        return RunRecord("r", "line", routine, start, {"size": "mm"}, tuple(rows))

    lost = Evaluation({"Q1": 3, "size": 0}, Status.LOST_BEAM)
    samples = from_runs(
        [
            run("Q1", {"Q1": 0, "Q2": 5}, [Evaluation({"Q1": 1, "size": 2}), lost]),
            run("Q2", {"Q1": 8, "Q2": 0}, [Evaluation({"Q2": 4, "size": 6})]),
        ]
    )
    assert (samples.inputs, samples.outputs) == (("Q1", "Q2"), ("size",))
    np.testing.assert_equal(samples.as_table().to_numpy(), [[1, 5, 2], [np.nan] * 3, [8, 4, 6]])
    assert samples.variables(samples.outputs, samples.y)[0].unit == "mm"
