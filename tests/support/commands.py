"""Runs the real `accgui` command."""

import subprocess
import sys
import time
from pathlib import Path

COMMAND = [sys.executable, str(Path(__file__).parents[2] / "main.py")]


def accgui(*arguments, timeout=200):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, check=False)


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result
