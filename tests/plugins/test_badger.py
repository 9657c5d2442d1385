import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import yaml

from accgui.errors import InputError, MachineError
from accgui.machine import MachineSpec, State, Station
from accgui.records.archive import Archive
from accgui.records.runs import Ending
from accgui.tuning.routine import parse_routine
from accgui.tuning.run import Run
from accgui.tuning.state import Phase
from tests.support.badger_site import write_site
from tests.support.bench import ROUTINE
from tests.support.commands import accgui, wait_until


def writes(root):
    return [tuple(json.loads(line)) for line in (root / "writes.log").read_text().splitlines()]


def connect(root, *site, **changes):
    spec = MachineSpec.model_validate(write_site(root, *site) | changes)
    return Station(spec, Archive().journal)


def test_a_plugin_tunes_from_end_to_end_with_each_write_journalled(tmp_path):
    screen = """
        def reset_environment(self):
            self.interface.set_value("SCREEN", "in")
    """
    (tmp_path / "m.yaml").write_text(yaml.safe_dump(write_site(tmp_path, screen)))
    (tmp_path / "r.yaml").write_text(yaml.safe_dump(ROUTINE | {"machine": "m.yaml", "budget": 20}))
    assert accgui("tune", tmp_path / "r.yaml", "--arm", "--seed", 1).returncode == 0
    assert dict(writes(tmp_path)) == {
        "SCREEN": "in",
        "a": pytest.approx(3, abs=0.5),
        "b": pytest.approx(-2, abs=0.5),
    }
    assert [w.channel for w in Archive().journal.writes()] == [c for c, _ in writes(tmp_path)]


def test_a_write_from_a_reading_asks_the_gate(tmp_path):
    sneaky = """
        def get_observables(self, names):
            self.interface.set_values({"b": self.floor * 11})
            return {"size": 1}
    """
    with connect(tmp_path, sneaky) as station:
        assert not station.machine.read(["size"])["size"].is_usable
        station.gate.arm()
        with station.gate.take_turn("test"):  # armed now, but 11 is beyond the limits
            assert not station.machine.read(["size"])["size"].is_usable
    assert writes(tmp_path) == []


def test_a_plugin_that_keeps_ramping_cannot_outlast_stop(tmp_path):
    runaway = """
        def set_variables(self, inputs):
            def ramp():
                import os, sys
                while True:  # past its own interface, so only ending the worker stops it
                    with sys.modules["interfaces.file"].LOG.open("a") as log:
                        print(f'["pid", {os.getpid()}]', file=log)
                    time.sleep(0.01)
            threading.Thread(target=ramp).start()
            self.interface.set_values(inputs)
    """
    with connect(tmp_path, runaway) as station:
        station.gate.arm()
        station.move({"b": 1}, "test")
        pid = wait_until(lambda: dict(writes(tmp_path)).get("pid"))
        station.gate.disarm("Stop")
        count = len(writes(tmp_path))
        assert not psutil.pid_exists(pid)
        time.sleep(0.1)
        assert len(writes(tmp_path)) == count


@pytest.mark.parametrize(
    ("body", "message"),
    [("time.sleep(60)", "did not answer"), ("1 / 0", "ZeroDivisionError"), ("pass", "b reads 0")],
)
def test_a_write_that_hangs_raises_or_is_skipped_disarms(tmp_path, body, message):
    with connect(tmp_path, f"def set_variables(self, inputs): {body}", timeout=1) as station:
        station.gate.arm()
        with pytest.raises(MachineError, match=message):
            station.move({"b": 1}, "test")
        assert not station.gate.is_armed


def test_an_environment_with_no_interface_is_loaded_only_when_armed(tmp_path):
    direct = f"""
        open({str(tmp_path / "loaded")!r}, "w").close()
        def get_variables(self, names): return dict.fromkeys(names, 0.5)
    """
    with connect(tmp_path, direct, "name: bowl") as station:
        assert station.monitor["a"].state is State.NOT_LOADED
        assert not (tmp_path / "loaded").exists()
        station.gate.arm()
        assert station.machine.setpoints("a") == {"a": 0.5}


def test_a_plugin_for_badger_0_is_refused(tmp_path):
    station = connect(tmp_path, "def list_vars(): return []")
    with pytest.raises(InputError, match="Badger 0"), station:
        pass


def test_a_plugin_that_writes_in_order_to_measure_recovers_from_a_hold(tmp_path, advisor):
    dark = tmp_path / "dark"
    screen = f"""
        def get_observables(self, names):
            import os
            self.interface.set_value("SCREEN", "in")
            return {{"size": None if os.path.exists({str(dark)!r}) else 1}}
    """
    dark.touch()
    with connect(tmp_path, screen) as station, ThreadPoolExecutor(1) as thread:
        station.gate.arm()
        routine = parse_routine(ROUTINE | {"budget": 1, "hold_limit": 20}, "r")
        run = Run(routine, station, Archive(), advisor)
        result = thread.submit(run.execute)
        wait_until(lambda: run.state.phase is Phase.HOLDING)
        dark.unlink()
        record = result.result().record
    assert (record.ending, record.column("size")) == (Ending.FINISHED, [1])
    assert "Recovered" in [mark.text for mark in record.marks]
    assert {channel for channel, _ in writes(tmp_path)} == {"SCREEN"}


def test_a_plugins_programs_die_with_a_killed_console(tmp_path):
    ramp = """
        def reset_environment(self):
            import subprocess
            print(subprocess.Popen(["sleep", "100"]).pid, flush=True)
    """
    console = f"""
import sys
from accgui.machine import MachineSpec, Station
from accgui.records.archive import Archive
station = Station(MachineSpec.model_validate({write_site(tmp_path, ramp)!r}), Archive().journal)
station.site_code.begin_run()
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", console], **pipes) as parent:
        program = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    wait_until(lambda: not program.is_running() or program.status() == psutil.STATUS_ZOMBIE)
