"""Real IOCs on loopback."""

import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from tests.support.commands import COMMAND

# Each pytest worker has its own ports, so that parallel tests never search one another's IOCs.
_PORT = 15064 + 10 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
os.environ["EPICS_CA_SERVER_PORT"] = str(_PORT)
os.environ["EPICS_CA_REPEATER_PORT"] = str(_PORT + 1)
os.environ["EPICS_PVA_SERVER_PORT"] = str(_PORT + 2)
os.environ["EPICS_PVA_BROADCAST_PORT"] = str(_PORT + 3)


def new_prefix():
    return f"T{uuid.uuid4().hex[:6]}:"


@pytest.fixture
def simulator_ioc():
    """simulator_ioc("doublet") starts `accgui ioc`, and gives the clients' machine file."""
    processes = []

    def start(machine="doublet"):
        command = [*COMMAND, "ioc", str(machine), "--prefix", new_prefix()]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        for line in processes[-1].stdout:
            if line.strip().endswith(".yaml"):
                return Path(line.strip())
        pytest.fail("the IOC did not start")

    yield start
    for process in processes:
        process.kill()
        process.communicate()


class AwkwardIoc:
    def __init__(self, folder):
        self.prefix = new_prefix()
        self._log = folder / "writes.log"
        self.start()

    def start(self):
        command = [
            sys.executable,
            Path(__file__).with_name("awkward_ioc.py"),
            self.prefix,
            self._log,
        ]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert any(line.startswith("serving") for line in self.process.stdout)

    def kill(self):
        self.process.kill()
        self.process.communicate()

    @property
    def writes(self):
        """Each set-point that the IOC saw, as (record, value)."""
        lines = map(str.split, self._log.read_text().splitlines())
        return [(name, float(value)) for name, value in lines]

    def put(self, name, value):
        """From outside accgui."""
        from accgui.plugins.epics import library

        library.start([])
        import epics

        epics.caput(self.prefix + name, value, wait=True)

    def machine(self, scheme="", timeout=2, **extra_knobs):
        at = scheme + self.prefix
        a = {"channel": at + "A", "readback": at + "A:GET", "tolerance": 0.01, "max_step": 1}
        knobs = {"a": a, "b": {"channel": at + "B"}}
        for name, knob in extra_knobs.items():
            knobs[name] = knob | {
                key: at + knob[key] for key in ("channel", "readback") if key in knob
            }
        return {
            "name": "awkward",
            "backend": "epics",
            "timeout": timeout,
            "knobs": {name: {"limits": [-10, 10]} | knob for name, knob in knobs.items()},
            "readings": {"size": {"channel": at + "SIZE"}},
        }


@pytest.fixture
def ioc(tmp_path):
    ioc = AwkwardIoc(tmp_path)
    yield ioc
    ioc.kill()
