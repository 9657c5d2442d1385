"""Who may write, and when: each way for a run to end, pause or hold."""

import itertools
import math

import pytest

from accgui.errors import InputError
from accgui.machine import ChannelInfo, GateClosedError, Reading, State
from accgui.records.runs import Ending, Status
from accgui.tuning.state import Phase
from accgui.workers import WorkerError
from tests.support.commands import wait_until

FAR = {"points": [{"a": 8, "b": 4}]}
CRITICAL = {"constraints": {"loss": ["LESS_THAN", 3]}, "critical": ["loss"]}


def statuses(state):
    return [row.status for row in state.record.evaluations]


def test_the_budget_ends_at_the_best_and_stays_armed(bench):
    state = bench.run(budget=20).execute()
    rows = state.record.evaluations
    assert (state.record.ending, len(rows)) == (Ending.FINISHED, 20)
    assert rows[0].values == {"a": 0, "b": 0, "c": 0, "size": 14, "loss": 0}
    assert bench.position == state.best_setting == pytest.approx({"a": 3, "b": -2}, abs=0.4)
    assert bench.gate.is_armed and not bench.gate.writer
    assert bench.archive.run(state.record.id) == state.record


def test_finish_at_the_start_or_stay(bench):
    bench.run(budget=4, finish="start").execute()
    assert bench.position == {"a": 0, "b": 0}
    bench.run(budget=2, finish="stay", initial=FAR).execute()
    assert bench.position == {"a": 8, "b": 4}


def test_a_read_only_machine_refuses_the_run(bench):
    bench.gate.disarm("test")
    with pytest.raises(GateClosedError, match="a is not armed"):
        bench.run().execute()


def test_a_start_outside_the_hard_limits_refuses_the_run(bench):
    bench.backend.setpoints["B"] = 12
    with pytest.raises(InputError, match="b: 12 is outside its limits"):
        bench.run().execute()
    assert bench.writes == []


def test_drive_limits_clip_the_ranges_with_a_notice(bench, caplog):
    bench.backend.infos["A"] = ChannelInfo((-1, 1))
    state = bench.run().execute()
    assert max(abs(to) for channel, _, to in bench.writes if channel == "A") == 1
    assert "drive limits clip it to -1 … 1" in caplog.text
    assert "a is at its upper bound" in state.notices  # Badger sits there with no hint


def test_stop_keeps_the_last_move(bench):
    """In Badger the machine ends at a point that the archive lacks."""
    bench.on_write(4, lambda: bench.gate.disarm("Stop was pressed"))
    record = bench.archive.run(bench.run(initial=FAR).execute().record.id)
    assert (record.ending, record.reason) == (Ending.STOPPED, "Stop was pressed")
    assert len(bench.writes) == 4
    assert record.evaluations[-1].status is Status.STOPPED
    assert record.evaluations[-1].values == bench.position == {"a": 4, "b": 2}


def test_pause_acts_during_the_initial_points(bench):
    """Badger ignores it there."""
    run = bench.run(initial=FAR, budget=5)
    bench.on_write(2, run.controls.pause)
    result = bench.pool.submit(run.execute)
    wait_until(lambda: run.state.phase is Phase.PAUSED)
    assert len(bench.writes) == 2 and bench.gate.is_armed
    bench.station.move({"b": -5}, "by the operator")
    run.controls.resume()
    rows = result.result().record.evaluations
    assert [(row["a"], row["b"], row.origin) for row in rows[1:3]] == [
        (2, 1, "initial"),
        (2, -5, "as found"),
    ]
    assert len(rows) == 5


def test_a_critical_constraint_stops_the_ramp_and_restores_the_start(bench):
    """Badger wrote eight more times."""
    state = bench.run(initial=FAR, **CRITICAL).execute()
    assert [to for channel, _, to in bench.writes if channel == "A"] == [2, 4, 2, 0]
    assert bench.position == {"a": 0, "b": 0}
    assert statuses(state) == [Status.OK, Status.CRITICAL]
    assert state.record.ending is Ending.FAILED and "start was restored" in state.record.reason
    assert not bench.gate.is_armed


