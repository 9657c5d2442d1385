"""A few of the drills in benchmarks/drills, and proof that each of their checks can fail."""

import contextlib
import signal
import sqlite3

import pytest

from tests.support.drills import faults, judge
from tests.support.drills.processes import Console, HangError, wait_for
from tests.support.drills.rig import Rig

MID_RUN = 10
"""A seed whose fault comes after the first few writes."""


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with contextlib.closing(Rig(tmp_path_factory.mktemp("drills"))) as rig:
        yield rig


@pytest.mark.parametrize(
    "fault", [faults.stop, faults.fill_the_disk, faults.step_the_stamps, faults.freeze_the_ioc]
)
def test_a_fault_does_no_harm(rig, fault):
    result = rig.drill(fault, MID_RUN)
    assert result.findings == {} and result.evidence.writes


def test_each_check_of_the_writes_and_the_archive_can_fail(rig, monkeypatch):
    def alter_the_archive(statements):
        with contextlib.closing(sqlite3.connect(rig.home / "archive.sqlite")) as sql:
            sql.executescript(statements)

    def sabotage(rig, rng):
        rig.console.wait_for("the run's end", lambda shown: not shown["is_running"])
        rig.console.do("stop")
        rig.console.do("bypass_the_gate", f"{rig.ioc.prefix}a", 9)
        wait_for("the write", lambda: rig.ioc.writes()[-1]["value"] == 9)
        alter_the_archive("""
            DELETE FROM evaluations WHERE position > 0;
            UPDATE evaluations SET numbers = json_set(numbers, '$.size', 0);
            UPDATE runs SET ending = 'running'""")

    monkeypatch.setattr("tests.support.drills.rig.CATCHING_UP_S", 0)
    findings = rig.drill(sabotage, MID_RUN).findings
    alter_the_archive("UPDATE runs SET ending = 'finished'")
    assert findings.keys() == {check.__name__ for check in judge.CHECKS} - {"orphan_process"}
    missing = findings["evaluation_missing_from_the_archive"]
    assert "turned at" in missing[0] and "window showed" in missing[-1]


def test_a_second_console_shares_the_archive_and_arms_once_the_first_has_closed(rig, tmp_path):
    second = Console(rig.home, rig.machine, TMPDIR=str(tmp_path))  # as another account may have

    def open_the_second_then_close_the_first(rig, rng):
        second.wait_for("the connection", lambda shown: shown.get("is_connected"))
        second.do("press", "Arm…")
        second.do("arm")
        second.wait_for("the refusal", lambda shown: "armed by another" in shown["problem"])
        assert rig.console.shown["is_armed"] and not second.shown["is_armed"]
        faults.close_the_window(rig, rng)

    try:
        assert rig.drill(open_the_second_then_close_the_first, MID_RUN).findings == {}
    finally:
        rig.console.kill_all()
        rig.console = second
    result = rig.drill(faults.kill_the_console, MID_RUN)
    assert result.findings == {} and result.evidence.writes


def test_the_checks_for_a_hang_and_for_an_orphan_can_fail(rig):
    console = Console(rig.home, rig.machine)
    try:
        wait_for("a worker", console.workers)
        stuck = console.workers()[0]
        for process in (stuck, console.process):
            process.send_signal(signal.SIGSTOP)
        console.order("close")
        with pytest.raises(HangError):
            console.await_exit(patience_s=0.2)
        console.process.kill()
        seen = judge.Evidence(0, [], [], orphans=console.orphans(patience_s=0.2))
        assert stuck.pid in judge.findings(seen)["orphan_process"]
    finally:
        console.kill_all()
