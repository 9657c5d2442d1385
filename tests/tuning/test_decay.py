import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from accgui.tuning.decay import DecayChain, NetRate

half_life = st.floats(0.1, 100)


def integrated(half_lives, activities, implanting, elapsed_s):
    """From the numbers of nuclei, where the product works with activities."""
    rates = math.log(2) / np.array(half_lives)

    def slope(_, nuclei):
        parent, daughter = rates * nuclei
        return implanting - parent, parent - daughter

    solution = solve_ivp(slope, (0, elapsed_s), activities / rates, "LSODA", rtol=1e-10, atol=1e-10)
    return rates * solution.y[:, -1]


@given(half_life, half_life, st.floats(0, 1e3), st.floats(0.01, 60))
@example(5, 5, 100, 7)
@example(5, 5 + 1e-12, 0, 7)
def test_the_chain_agrees_with_its_differential_equations(parent, daughter, implanting, elapsed_s):
    ours = DecayChain((parent, daughter)).advance(300, 40, implanting, elapsed_s)
    theirs = integrated((parent, daughter), np.array([300, 40]), implanting, elapsed_s)
    assert ours == pytest.approx(theirs, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("half_lives", [(1.8, 14.5), (20, 3), (6, 6)])
def test_the_net_rate_is_not_flattered_by_earlier_settings(half_lives):
    times = np.array([0, 1, 3, 6, 10, 16, 25, 40.0])
    start = np.array([900.0, 700.0])
    beam_off = [start.sum() + 5] + [
        integrated(half_lives, start, 0, t).sum() + 5 for t in times[1:]
    ]
    net_rate = NetRate(DecayChain(half_lives), times, beam_off)
    activities, now = integrated(half_lives, start, 0, 40), 40
    for implanting, dwell_s in [(1000, 10), (2000, 30), (10, 8), (0, 12), (400, 10)]:
        activities, now = integrated(half_lives, activities, implanting, dwell_s), now + dwell_s
        net, background = net_rate.observe(now, activities.sum() + 5)
        assert net == pytest.approx(implanting, abs=0.1)
        assert 5 < background <= activities.sum() + 5.1
