"""Real IOCs on loopback."""

import os
import subprocess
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
