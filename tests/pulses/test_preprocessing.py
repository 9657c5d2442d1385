import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from accgui.errors import InputError
from accgui.pulses.preprocessing import preprocess
from accgui.pulses.shapes import NOMINAL_STEP_PS, TICKS, full_width

TIME = np.linspace(-30, 40, 900)


def two_peaks(time):
    return np.exp(-((time / 3) ** 2)) + 0.6 * np.exp(-(((time - 7) / 2) ** 2))


CLEAN = preprocess(two_peaks(TIME), TIME)


def test_a_gaussian_takes_its_known_form_and_keeps_its_duration():
    pulse = preprocess(7 * 0.5 ** (((TIME - 5) / 3) ** 2), TIME)
    assert pulse.profile == pytest.approx(0.01 ** ((TICKS * NOMINAL_STEP_PS / 15) ** 2), abs=1e-3)
    assert pulse.fwhm_ps == pytest.approx(6, rel=1e-3)


def test_the_centroid_is_centred_and_the_support_is_30_ps():
    assert np.average(TICKS, weights=CLEAN.profile) == pytest.approx(0, abs=0.05)
    assert full_width(CLEAN.profile, 0.01) * NOMINAL_STEP_PS == pytest.approx(30, abs=0.05)


def test_a_lopsided_pulse_widens_the_window_and_keeps_its_tail():
    pulse = preprocess(np.exp(-np.logaddexp(-5 * TIME, TIME / 4)), TIME)
    assert pulse.profile[-1] < 0.01 < pulse.profile[-20]
    assert np.average(TICKS, weights=pulse.profile) == pytest.approx(0, abs=0.5)


@given(st.floats(-25, 25), st.floats(-3, 3), st.floats(-2, 2), st.floats(-1e3, 1e3))
def test_gain_baseline_and_time_scale_do_not_change_the_shape(gain, stretch, baseline, shift):
    pulse = preprocess(10**gain * (two_peaks(TIME) + baseline), 10**stretch * (TIME + shift))
    assert pulse.profile == pytest.approx(CLEAN.profile, abs=1e-3)
    assert pulse.fwhm_ps == pytest.approx(10**stretch * CLEAN.fwhm_ps, rel=1e-3)


UNEVEN = np.random.default_rng(0).uniform(-30, 40, 900)


@pytest.mark.parametrize(
    ("values", "time"),
    [
        pytest.param(two_peaks(TIME)[::-1], TIME[::-1], id="reversed"),
        pytest.param(two_peaks(UNEVEN), UNEVEN, id="uneven and shuffled"),
        pytest.param(two_peaks(TIME).repeat(2), TIME.repeat(2), id="repeated times"),
        pytest.param(two_peaks(TIME) + 0.1 + 5e-4 * TIME, TIME, id="sloping baseline"),
        pytest.param(0.02 - two_peaks(TIME), TIME, id="negative-going"),
        pytest.param(two_peaks(TIME[::5]), TIME[::5], id="coarse"),
    ],
)
def test_measured_forms_give_the_same_pulse(values, time):
    pulse = preprocess(values, time)
    assert pulse.profile == pytest.approx(CLEAN.profile, abs=0.02)
    assert pulse.fwhm_ps == pytest.approx(CLEAN.fwhm_ps, rel=0.01)


@pytest.mark.parametrize("noise", [0.003, 0.01, 0.03])
def test_noise_does_not_stretch_the_support(noise):
    random = np.random.default_rng(0)
    for _ in range(30):
        pulse = preprocess(two_peaks(TIME) + random.normal(-0.1, noise, TIME.size), TIME)
        assert pulse.profile.min() >= 0
        assert pulse.step_ps == pytest.approx(CLEAN.step_ps, rel=0.05 + 4 * noise)


def test_a_pulse_that_fills_its_record_is_not_taken_for_a_baseline():
    time = np.linspace(-1, 1, 200)
    assert preprocess(1 - time**2, time).fwhm_ps == pytest.approx(np.sqrt(2), rel=0.01)


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ([], "is empty"),
        ([np.nan] * 9, "is empty"),
        ([0] * 9, "is all zero"),
        ([3] * 9, "is constant"),
        ([0, 1, 0], "has 3 samples"),
        (np.random.default_rng(0).normal(size=500), "holds no pulse"),
    ],
)
def test_a_useless_profile_is_named(values, complaint):
    with pytest.raises(InputError, match=f"shot 7 {complaint}"):
        preprocess(np.array(values), name="shot 7")


@given(arrays(float, st.integers(0, 60)))
def test_any_numbers_give_a_valid_pulse_or_a_message(values):
    try:
        pulse = preprocess(values)
    except InputError:
        return
    assert pulse.profile.min() >= 0
    assert pulse.profile.max() == 1
    assert 0 < pulse.step_ps < np.inf
