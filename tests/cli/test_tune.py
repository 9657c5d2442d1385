"""The commands against real IOCs. What counts is what the IOC saw."""

import csv
import functools
import itertools
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import yaml

from accgui.machine import Station, load_machine
from accgui.records.archive import Archive
from accgui.records.runs import Ending
from accgui.tuning.routine import parse_routine
from accgui.tuning.run import Run
from accgui.tuning.state import Phase
from accgui.twin.lattice import Lattice
from tests.support.bench import ROUTINE
from tests.support.commands import COMMAND, accgui, wait_until


@pytest.fixture
def routine(ioc, tmp_path):
    (tmp_path / "m.yaml").write_text(yaml.safe_dump(ioc.machine(timeout=5)))
    (tmp_path / "r.yaml").write_text(yaml.safe_dump(ROUTINE | {"machine": "m.yaml", "budget": 999}))
    return tmp_path / "r.yaml"


def assert_safe_and_journalled(ioc):
    a = [0] + [value for name, value in ioc.writes if name == "A"]
    assert all(abs(value) <= 5 for value in a)  # the drive limits
    assert all(abs(after - before) <= 1 for before, after in itertools.pairwise(a))  # max_step
    assert all(abs(value) <= 8 for _, value in ioc.writes)  # the routine's ranges
    journalled = {
        (w.channel.removeprefix(ioc.prefix), w.target) for w in Archive().journal.writes()
    }
    assert set(ioc.writes) <= journalled


def test_the_doublet_is_tuned_on_its_ioc_but_only_when_armed(simulator_ioc, tmp_path):
    machine = simulator_ioc("doublet")
    checked = accgui("check", machine)
    assert checked.returncode == 0 and checked.stdout.count(" ok\n") == 16
    refused = accgui("tune", "doublet", "--machine", machine)
    assert refused.returncode == 2 and "--arm" in refused.stderr
    with Station(load_machine(machine), Archive().journal) as station:
        assert station.machine.setpoints(["Q1", "Q2"]) == {"Q1": 0, "Q2": 0}
        options = "--arm", "--seed", 0, "--out", tmp_path / "run.csv"
        assert accgui("tune", "doublet", "--machine", machine, *options).returncode == 0
        left_at = station.machine.setpoints(["Q1", "Q2"])
    assert sum(Lattice(load_machine("doublet").model).evaluate(left_at).values()) <= 1.1
    rows = list(csv.DictReader((tmp_path / "run.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 60
    assert rows[0].keys() >= {"time", "status", "Q1", "Q2", "size_x", "size_y", "size"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_write_follows_a_signal_or_a_kill(ioc, routine, number):
    """Badger's worker kept writing after its window was killed."""
    with subprocess.Popen([*COMMAND, "tune", routine, "--arm"], stderr=subprocess.PIPE) as tune:
        wait_until(lambda: len(ioc.writes) > 25, 120)
        children = psutil.Process(tune.pid).children(recursive=True)
        tune.send_signal(number)
        signalled = time.time()
        errors = tune.communicate()[1].decode()
    wait_until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children))
    archive = Archive()
    assert sum(write.time > signalled for write in archive.journal.writes()) <= 2  # one step
    assert_safe_and_journalled(ioc)
    if number == signal.SIGKILL:
        (record,) = archive.find_interrupted()
        assert record.start == {"a": 0, "b": 0} and len(record.evaluations) > 1
    else:
        assert tune.returncode == 1 and errors.endswith(f"stopped by {number.name}\n")
        assert archive.run(1).ending is Ending.STOPPED


def test_no_write_reaches_the_ioc_after_pause_or_stop(ioc, routine, advisor):
    archive = Archive()
    with Station(load_machine(routine.with_name("m.yaml")), archive.journal) as station:
        station.gate.arm()
        run = Run(parse_routine(ROUTINE | {"budget": 999}, "r"), station, archive, advisor)
        result = ThreadPoolExecutor(1).submit(run.execute)
        stop = functools.partial(station.gate.disarm, "Stop")
        for halt, phase in [(run.controls.pause, Phase.PAUSED)] * 5 + [(stop, Phase.ENDED)]:
            run.controls.resume()
            count = len(ioc.writes)
            wait_until(lambda count=count: len(ioc.writes) > count + 2)
            halt()
            station.machine.setpoints("ab")  # answered after all that was sent before
            count = len(ioc.writes)
            wait_until(lambda phase=phase: run.state.phase is phase)
            time.sleep(0.1)
            assert len(ioc.writes) == count
        assert result.result().record.ending is Ending.STOPPED
    assert_safe_and_journalled(ioc)


def test_a_frozen_or_missing_ioc_is_named_and_the_command_exits(ioc, routine):
    with subprocess.Popen([*COMMAND, "tune", routine, "--arm"], stderr=subprocess.PIPE) as tune:
        wait_until(lambda: ioc.writes, 120)
        ioc.process.send_signal(signal.SIGSTOP)
        errors = tune.communicate(timeout=28)[1].decode()
    assert tune.returncode == 1 and ioc.prefix in errors.splitlines()[-1]
    ioc.process.kill()
    routine.with_name("m.yaml").write_text(yaml.safe_dump(ioc.machine(timeout=0.5)))
    for command in (["check", routine.with_name("m.yaml")], ["tune", routine, "--arm"]):
        failed = accgui(*command)
        assert failed.returncode == 1 and f"{ioc.prefix}A) is disconnected" in failed.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["tune", "dublet"], "doublet"), (["tune", "doublet", "--machine", "ion-line"], "'Q1'")],
)
def test_bad_input_is_one_line_and_status_2(arguments, message):
    failed = accgui(*arguments)
    assert failed.returncode == 2
    assert message in failed.stderr and len(failed.stderr.splitlines()) == 1


def test_a_terminal_that_lacks_a_symbol_is_no_error(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    checked = accgui("check", "matching")
    assert checked.returncode == 0 and "1/m\\xb2" in checked.stdout
