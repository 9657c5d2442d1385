import math
from types import SimpleNamespace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from accgui.errors import MachineError
from accgui.machine import (
    ChannelInfo,
    GateBusyError,
    GateClosedError,
    HoldError,
    Machine,
    MachineSpec,
    OutsideChangeError,
    Reading,
    State,
    Station,
    Travel,
)
from accgui.machine.claims import claim
from accgui.machine.spec import KnobSpec
from accgui.machine.survey import survey
from accgui.records.archive import Archive
from tests.support.bench import MACHINE, Bench
from tests.support.commands import wait_until


def test_a_machine_starts_read_only():
    bench = Bench(Archive())
    with pytest.raises(GateClosedError, match="read-only"):
        bench.station.move({"a": 1}, "test")
    assert bench.writes == []


def test_only_the_armed_knobs_move(bench):
    bench.gate.disarm("test")
    bench.gate.arm(["a"])
    with pytest.raises(GateClosedError, match="b is not armed"):
        bench.station.move({"a": 1, "b": 1}, "test")
    assert bench.writes == []


@pytest.mark.parametrize("value", [math.nan, math.inf, 10.001, -11])
def test_one_bad_value_refuses_the_whole_move(bench, value):
    """Badger lets NaN through its bounds check."""
    with pytest.raises(MachineError, match="b: "):
        bench.station.move({"a": 1, "b": value}, "test")
    assert bench.writes == []


def test_a_long_move_is_a_straight_ramp(bench):
    assert bench.station.move({"a": 6, "b": -3}, "test") == {"a": 6, "b": -3}
    assert [to for channel, _, to in bench.writes if channel == "A"] == [2, 4, 6]
    assert [to for channel, _, to in bench.writes if channel == "B"] == [-1, -2, -3]


def test_whole_number_knobs_are_rounded_within_their_step(bench):
    bench.backend.infos["A"] = ChannelInfo(is_integer=True)
    assert bench.station.move({"a": 4.7}, "test") == {"a": 5}
    assert all(to == int(to) and abs(to - before) <= 2 for _, before, to in bench.writes)


def test_drive_limits_are_read_afresh_for_each_step(bench):
    bench.on_write(1, lambda: bench.backend.infos.update(A=ChannelInfo((-3, 3))))
    with pytest.raises(MachineError, match="outside its limits"):
        bench.station.move({"a": 6}, "test")
    assert bench.position["a"] == 2


def test_a_rounded_start_on_a_limit_is_no_violation(bench):
    bench.backend.infos["B"] = ChannelInfo(precision=2**-23)
    bench.backend.setpoints["B"] = 10.0000005
    assert bench.station.move({"b": 5}, "test") == {"b": 5}


def test_each_write_is_in_the_journal_before_it_is_sent(bench):
    outcomes = []
    bench.backend.after_write = lambda: outcomes.append(bench.archive.journal.writes()[-1].outcome)
    bench.station.move({"a": 3}, "a reason")
    assert outcomes == ["unknown", "unknown"]
    assert [(w.before, w.target, w.why, w.outcome) for w in bench.archive.journal.writes()] == [
        (0, 1.5, "a reason", "confirmed"),
        (1.5, 3, "a reason", "confirmed"),
    ]


