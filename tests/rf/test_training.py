import numpy as np
import pytest
from scipy.signal import lfilter

from accgui.errors import InputError
from accgui.records.models import hash_data
from accgui.rf.alarms import Judge
from accgui.rf.detector import Detector
from accgui.rf.layout import Options
from accgui.rf.library import objection
from accgui.rf.states import State
from accgui.rf.training import train
from tests.rf.support import bells


def alarms(detector, pulses):
    return Judge(detector, detector.chance).judge(pulses)[1]


def with_bump(pulses, size=0.3):
    bumped = pulses.copy()
    bumped[:, -1, pulses.shape[2] // 2 : pulses.shape[2] // 2 + 2] += size
    return bumped


@pytest.mark.parametrize(("signals", "samples"), [(1, 4), (1, 33), (3, 70), (2, 300)])
def test_any_number_of_signals_and_samples(signals, samples):
    detector = Detector(train(bells(150, signals, samples)))
    fresh = bells(200, signals, samples, seed=1)
    assert not alarms(detector, fresh).any()
    assert alarms(detector, with_bump(fresh, 1.5)).all()


@pytest.mark.parametrize(("scale", "offset"), [(1e-15, 0), (1e15, 0), (1, 1e9)])
def test_units_and_offsets_do_not_matter(scale, offset):
    fresh = with_bump(bells(20, seed=1))
    plain = Detector(train(bells(100))).score(fresh)
    scaled = Detector(train(bells(100) * scale + offset)).score(fresh * scale + offset)
    np.testing.assert_allclose(scaled, plain, rtol=0.02)


def test_corrupt_pulses_are_counted_and_faults_are_not_learned():
    pulses = bells(290)
    pulses[:2, 0, 5], pulses[2], pulses[3, 0, 10:22] = np.nan, 0, 0.5
    pulses[100:115] = with_bump(pulses[100:115])
    model = train(pulses, Options(seed=3))
    assert model.card.validation["corrupt"] == {"not a number": 2, "dropout": 1, "stuck": 1}
    assert "Dropped 4 corrupt pulses" in model.card.notes[1]
    assert 15 <= model.card.validation["left_out_as_faults"] <= 17
    assert (model.card.data_hash, model.card.seed) == (hash_data(pulses), 3)
    assert alarms(Detector(model), with_bump(bells(50, seed=1))).all()


def test_long_flat_runs_and_a_constant_signal_are_normal_where_training_had_them():
    def digitised(count, seed):
        pulses = np.round(bells(count, 2, 80, seed) * 100)
        pulses[:, 0, :30], pulses[:, 1] = 0, 7
        return pulses.astype(np.int16)

    detector, fresh = Detector(train(digitised(250, 0))), digitised(300, 1)
    assert not alarms(detector, fresh).any()
    fresh[0, 0, 35:70], fresh[1, 1, 9] = 55, 8
    assert list(alarms(detector, fresh[:2])) == [State.STUCK, State.FAULT]


def test_a_phase_may_wrap():
    def wrapped(count, seed):
        pulses = bells(count, 2, seed=seed)
        pulses[:, 1] = (179 + pulses[:, 1] + 180) % 360 - 180
        return pulses

    detector = Detector(train(wrapped(200, 0), Options(["amplitude", "phase"])))
    assert not alarms(detector, wrapped(200, 1)).any()
    assert alarms(detector, with_bump(wrapped(20, 1))).all()


def test_shapes_that_vary_widely_in_coloured_noise_train_the_hidden_layer():
    rng = np.random.default_rng(0)
    centres, widths = rng.uniform(-1, 1, (2, 1300, 1, 1))
    pulses = np.exp(-(((np.linspace(-3, 3, 64) - centres) / (0.6 + 0.1 * widths)) ** 2))
    pulses += lfilter([0.008], [1, -0.6], rng.standard_normal(pulses.shape))
    detector = Detector(train(pulses[:1000]))
    assert len(detector.scorer.autoencoder.bend)
    assert not alarms(detector, pulses[1000:]).any()
    assert alarms(detector, with_bump(pulses[1000:], 0.3)).all()


def test_mixed_pairs_alarm_unless_the_model_was_told_of_them():
    fresh = bells(200, 2, seed=1)
    fresh[:, 1] = np.roll(fresh[:, 1], 1, axis=0)
    assert alarms(Detector(train(bells(290, 2))), fresh).any()
    assert not alarms(Detector(train(bells(290, 2), Options(mixed_pairs=True))), fresh).any()


def test_a_new_model_is_held_back_if_it_would_learn_a_fault():
    in_use = train(bells(250))
    assert objection(train(bells(250, seed=1), rival=in_use).card.validation) == ""
    faulty = train(with_bump(bells(250, seed=1)), rival=in_use)
    assert "does not find these pulses normal" in objection(faulty.card.validation)


@pytest.mark.parametrize(
    ("pulses", "words"),
    [
        (bells(5), "only 5 pulses"),
        (bells(30, samples=2), "at least 4 samples"),
        (np.zeros((30, 2, 40_000), np.int8), "65,536 values"),
        (np.full((30, 1, 9), np.nan), "0 of 30 pulses are free of NaN"),
        (np.ones((30, 1, 9)), "all the pulses are the same"),
    ],
)
def test_what_cannot_be_learned_is_named(pulses, words):
    with pytest.raises(InputError, match=words):
        train(pulses)
