import numpy as np
import pytest
from scipy.integrate import solve_ivp

from accgui.machine import load_machine
from accgui.plugins.simulator import feed
from accgui.plugins.simulator.cavity import HALF_BANDWIDTH, NOISE, CavitySource, solve_field
from accgui.plugins.simulator.faults import Fault, FaultBoard
from tests.rf.support import SPEC, simulated

FLAT_TOP = slice(80, 185)


def test_the_field_follows_the_baseband_equation():
    def slope(_, field):
        return HALF_BANDWIDTH * 1.5 - (9 - 4j) * field

    ends = np.arange(1, 101) / 100
    integrated = solve_ivp(slope, (0, 1), [0j], t_eval=ends, rtol=1e-9, atol=1e-12).y[0]
    solved = solve_field(np.full(100, 1.5), np.full(100, 9.0), np.full(100, 4.0))
    np.testing.assert_allclose(solved, integrated, atol=1e-7)


def test_the_fast_path_for_healthy_pulses_gives_the_same_field():
    fast, slow = (CavitySource(SPEC, np.random.default_rng(1)) for _ in range(2))
    np.testing.assert_allclose(fast.field(200), slow.field(200, np.zeros(256)), atol=1e-5)


def test_a_healthy_pulse_has_a_flat_top_with_jitter_and_noise():
    top = simulated(1000)[:, :, FLAT_TOP]
    assert top.mean(axis=(0, 2)) == pytest.approx([1, 0], abs=0.02)
    assert top[:, 0].mean(axis=1).std() == pytest.approx(0.01, rel=0.2)
    assert np.diff(top).std() / np.sqrt(2) == pytest.approx(NOISE, rel=0.05)


def test_each_fault_has_its_published_look():
    assert simulated(20, Fault.QUENCH)[:, 0, 184].max() < 0.6
    assert simulated(20, Fault.DETUNING)[:, 1, FLAT_TOP].mean() > 0.2
    ripple = np.diff(simulated(20, Fault.MULTIPACTING)[:, 0, 140:185], axis=1)
    assert ripple.std() > 1.15 * np.sqrt(2) * NOISE


def test_a_late_taker_gets_longer_arrays_and_a_very_late_one_a_counted_gap(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(feed.time, "monotonic", lambda: now[0])
    machine = load_machine("doublet")
    source = feed.SimulatedFeed(machine, FaultBoard(machine), ["RF:C1:IQ"])

    def ids_at(time):
        now[0] = time
        (update,) = source.take()
        return update.values.reshape(-1, 513)[:, 0]

    assert list(ids_at(0.0)) == [0]
    assert list(ids_at(0.25)) == list(range(1, 251))
    assert source.dropped == 0
    assert ids_at(60.0)[0] == 55_001
    assert source.dropped > 0