def test_a_write_that_cannot_be_journalled_is_not_sent(bench):
    with bench.archive.database.transaction() as sql:
        sql.execute(
            "CREATE TRIGGER t BEFORE INSERT ON writes BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
    with pytest.raises(MachineError, match="could not be journalled"):
        bench.station.move({"a": 1}, "test")
    assert bench.writes == []
    assert not bench.gate.is_armed


def test_stop_acts_between_two_knobs_of_one_step(bench):
    bench.on_write(1, lambda: bench.gate.disarm("Stop"))
    with pytest.raises(GateClosedError, match="Stop"):
        bench.station.move({"a": 1, "b": 1}, "test")
    assert len(bench.writes) == 1
    assert [w.outcome for w in bench.archive.journal.writes()] == ["unconfirmed", "not sent"]


def test_arming_again_does_not_revive_a_stopped_ramp(bench):
    bench.on_write(1, lambda: (bench.gate.disarm("Stop"), bench.gate.arm()))
    with pytest.raises(GateClosedError):
        bench.station.move({"a": 8}, "test")
    assert len(bench.writes) == 1


def test_an_unconfirmed_write_disarms_and_is_never_repeated(bench):
    bench.backend.frozen.add("B")
    with pytest.raises(MachineError, match=r"b was set to 1, but after 0\.3 s B reads 0"):
        bench.station.move({"b": 1}, "test")
    assert len(bench.writes) == 1
    assert not bench.gate.is_armed


def test_one_writer_at_a_time(bench):
    with bench.gate.take_turn("a script"), pytest.raises(GateBusyError, match="a script"):
        bench.station.move({"a": 1}, "test")
    assert bench.station.move({"a": 1}, "test") == {"a": 1}


def test_a_knob_turned_since_the_preview_is_not_overwritten(bench):
    bench.backend.setpoints["A"] = 0.5
    with pytest.raises(OutsideChangeError, match="a was turned from outside"):
        bench.station.move({"a": 1}, "test", expected={"a": 0})
    assert bench.writes == []


def test_only_a_restore_moves_without_the_permits(bench):
    bench.on_write(1, lambda: bench.backend.outputs.update(BEAM=lambda: 0))
    with pytest.raises(HoldError, match="permit beam"):
        bench.station.move({"a": 6}, "test")
    assert bench.position["a"] == 2
    assert bench.station.move({"a": -4}, "restore", is_restore=True) == {"a": -4}


def test_a_step_of_the_iocs_clock_does_not_cut_short_the_wait_for_a_permits_scan():
    stamps = [1, 2, 2.000001, 3, 3, 3, 3, 4]
    backend = SimpleNamespace(read=lambda channels: [Reading(1, stamps.pop(0))])
    machine = Machine(MachineSpec.model_validate(MACHINE | {"timeout": 60}), backend)
    for _ in range(4):
        machine.require_permits()
    machine.next_permit_scan()()
    assert stamps == []


def test_losing_a_knob_disarms_an_idle_console(bench):
    bench.backend.states["C"] = State.SILENT
    wait_until(lambda: not bench.gate.is_armed)
    bench.backend.states.clear()
    with pytest.raises(GateClosedError):
        bench.station.move({"a": 1}, "test")


def test_two_consoles_cannot_arm_the_same_channel(bench):
    second = Bench(Archive())
    with pytest.raises(MachineError, match="armed by another console"):
        second.gate.arm(["b"])
    bench.gate.disarm("test")
    second.gate.arm(["b"])
    assert second.gate.armed_knobs == {"b"}


def test_another_spelling_of_an_armed_channel_is_refused_too():
    with claim(["Q1", "pva://Q1"]), pytest.raises(MachineError, match="armed by another"):
        claim(["pva://Q1.VAL"])


def test_a_permit_may_be_named_like_a_reading(bench):
    document = MACHINE | {"permits": {"size": {"channel": "BEAM", "above": 0.5}}}
    bench.gate.disarm("test")
    spec = MachineSpec.model_validate(document)
    with Station(spec, bench.archive.journal, bench.backend) as station:
        station.gate.arm()
        assert station.monitor["size"].value == 14
        assert [row.channel for row in survey(station) if row.name == "size"] == ["SIZE", "BEAM"]
        assert station.move({"b": 1}, "test") == {"b": 1}
        bench.backend.outputs["BEAM"] = lambda: 0
        with pytest.raises(HoldError, match=r"permit size \(BEAM\) is not met"):
            station.move({"b": 2}, "test")


class AnyUseOfTheGate(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.bench = Bench(Archive())
        self.journalled_before = len(self.bench.archive.journal.writes())
        self.is_armed = False
        self.limit = 10
        self.bench.backend.after_write = self.check_write
        self.violations = []
        self.stop_in = math.inf

    def check_write(self):
        channel, before, to = self.bench.writes[-1]
        is_within = abs(to) <= (self.limit if channel == "A" else 10)
        if not (self.is_armed and is_within and (channel != "A" or abs(to - before) <= 2)):
            self.violations.append(self.bench.writes[-1])
        self.stop_in -= 1
        if self.stop_in == 0:
            self.stop()

    @rule()
    def arm(self):
        self.bench.gate.arm()
        self.is_armed = True

    @rule()
    def stop(self):
        self.bench.gate.disarm("Stop")
        self.is_armed = False

    @rule(writes=st.integers(1, 6))
    def stop_during_a_move(self, writes):
        self.stop_in = writes

    @rule(limit=st.floats(1, 10))
    def change_drive_limits(self, limit):
        self.limit = limit
        self.bench.backend.infos["A"] = ChannelInfo((-limit, limit))

    @rule(a=st.floats(-11, 11), b=st.floats(-10, 10) | st.floats())
    def move(self, a, b):
        is_allowed = max(abs(a), abs(self.bench.position["a"])) <= self.limit and abs(b) <= 10
        try:
            reached = self.bench.station.move({"a": a, "b": b}, "test")
        except MachineError:
            assert not (is_allowed and self.is_armed)  # a gate that refused all would be safe too
            return
        assert reached == self.bench.position == pytest.approx({"a": a, "b": b})

    @invariant()
    def every_write_was_allowed_and_journalled(self):
        assert self.violations == []
        journal = self.bench.archive.journal.writes()[self.journalled_before :]
        sent = [(w.channel, w.before, w.target) for w in journal if w.outcome != "not sent"]
        assert sent == self.bench.writes

    def teardown(self):
        self.bench.close()


TestAnyUseOfTheGate = AnyUseOfTheGate.TestCase
TestAnyUseOfTheGate.settings = settings(max_examples=25, stateful_step_count=20)


def test_a_knob_that_reads_just_past_its_limit_can_still_go_back():
    knob = KnobSpec(channel="Q", limits=(-8, 8), tolerance=0.05)
    assert Travel("Q", knob, ChannelInfo()).admit(8.003) == 8
    with pytest.raises(MachineError, match="outside its limits"):
        Travel("Q", knob, ChannelInfo()).admit(8.06)