def test_critical_wins_over_the_permit_that_it_trips(bench):
    bench.backend.outputs["BEAM"] = lambda: bench.position["a"] < 3
    state = bench.run(initial=FAR, **CRITICAL).execute()
    assert statuses(state) == [Status.OK, Status.CRITICAL]


def test_a_start_that_is_critical_writes_nothing(bench):
    bench.backend.setpoints["A"] = 5
    assert statuses(bench.run(**CRITICAL).execute()) == [Status.CRITICAL]
    assert bench.writes == []


def test_stop_interrupts_the_restore(bench):
    bench.on_write(6, lambda: bench.gate.disarm("Stop"))
    state = bench.run(initial=FAR, **CRITICAL).execute()
    assert len(bench.writes) == 6
    assert "not restored" in state.record.reason


def test_an_unconfirmed_write_ends_the_run_with_no_restore(bench):
    bench.backend.frozen.add("B")
    state = bench.run(initial={"points": [{"b": 1}]}).execute()
    assert bench.writes == [("B", 0, 1)]
    assert state.record.ending is Ending.FAILED and not bench.gate.is_armed


def test_a_lost_knob_ends_the_run(bench):
    bench.on_write(2, lambda: bench.backend.states.update(A=State.DISCONNECTED))
    state = bench.run(initial=FAR).execute()
    assert len(bench.writes) == 2
    assert "A) is disconnected" in state.record.reason and not bench.gate.is_armed


FAULTS = {
    "not met": lambda backend: backend.outputs.update(BEAM=lambda: 0),
    "stale": lambda backend: backend.frozen.add("SIZE"),
    "INVALID": lambda backend: backend.states.update(SIZE=State.INVALID),
    "not finite": lambda backend: backend.outputs.update(SIZE=lambda: math.nan),
    "disconnected": lambda backend: backend.states.update(SIZE=State.DISCONNECTED),
}


@pytest.mark.parametrize("why", FAULTS)
def test_a_hold_at_the_start_writes_nothing_and_ends_at_its_limit(bench, why):
    FAULTS[why](bench.backend)
    state = bench.run(hold_limit=0.1).execute()
    assert bench.writes == [] and state.record.evaluations == ()
    assert why in state.record.reason and not bench.gate.is_armed


@pytest.mark.parametrize("why", FAULTS)
def test_a_hold_retreats_once_stays_out_of_the_model_and_resumes_from_the_best(bench, why):
    backend, healthy = bench.backend, dict(bench.backend.outputs)
    run = bench.run(budget=7, initial={"points": [{"b": -2}, {"b": 1}, {"b": 5}]})
    bench.on_write(3, lambda: FAULTS[why](backend))
    result = bench.pool.submit(run.execute)
    wait_until(lambda: run.state.phase is Phase.HOLDING and not bench.gate.writer)
    assert why in run.state.alert
    assert [to for _, _, to in bench.writes] == [-2, 1, 5, 1]
    backend.outputs, backend.frozen, backend.states = healthy, set(), {}
    state = result.result()
    failed, resumed = state.record.evaluations[3:5]
    assert failed.status is Status.FAILED and "size" not in failed.values
    assert state.assessment.modelled[3] is None
    assert (resumed["b"], resumed.origin) == (-2, "best")
    assert state.record.ending is Ending.FINISHED


def test_a_move_that_loses_the_beam_is_taken_back_and_avoided(bench):
    bench.backend.outputs["BEAM"] = lambda: bench.position["b"] > -1
    state = bench.run(budget=30, initial={"points": [{"b": -4}]}).execute()
    assert statuses(state)[1] is Status.LOST_BEAM
    assert statuses(state).count(Status.LOST_BEAM) <= 10
    assert state.record.ending is Ending.FINISHED and len(statuses(state)) == 30
    assert bench.position["b"] > -1 and bench.backend.outputs["SIZE"]() < 5


def test_finishing_during_a_hold_moves_nothing(bench):
    FAULTS["not met"](bench.backend)
    run = bench.run()
    result = bench.pool.submit(run.execute)
    wait_until(lambda: run.state.phase is Phase.HOLDING)
    run.controls.finish()
    assert result.result().record.ending is Ending.FINISHED
    assert bench.writes == []


