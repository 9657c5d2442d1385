"""One cavity's watch, fed by hand, on a clock that the test turns."""

import time

import h5py
import numpy as np
import pytest

from accgui.plugins.simulator.faults import Fault
from accgui.records.database import StorageError
from accgui.records.models import ModelStore
from accgui.rf import events
from accgui.rf.cavity import CavityWatch
from accgui.rf.events import EventStore
from accgui.rf.library import Cavity
from accgui.rf.recorder import STORM_EVENTS
from accgui.rf.replay import replay_event
from accgui.rf.settings import Settings
from accgui.rf.states import State
from tests.rf.support import SPEC, batched, shipped, simulated

NORMAL = simulated(60)


class Rig:
    def __init__(self, monkeypatch):
        self.now, self.sent = 1000.0, 0
        monkeypatch.setattr(time, "time", lambda: self.now)
        self.store = EventStore()
        self.watch = CavityWatch(Cavity("linac", "C1", SPEC), self.store, Settings())
        self.watch.is_connected = True

    def send(self, pulses, after_s=0.1):
        self.now += after_s
        self.watch.take([batched(pulses, self.sent)] if len(pulses) else [], self.now)
        self.sent += len(pulses)
        return self.watch.status(self.now)

    def stage(self, pulses):
        """One whole event."""
        self.send(pulses)
        self.send(NORMAL, after_s=3)
        return self.store.event(self.watch.recorder.event.id)


@pytest.fixture
def rig(monkeypatch):
    rig = Rig(monkeypatch)
    yield rig
    rig.store.close()


def test_the_shipped_model_is_used_once_it_fits_and_every_pulse_is_scored(rig):
    assert rig.send(NORMAL[:10]).state is State.NO_MODEL
    status = rig.send(NORMAL[10:])
    assert (status.state, status.scored, status.model.number) == (State.NORMAL, 60, 0)
    assert "simulated pulses" in status.remark


@pytest.mark.parametrize(
    "pulses",
    [1.1 * NORMAL, np.roll(NORMAL, 2, axis=2), NORMAL + np.diff(simulated(61, seed=1), axis=0)],
)
def test_the_shipped_model_is_never_applied_to_a_cavity_that_it_does_not_fit(rig, pulses):
    status = rig.send(pulses)
    assert (status.state, status.scored, status.is_latched) == (State.NO_MODEL, 0, False)
    assert "does not fit" in status.remark


def test_silence_and_a_disconnect_are_not_normal(rig):
    rig.send(NORMAL)
    assert rig.send([], after_s=3).state is State.NO_PULSES
    rig.watch.is_connected = False
    assert rig.send([]).state is State.DISCONNECTED


def test_a_buffer_that_repeats_is_stuck(rig):
    rig.send(NORMAL)
    assert rig.send(NORMAL[[0] * 30]).state is State.STUCK


def test_alarms_group_into_an_event_that_latches_and_is_archived(rig, tmp_path):
    rig.send(NORMAL)
    rig.send(simulated(3, Fault.QUENCH))
    event = rig.stage(simulated(2, Fault.QUENCH))
    status = rig.send(NORMAL)
    assert (status.state, status.is_latched) == (State.NORMAL, True)
    assert (len(rig.store.events()), event.alarms) == (1, 5)
    assert event.text.startswith("I falls by")
    replay = replay_event(rig.store, event.id)
    assert replay.pulses.ids.tolist() == list(range(40, 100))
    assert replay.alarms.tolist() == [20, 21, 22, 23, 24]
    rig.store.annotate(event.id, "quench", "after the trip")
    rig.store.export(event.id, tmp_path / "event.h5")
    with h5py.File(tmp_path / "event.h5") as file:
        np.testing.assert_array_equal(file["pulses"][:20], NORMAL[-20:])
        assert (file.attrs["label"], file.attrs["note"]) == ("quench", "after the trip")


def test_a_few_labels_suggest_the_kind_and_a_new_kind_is_unknown(rig):
    rig.send(NORMAL)
    kinds = Fault.QUENCH, Fault.DETUNING, Fault.MULTIPACTING
    for kind in kinds * 2:
        event = rig.stage(simulated(2, kind, seed=rig.sent))
        rig.store.annotate(event.id, str(kind), "")
    arc = NORMAL[:2].copy()
    arc[:, 0, 150:153] -= 0.5
    staged = [rig.stage(simulated(2, kind, seed=7)).id for kind in kinds] + [rig.stage(arc).id]
    suggestions = {event.id: event.suggestion for event in rig.store.events()}
    assert [suggestions[number] for number in staged] == [*kinds, "unknown"]


def test_a_storm_joins_one_event_and_keeps_the_first(rig):
    rig.send(NORMAL)
    for _ in range(STORM_EVENTS + 5):
        last = rig.stage(simulated(1, Fault.QUENCH))
    assert (len(rig.store.events()), last.alarms) == (STORM_EVENTS, 6)


def test_the_archive_is_bounded_and_keeps_what_is_labelled(rig, home, monkeypatch):
    monkeypatch.setattr(events, "MOST_BYTES", 500_000)
    rig.send(NORMAL)
    rig.store.annotate(rig.stage(simulated(1, Fault.QUENCH)).id, "quench", "")
    for _ in range(12):
        rig.stage(simulated(1, Fault.QUENCH))
    assert [event.id for event in rig.store.events()] == [13, 12, 11, 1]
    rig.store.close()
    assert (home / "rf-events.sqlite").stat().st_size < 800_000


def test_an_alarm_latches_even_on_a_full_disk(rig, monkeypatch):
    def refuse(*_):
        raise StorageError("database or disk is full")

    monkeypatch.setattr(rig.store, "save", refuse)
    rig.send(NORMAL)
    rig.send(simulated(1, Fault.QUENCH))
    assert rig.send(NORMAL, after_s=3).is_latched
    assert "disk is full" in rig.watch.recorder.problem


def test_the_first_own_model_can_be_rolled_back_to_the_shipped_one():
    cavity = Cavity("linac", "C1", SPEC)
    cavity.use(cavity.add(shipped().model, cavity.in_use()[0]))
    assert ModelStore("rf").versions(cavity.model_name) == [1, 2]
    cavity.use(cavity.versions()[0])
    assert cavity.in_use()[0].number == 1
