"""One suite for every backend, each against its real server."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from accgui.errors import MachineError
from accgui.machine import GateClosedError, MachineSpec, Station, load_machine
from accgui.machine.survey import survey
from accgui.records.archive import Archive
from tests.support.badger_site import write_site
from tests.support.commands import wait_until
from tests.support.iocs import AwkwardIoc


def simulator(folder):
    document = load_machine("doublet").model_dump(exclude={"waveforms", "permits"})
    knobs, model = document["knobs"], document["model"]
    document["knobs"] = {"a": knobs["Q1"] | {"limits": (-5, 5), "max_step": 1}, "b": knobs["Q2"]}
    document["readings"] = {"size": document["readings"]["size_x"]}
    model["knobs"] = {"a": model["knobs"]["Q1"], "b": model["knobs"]["Q2"]}
    model["readings"] = {"size": model["readings"]["size_x"]}
    yield document | {"simulator": {"noise": 0}}, lambda s: s.faults.set_fault("disconnect", True)


def epics(folder, scheme=""):
    ioc = AwkwardIoc(folder)
    yield ioc.machine(scheme), lambda _: ioc.process.kill()
    ioc.kill()


def pv_access(folder):
    yield from epics(folder, "pva://")


def tango(folder):
    port = int(os.environ["EPICS_CA_SERVER_PORT"]) + 5
    script = Path(__file__).parents[1] / "support" / "tango_supply.py"
    server = subprocess.Popen([sys.executable, "-u", script, str(port)], stdout=subprocess.PIPE)
    assert any(b"Ready" in line for line in server.stdout)
    at = f"tango://127.0.0.1:{port}/test/supply/1/{{}}#dbase=no".format
    a = {"channel": at("a"), "readback": at("a") + "@read", "tolerance": 0.01, "max_step": 1}
    knobs = {"a": a | {"limits": [-10, 10]}, "b": {"channel": at("b"), "limits": [-10, 10]}}
    document = {"name": "t", "backend": "tango", "readings": {"size": {"channel": at("size")}}}
    yield document | {"knobs": knobs}, lambda _: server.kill()
    server.kill()
    server.communicate()


def badger(folder):
    yield write_site(folder), lambda _: (folder / "writes.log").unlink()


@pytest.fixture(scope="module", params=[simulator, epics, pv_access, tango, badger])
def served(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    for document, cut_off in request.param(folder):
        archive = Archive(folder / "archive.sqlite")
        with Station(MachineSpec.model_validate(document), archive.journal) as station:
            yield station, archive, cut_off


def test_every_channel_is_usable_and_nothing_is_written_unarmed(served):
    station, archive, _ = served
    station.gate.disarm("test")
    journal = archive.journal.writes()
    assert {row.state for row in survey(station)} == {"ok"}
    with pytest.raises(GateClosedError):
        station.move({"a": 1}, "test")
    assert archive.journal.writes() == journal


def test_a_ramp_arrives_and_the_next_reading_shows_it(served):
    station, archive, _ = served
    station.gate.arm()
    station.move({"a": 0, "b": 0}, "test")
    before = station.machine.fresh(station.spec.readings)["size"]
    assert station.move({"a": 3, "b": 1.5}, "ramp") == {"a": 3, "b": 1.5}
    after = station.machine.fresh(station.spec.readings)["size"]
    assert station.machine.setpoints("ab") == {"a": 3, "b": 1.5}
    assert after.stamp > before.stamp and abs(after.value - before.value) > 0.5
    steps = [w for w in archive.journal.writes() if w.why == "ramp" and w.knob == "a"]
    assert [(w.reached, w.outcome) for w in steps] == [(n, "confirmed") for n in (1, 2, 3)]


def test_the_servers_own_limits_hold(served):
    station, *_ = served
    station.gate.arm()
    assert station.machine.travel("a")["a"].limits == (-5, 5)
    with pytest.raises(MachineError, match="outside its limits"):
        station.move({"a": 6}, "test")


def test_a_lost_server_is_a_state_and_disarms(served):
    """It ends the server, so it comes last."""
    station, _, cut_off = served
    station.gate.arm()
    cut_off(station)
    wait_until(lambda: not station.gate.is_armed)
    assert not any(r.is_usable for r in station.machine.read(station.spec.channels()).values())
    with pytest.raises(MachineError):
        station.gate.arm()