def test_a_knob_turned_from_outside_ends_an_unattended_run(bench):
    bench.on_write(1, lambda: bench.backend.setpoints.update(A=1.0))
    state = bench.run(initial={"points": [{"b": 1}]}).execute()
    assert "a was turned from outside" in state.record.reason
    assert bench.position["a"] == 1 and statuses(state) == [Status.OK, Status.STOPPED]


def test_a_knob_turned_from_outside_pauses_an_attended_run(bench):
    run = bench.run({"attending": True}, budget=5, initial={"points": [{"b": 1}]})
    bench.on_write(1, lambda: bench.backend.setpoints.update(A=1.0))
    result = bench.pool.submit(run.execute)
    wait_until(lambda: run.state.phase is Phase.PAUSED)
    assert "turned from outside" in run.state.alert and len(bench.writes) == 1
    run.controls.resume()
    assert result.result().record.evaluations[2].values.items() >= {"a": 1, "b": 1}.items()


def test_a_dead_tuner_is_restarted_and_the_run_goes_on(bench):
    bench.on_write(1, bench.advisor.worker.kill)
    assert statuses(bench.run(budget=5).execute()) == [Status.OK] * 5


def test_a_ramp_does_not_outrun_a_scanned_permit(bench):
    scans, seen = itertools.count(), {"tick": 0, "a": 0}
    read = bench.backend.read

    def read_with_a_slow_permit(channels):
        if "BEAM" in channels and next(scans) % 4 == 0:
            seen.update(tick=seen["tick"] + 1, a=bench.position["a"])
        permit = Reading(float(seen["a"] < 3), seen["tick"])
        return [permit if c == "BEAM" else r for c, r in zip(channels, read(channels), strict=True)]

    bench.backend.read = read_with_a_slow_permit
    bench.run(initial=FAR, budget=2).execute()
    assert max(to for channel, _, to in bench.writes if channel == "A") == 4


def test_an_unusable_critical_reading_does_not_excuse_anothers_violation(bench):
    bench.backend.outputs["SIZE"] = lambda: math.nan if bench.position["a"] > 3 else 1
    limits = {"size": ["LESS_THAN", 9], "loss": ["LESS_THAN", 3]}
    state = bench.run(initial=FAR, constraints=limits, critical=list(limits)).execute()
    assert statuses(state) == [Status.OK, Status.CRITICAL]


def test_a_finishing_move_that_keeps_tripping_a_latched_interlock_is_given_up(bench):
    run = bench.run(budget=3, initial={"points": [{"b": -2}, {"b": 4}]})

    def trip_on_the_way_to_best():
        if len(bench.writes) > 2 and bench.position["b"] == -2:
            bench.backend.outputs["BEAM"] = lambda: not bench.gate.writer and is_held_long()

    def is_held_long():
        if bench.position["b"] == 4 and next(looks) % 8 == 7:
            bench.backend.outputs["BEAM"] = lambda: 1
        return False

    looks = itertools.count()
    bench.backend.after_write = trip_on_the_way_to_best
    record = run.execute().record
    assert [to for _, _, to in bench.writes] == [-2, 4, -2, 4, -2, 4]
    assert record.ending is Ending.FINISHED and "lost the beam" in record.reason


def test_lowered_drive_limits_clip_a_running_run(bench):
    bench.on_write(1, lambda: bench.backend.infos.update(B=ChannelInfo((-1, 1))))
    record = bench.run(initial={"points": [{"b": 0.5}, {"b": 6}]}).execute().record
    assert record.ending is Ending.FINISHED and record.evaluations[2]["b"] == 1
    assert "b range -1 … 1" in [mark.text for mark in record.marks]


def test_a_retreat_takes_back_a_knob_that_joined_mid_run(bench):
    bench.backend.outputs["BEAM"] = lambda: bench.backend.setpoints["C"] < 4
    run = bench.run(budget=4, hold_limit=1, initial={"points": [{"b": 1}]})
    ranges = {name: [-8, 8] for name in "abc"}
    bench.on_write(
        1, lambda: (run.controls.edit(variables=ranges), run.controls.try_point({"c": 5}))
    )
    assert statuses(run.execute())[2] is Status.LOST_BEAM


