import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.decomposition import PCA

from accgui.errors import InputError
from accgui.plugins.simulator.faults import Fault
from accgui.rf.alarms import Judge, Sensitivity
from accgui.rf.explain import explain
from accgui.rf.features import hand_features
from accgui.rf.states import State
from accgui.rf.validation import curves
from tests.rf.support import shipped, simulated

NORMAL = simulated(4000, seed=1)


def states_of(pulses, chance=None):
    return Judge(shipped(), chance or shipped().chance).judge(pulses)[1]


def test_normal_pulses_raise_no_alarm_and_no_drift():
    judge = Judge(shipped(), shipped().chance)
    assert not judge.judge(NORMAL)[1].any()
    assert not judge.is_drifting


@pytest.mark.parametrize("fault", [Fault.QUENCH, Fault.DETUNING, Fault.MULTIPACTING])
def test_one_gross_pulse_alarms_at_once(fault):
    pulses = np.concatenate([NORMAL[:10], simulated(1, fault), NORMAL[10:20]])
    assert list(np.flatnonzero(states_of(pulses))) == [10]


def test_a_short_fault_is_not_diluted_as_it_is_in_a_mean_error():
    spiked = NORMAL[:300].copy()
    spiked[:, 0, 130] += 0.035
    pca = PCA(16).fit(simulated(2000).reshape(2000, -1))

    def mean_error(pulses):
        flat = pulses.reshape(len(pulses), -1)
        return np.mean((flat - pca.inverse_transform(pca.transform(flat))) ** 2, axis=1)

    def found(score):
        return np.mean(score(spiked) > np.quantile(score(NORMAL), 0.999))

    assert found(shipped().score) > 0.9
    assert found(mean_error) < 0.3


def test_the_published_percentile_alarms_on_one_pulse_in_twenty():
    chance = Sensitivity(percentile=95).chance(1000)
    assert np.mean(states_of(NORMAL, chance) != 0) == pytest.approx(0.05, abs=0.012)
    assert Sensitivity().chance(1000) == 1 / 28_800_000


def test_a_faint_persistent_fault_accumulates_evidence():
    faint = NORMAL[:200].copy()
    faint[:, 0, 120:136] += 0.005
    states = states_of(faint)
    assert State.FAULT not in states
    assert np.flatnonzero(states == State.PERSISTENT_FAULT)[0] < 50


def test_evidence_does_not_depend_on_how_the_pulses_are_batched():
    faint = NORMAL[:200].copy()
    faint[50:, 0, 120:136] += 0.005
    judge = Judge(shipped(), shipped().chance)
    in_parts = np.concatenate([judge.judge(part)[1] for part in np.array_split(faint, 37)])
    np.testing.assert_array_equal(in_parts, states_of(faint))


def test_a_slow_change_of_amplitude_is_drift():
    judge = Judge(shipped(), shipped().chance)
    judge.judge(NORMAL * np.float32(1.025))
    assert judge.is_drifting


@given(st.integers(0, 299))
def test_a_score_comes_from_its_pulse_alone(row):
    together = shipped().score(NORMAL[:300])[row]
    assert shipped().score(NORMAL[row : row + 1])[0] == pytest.approx(together, abs=1e-3)


@pytest.mark.parametrize(("dtype", "highest"), [(np.float32, 38), (np.float64, 308)])
def test_scores_stay_finite_and_never_saturate(dtype, highest):
    pulses = np.repeat(NORMAL[:1], highest + 1, axis=0).astype(dtype)
    pulses[:, 0, 100] = 10.0 ** np.arange(highest + 1) + 1
    scores = shipped().score(pulses)
    assert np.isfinite(scores).all()
    assert (np.diff(scores) > 0).all()


def test_each_broken_measurement_is_a_state_of_its_own():
    pulses = NORMAL[:8].copy()
    pulses[1, 0, 100:120] = 0
    pulses[2, 1, 100:112] = pulses[2, 1, 100]
    pulses[3, 0] = pulses[3, 0].clip(max=0.95)
    pulses[4, 1, 7] = np.nan
    pulses[5] = 0.005 * np.random.default_rng(0).standard_normal((2, 256))
    pulses[6] = 0
    assert [State(state).text for state in states_of(pulses)] == [
        *("normal", "dropout", "stuck", "clipped", "not a number", "RF off", "dropout", "normal")
    ]
    assert (shipped().score(pulses)[1:7] > shipped().threshold).all()


def test_pulses_of_another_shape_are_refused():
    with pytest.raises(InputError, match="2 signals × 256 samples, not of 2 signals × 200"):
        shipped().score(NORMAL[:, :, :200])


@pytest.mark.parametrize(
    ("signal", "change", "words"),
    [
        (0, np.full(40, -0.3), "I falls by 3"),
        (1, np.full(40, 0.03), "Q rises by"),
        (0, 0.1 * np.cos(np.arange(40)), "I swings by"),
        (1, np.array([0.2]), "Q spikes by"),
    ],
)
def test_an_explanation_says_where_and_how(signal, change, words):
    pulse = NORMAL[0].copy()
    pulse[signal, 110 : 110 + len(change)] += change
    found = explain(shipped(), pulse, State.FAULT)
    assert found.text.startswith(words)
    assert found.span == pytest.approx((110, 109 + len(change)), abs=3)
    np.testing.assert_allclose(found.reconstruction, NORMAL[0], atol=0.025)


def test_hand_features_of_a_known_pulse():
    field = np.r_[np.zeros(50), 2 * np.exp(1j * np.radians(np.linspace(175, 185, 150)))]
    features = hand_features(np.array([field.real, field.imag]), ["I", "Q"])
    assert features == pytest.approx((2, 10, 0.75))


@given(*[st.lists(st.integers(0, 9), min_size=1, max_size=30)] * 2)
def test_the_curves_agree_with_scikit_learn(normal, faults):
    truth, found = [0] * len(normal) + [1] * len(faults), curves(np.array(normal), np.array(faults))
    assert found.roc_auc == pytest.approx(metrics.roc_auc_score(truth, normal + faults))
    assert found.pr_auc == pytest.approx(metrics.average_precision_score(truth, normal + faults))
