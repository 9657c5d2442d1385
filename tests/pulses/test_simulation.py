"""The fibre and the laser against known solutions."""

import numpy as np
import pytest

from accgui.machine.waveforms import WaveformSpec
from accgui.plugins.simulator.laser import LaserSource
from accgui.pulses import fibre, laser
from accgui.pulses.dataset import draw_settings, simulate_profiles
from accgui.pulses.preprocessing import preprocess
from accgui.pulses.shapes import full_width

STEP = 0.05
TIME = STEP * (np.arange(2048) - 1024)


def moments(time, power):
    mean = np.average(time, weights=power)
    return mean, np.sqrt(np.average((time - mean) ** 2, weights=power))


def test_a_gaussian_broadens_by_dispersion_as_theory_says():
    t0, beta2, length = 2.0, 0.02, 500.0
    out = fibre.propagate(np.exp(-(TIME**2) / (2 * t0**2)), STEP, length, beta2, 0)
    t1 = t0 * np.hypot(1, beta2 * length / t0**2)
    assert fibre.intensity(out) == pytest.approx(t0 / t1 * np.exp(-(TIME**2) / t1**2), abs=1e-4)


def test_a_soliton_keeps_its_shape_and_only_with_anomalous_dispersion():
    t0, beta2, gamma = 2.0, 0.02, 3e-3
    power = beta2 / (gamma * t0**2) / np.cosh(TIME / t0) ** 2
    period = np.pi / 2 * t0**2 / beta2
    kept, spread = (
        fibre.intensity(fibre.propagate(np.sqrt(power), STEP, period, sign * beta2, gamma))
        for sign in (-1, 1)
    )
    assert kept == pytest.approx(power, abs=3e-3 * power.max())
    assert spread.max() < 0.6 * power.max()


def test_kerr_phase_follows_the_power():
    field = np.exp(-(TIME**2) / 8)
    out = fibre.propagate(field, STEP, 100, 0, 0.02)
    assert out == pytest.approx(field * np.exp(2j * field**2), abs=1e-4)


def test_every_drawn_pulse_keeps_its_energy_and_stays_on_the_grid():
    settings = draw_settings(200, np.random.default_rng(0))
    time, power = laser.simulate(settings)
    assert np.trapezoid(power, time) == pytest.approx(settings["energy_pj"], rel=1e-3)
    assert (power[:, [0, -1]].max(axis=1) < 0.005 * power.max(axis=1)).all()
    assert set(settings["family"]) == {0, 1, 2, 3, 4}
    assert (settings["fibre_m"] > 0).sum() == 100


@pytest.mark.parametrize("family", range(5), ids=laser.FAMILIES)
def test_each_envelope_has_the_width_asked_for(family):
    (time,), (power,) = laser.simulate(laser.laser_settings(family=family, width_ps=7, blur=0.001))
    assert full_width(power) * (time[1] - time[0]) == pytest.approx(7, rel=0.015)


def test_spectral_phase_moves_and_widens_a_gaussian_by_its_group_delay():
    gdd, tod, fod, sigma = 3.0, 4.0, 5.0, 4 / np.sqrt(8 * np.log(2))
    settings = laser.laser_settings(width_ps=4, blur=0, gdd_ps2=gdd, tod_ps3=tod, fod_ps4=fod)
    (time,), (power,) = laser.simulate(settings)
    omega = np.linspace(-4, 4, 2001)
    delay = gdd * omega + tod * omega**2 / 2 + fod * omega**3 / 6
    mean, spread = moments(delay, np.exp(-2 * (omega * sigma) ** 2))
    assert moments(time, power) == pytest.approx((mean, np.hypot(sigma, spread)), rel=1e-3)


def test_the_stacker_adds_delayed_intensities():
    settings = laser.laser_settings(width_ps=4, blur=0, copies=2, delay_ps=6, copy_ratio=0.5)
    (time,), (power,) = laser.simulate(settings)
    expected = 0.5 ** (((time + 3) / 2) ** 2) + 0.5 * 0.5 ** (((time - 3) / 2) ** 2)
    assert power / power.max() == pytest.approx(expected / expected.max(), abs=1e-3)


def test_stretched_settings_give_the_same_shape_for_longer():
    settings = draw_settings(20, np.random.default_rng(1))
    short = simulate_profiles(settings)
    long = simulate_profiles(laser.stretched(settings, np.full(20, 2.5)))
    assert long.profiles == pytest.approx(short.profiles, abs=2e-3)
    assert long.steps_ps == pytest.approx(2.5 * short.steps_ps, rel=1e-3)


def test_the_live_laser_drifts_slowly():
    source = LaserSource(WaveformSpec(channel="L", samples=700), np.random.default_rng(0))
    traces = source.pulses(150, [])
    assert traces.shape == (150, 1, 700)
    widths = np.array([preprocess(trace[0], np.arange(700.0)).fwhm_ps for trace in traces])
    assert np.ptp(widths) > 5 * np.abs(np.diff(widths)).mean() > 0
