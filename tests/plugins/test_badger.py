import json
import time

import psutil
import pytest
import yaml

from accgui.errors import InputError, MachineError
from accgui.machine import MachineSpec, State, Station
from accgui.records.archive import Archive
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