def test_drive_limits_are_read_once_for_each_step(bench):
    describe, looks = bench.backend.describe, []
    bench.backend.describe = lambda channels: (looks.append(channels), describe(channels))[1]
    bench.run(budget=4, finish="stay", initial={"points": [{"b": b} for b in (1, 2, 3)]}).execute()
    assert len(looks) == 1 + len(bench.writes) == 4  # and once as the run opens


def test_drive_limits_lowered_during_a_ramp_end_the_run(bench):
    bench.on_write(1, lambda: bench.backend.infos.update(A=ChannelInfo((-3, 3))))
    record = bench.run(initial={"points": [{"a": 8}]}).execute().record
    assert record.ending is Ending.FAILED and bench.position["a"] == 2


@pytest.mark.parametrize("trips_the_permit", [False, True])
@pytest.mark.parametrize("step", [1, 2], ids=["on the way", "at the end"])
def test_a_critical_constraint_during_the_finishing_move_restores_the_start(
    bench, step, trips_the_permit
):
    def lose_beam_here():
        here = bench.position["a"]
        bench.backend.outputs["LOSS"] = lambda: 9 * (bench.position["a"] == here)
        bench.backend.outputs["BEAM"] = lambda: not trips_the_permit

    bench.backend.setpoints["A"] = -1
    bench.backend.outputs["LOSS"] = lambda: 0
    bench.backend.outputs["SIZE"] = lambda: 1 if bench.position["a"] == 1 else 50
    bench.on_write(3 + step, lose_beam_here)
    points = {"points": [{"a": 1}, {"a": 5}]}
    record = bench.run(budget=3, initial=points, hold_limit=1, **CRITICAL).execute().record
    reasons = [write.why.partition(":")[0] for write in bench.archive.journal.writes()[3:]]
    assert reasons == ["finishing move"] * step + ["restore the start"] * (3 - step)
    assert bench.position["a"] == -1 and not bench.gate.is_armed
    assert record.ending is Ending.FAILED and len(record.evaluations) == 3


def refuse_stores(archive, *tables):
    """Returns the function that ends the refusal."""

    def run(statements):
        with archive.database.transaction() as sql:
            sql.executescript("".join(statements))

    refusal = "BEGIN SELECT RAISE(FAIL, 'disk full'); END;"
    run(f"CREATE TRIGGER no_{table} BEFORE INSERT ON {table} {refusal}" for table in tables)
    return lambda: run(f"DROP TRIGGER no_{table};" for table in tables)


def test_a_row_that_a_full_disk_refused_ends_the_run_and_is_stored_later(bench, caplog):
    make_room = refuse_stores(bench.archive, "evaluations")
    record = bench.run().execute().record
    assert (record.ending, len(record.evaluations)) == (Ending.FAILED, 1)
    assert "disk full" in record.reason and bench.writes == [] and not bench.gate.is_armed
    assert "is kept while accgui is open" in caplog.text
    assert bench.archive.find_interrupted() == []
    make_room()
    wait_until(lambda: bench.archive.run(record.id) == record)


def test_a_full_disk_does_not_hide_a_critical_constraint(bench):
    undo = []
    bench.on_write(4, lambda: undo.append(refuse_stores(bench.archive, "evaluations", "writes")))
    record = bench.run(initial=FAR, **CRITICAL).execute().record
    assert record.reason.startswith("critical constraint loss is 4")
    assert "not restored: a write could not be journalled" in record.reason
    undo[0]()
    wait_until(lambda: bench.archive.run(record.id) == record)


def test_a_row_is_stored_before_it_is_shown(bench):
    run, update_run, shown = bench.run(budget=2), bench.archive.update_run, []

    def spy(record, stored):
        if len(record.evaluations) > len(stored.evaluations):
            shown.append(len(run.state.record.evaluations))
        update_run(record, stored)

    bench.archive.update_run = spy
    run.execute()
    assert shown == [0, 1]


def test_a_tuner_that_dies_as_the_run_begins_is_restarted(bench, monkeypatch):
    deaths = [WorkerError("The tuner stopped unexpectedly")]

    def check(*arguments):
        if deaths:
            raise deaths.pop()

    monkeypatch.setattr(bench.advisor, "check", check)
    assert bench.run(budget=1).execute().record.ending is Ending.FINISHED
