import os

import pytest
import yaml

from accgui.machine import MachineSpec, State, Station
from accgui.machine.backend import open_backend
from accgui.plugins.epics.ioc import client_spec, served_spec
from accgui.records.archive import Archive
from tests.support.bench import MACHINE
from tests.support.commands import accgui, wait_until


def test_a_real_machines_stand_in_shares_no_name_with_it():
    real = MachineSpec.model_validate(MACHINE | {"backend": "epics"})
    client = client_spec(served_spec(real, "SIM:"), "127.0.0.1")
    assert client.name != real.name
    assert client.channels() == [f"SIM:{channel}" for channel in real.channels()]
    assert client.knobs["a"].max_step == 2 and client.backend == "epics"


@pytest.fixture
def client_file(simulator_ioc, tmp_path):
    machine = {"name": "two knobs", "backend": "simulator", "knobs": MACHINE["knobs"]}
    (tmp_path / "m.yaml").write_text(yaml.safe_dump(machine))
    return simulator_ioc(tmp_path / "m.yaml")


def test_the_disconnect_fault_takes_the_ioc_off_the_network_for_a_while(client_file):
    document = yaml.safe_load(client_file.read_text()) | {"options": {}}
    prefix = document["knobs"]["a"]["channel"].removesuffix("A")
    document["knobs"]["b"]["channel"] = f"pva://{prefix}B"
    document["knobs"]["fault"] = {"channel": f"{prefix}FAULT:DISCONNECT", "limits": [0, 1]}
    backend = open_backend(spec := MachineSpec.model_validate(document))
    with Station(spec, Archive().journal, backend) as station:
        station.gate.arm(["a", "b"])
        station.move({"a": 1, "b": 2}, "test")
        backend.write(f"{prefix}FAULT:DISCONNECT", 1)
        wait_until(lambda: {station.monitor[name].state for name in "ab"} == {State.DISCONNECTED})
        assert not station.gate.is_armed
        back = {"a": 1, "b": 2, "fault": 0}
        wait_until(lambda: {name: station.monitor[name].value for name in back} == back)


def test_a_client_of_the_ioc_prints_no_warning(client_file, monkeypatch):
    """It came from the repeater that a first client starts, for an address with no port."""
    document = yaml.safe_load(client_file.read_text()) | {"options": {"addresses": ["127.0.0.1"]}}
    client_file.write_text(yaml.safe_dump(document))
    monkeypatch.setenv("EPICS_CA_REPEATER_PORT", str(int(os.environ["EPICS_CA_SERVER_PORT"]) + 5))
    checked = accgui("check", client_file)
    assert (checked.returncode, checked.stderr) == (0, "")
