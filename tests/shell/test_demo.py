"""The demo as a newcomer starts it, in a real window."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.commands import COMMAND

WATCH_THE_DEMO = """
import json, sys, psutil
from PySide6.QtWidgets import QApplication
from accgui.shell.app import open_window, prepare
from scripts.screenshots import wait_ms, wait_until
from tests.support.windows import find_button

app = QApplication([])
prepare(app)
window = open_window()

wait_until(lambda: window.console.is_ready and all(d.panel for d in window.docks.values()))
wait_until(lambda: (start := find_button(window, "Start")) and start.isEnabled())
find_button(window, "Start").click()
wait_until(lambda: len(window.console.archive.journal.writes()) > 10)
for dock in window.docks.values():
    dock.bring_forward()
    wait_ms(1000)
family = [psutil.Process(), *psutil.Process().children(recursive=True)]
report = {
    "platform": app.platformName(),
    "mode": window.banner.mode.text(),
    "problem": window.messages.strip.text.text(),
    "imported": [m for m in ("torch", "epics", "p4p", "softioc") if m in sys.modules],
    "sockets": [c for p in family for c in p.net_connections("inet")],
    "epics": [m.path for p in family for m in p.memory_maps() if "epics" in m.path],
}
window.close()
print(json.dumps(report))
"""


def test_the_demo_is_one_click_from_tuning_with_no_torch_no_epics_and_no_socket():
    has_xvfb = shutil.which("xvfb-run")
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24 -nolisten tcp"] if has_xvfb else []
    environment = os.environ | {"QT_QPA_PLATFORM": "xcb" if has_xvfb else "offscreen"}
    command = [*screen, sys.executable, "-c", WATCH_THE_DEMO]
    demo = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert demo.returncode == 0, demo.stderr + demo.stdout
    assert json.loads(demo.stdout.splitlines()[-1]) == {
        "platform": environment["QT_QPA_PLATFORM"],
        "mode": "SIMULATOR",
        "problem": "",
        "imported": [],
        "sockets": [],
        "epics": [],
    }


@pytest.mark.parametrize("command", [COMMAND, [shutil.which("accgui", path=sys.prefix + "/bin")]])
def test_main_py_and_the_command_are_one_program(command):
    assert subprocess.check_output([*command, "--help"], text=True).startswith("Usage: accgui ")
