import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse, stats

from accgui.errors import InputError
from accgui.pulses.morphing import geodesic_path, straight_path
from accgui.pulses.shapes import NOMINAL_STEP_PS, TICKS, Pulse
from accgui.pulses.transport import (
    emission_times_ps,
    exact_geodesic,
    path_ratio,
    timed_w2_ps,
    w2_ps,
)

TIME = TICKS * NOMINAL_STEP_PS


def gaussian(mean, sigma):
    return np.exp(-(((TIME - mean) / sigma) ** 2) / 2)


@given(*[st.floats(-4, 4), st.floats(0.8, 3)] * 2)
def test_w2_between_gaussians_has_its_closed_form(mean_a, sigma_a, mean_b, sigma_b):
    distance = w2_ps(gaussian(mean_a, sigma_a), gaussian(mean_b, sigma_b))
    assert distance == pytest.approx(np.hypot(mean_a - mean_b, sigma_a - sigma_b), abs=0.01)


def test_w2_agrees_with_transport_solved_as_a_linear_programme():
    first = (np.abs(np.abs(TIME) - 8) < 3) * (1 + TIME / 20)  # two blocks, dark between
    second = gaussian(-3, 2) + 0.5 * gaussian(5, 3)
    time, *masses = (values.reshape(128, 4).mean(axis=1) for values in (TIME, first, second))
    ones, eye = np.ones((1, 128)), sparse.eye(128)
    plan = optimize.linprog(
        np.square(time[:, None] - time).ravel(),
        A_eq=sparse.vstack([sparse.kron(eye, ones), sparse.kron(ones, eye)]),
        b_eq=np.concatenate([1e3 * mass / mass.sum() for mass in masses]),
    )
    assert w2_ps(first, second) == pytest.approx(np.sqrt(plan.fun / 1e3), rel=2e-3)


def test_w2_in_real_time_sees_the_duration():
    short, long = (Pulse(gaussian(0, 2), factor * NOMINAL_STEP_PS) for factor in (1, 3))
    assert timed_w2_ps(short, long) == pytest.approx(4, rel=1e-3)
    assert timed_w2_ps(short, Pulse(long.profile, 1, is_timed=False)) is None


def test_the_geodesic_between_gaussians_is_gaussian():
    path = exact_geodesic(gaussian(-4, 1), gaussian(2, 3), np.linspace(0, 1, 5))
    assert path[2] == pytest.approx(gaussian(-1, 2), abs=0.02)
    assert path_ratio(path) == pytest.approx(1, abs=1e-3)


def test_latent_geodesics_join_their_ends_and_beat_straight_lines(model, held_out):
    pairs = model.atlas.latents[held_out[0]][::10].reshape(-1, 2, 32)
    paths = [geodesic_path(model.autoencoder, *pair) for pair in pairs]
    for path, pair in zip(paths, pairs, strict=True):
        assert path.latents[[0, -1]] == pytest.approx(pair)
        assert path.profiles == pytest.approx(model.autoencoder.decode(path.latents))
        legs = list(map(w2_ps, path.profiles[:-1], path.profiles[1:]))
        assert len(legs) == 19
        assert max(legs) < 1.5 * min(legs)  # ρ is not won by bunching the points
    straight = [straight_path(model.autoencoder, *pair).rho for pair in pairs]
    assert 1 <= np.mean([path.rho for path in paths]) <= 1.004 < np.mean(straight)


def test_a_path_from_a_pulse_to_itself_has_a_ratio_of_one(model):
    assert geodesic_path(model.autoencoder, model.atlas.centre, model.atlas.centre).rho == 1


def test_emission_times_pass_a_ks_test_that_a_wrong_duration_fails():
    def cdf(time):
        return (2 * stats.norm.cdf(time, -6, 4) + 1.5 * stats.norm.cdf(time, 10, 6)) / 3.5

    pulse = Pulse(gaussian(-3, 2) + 0.5 * gaussian(5, 3), 2 * NOMINAL_STEP_PS)
    times = emission_times_ps(pulse, 100_000)
    assert stats.kstest(times, cdf).pvalue > 0.05
    assert stats.kstest(1.03 * times, cdf).pvalue < 1e-6
    with pytest.raises(InputError, match="10,000,000"):
        emission_times_ps(pulse, 10**9)
