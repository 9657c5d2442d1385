"""Keeps every test on loopback and in its own home, and offers the shared fixtures."""

import os
import tempfile

import pytest
from hypothesis import settings

from accgui.workers import limit_threads

# Before any EPICS import: an empty address list can fall back to broadcast.
for client, server in (("CA", "CAS"), ("PVA", "PVAS")):
    os.environ[f"EPICS_{client}_AUTO_ADDR_LIST"] = "NO"
    os.environ[f"EPICS_{client}_ADDR_LIST"] = "127.0.0.1"
    os.environ[f"EPICS_{server}_AUTO_BEACON_ADDR_LIST"] = "NO"
    os.environ[f"EPICS_{server}_INTF_ADDR_LIST"] = "127.0.0.1"
    os.environ[f"EPICS_{server}_BEACON_ADDR_LIST"] = "127.0.0.1"
os.environ["QT_QPA_PLATFORM"] = "offscreen"
limit_threads()

settings.register_profile("quick", max_examples=50, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

pytest_plugins = ["tests.support.windows", "tests.support.iocs", "tests.support.bench"]


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ACCGUI_HOME", str(folder))
    monkeypatch.setenv("ACCGUI_CLAIMS", str(folder))  # else parallel tests could not all arm
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder
