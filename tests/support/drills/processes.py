"""The two processes of a drill, seen from outside."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[3]
PATIENCE_S = 90
EXIT_S = 10
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}


class HangError(Exception):
    pass


def wait_for(what, condition, patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not condition():
        if time.monotonic() > deadline:
            raise HangError(f"waited {patience_s} s for {what}")
        time.sleep(0.01)


class Ioc:
    def __init__(self, prefix, folder):
        self.prefix, self._folder = prefix, folder
        self._log = folder / "ioc.log"
        self._log.touch()
        self._read_from = 0
        self.start({"a": 0, "b": 0})

    def start(self, position):
        arguments = map(str, [self.prefix, self._folder, *position.values()])
        command = [sys.executable, "-m", "tests.support.drills.ioc", *arguments]
        self.process = subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL, **PIPES)
        assert "serving\n" in self.process.stdout

    def tell(self, *words):
        print(*words, file=self.process.stdin)
        assert "done\n" in self.process.stdout

    def forget(self):
        self._read_from = self._log.stat().st_size

    def events(self):
        with self._log.open() as log:
            log.seek(self._read_from)
            return [json.loads(line) for line in log if line.endswith("\n")]

    def writes(self):
        return [event for event in self.events() if event["kind"] == "write"]

    def add_fence(self, knob, drill):
        with self._log.open("a") as log:
            print(json.dumps({"kind": "fence", "knob": knob, "value": drill}), file=log)

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Console:
    def __init__(self, home, machine, **environment):
        # Channels are claimed where they would be in a control room.
        environment = os.environ | {"ACCGUI_HOME": str(home), "ACCGUI_CLAIMS": "", **environment}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tests.support.drills.puppet", "--machine", str(machine)],
            cwd=ROOT,
            env=environment | {"QT_QPA_PLATFORM": "offscreen"},
            stderr=subprocess.PIPE,  # a file could not be written during a full disk
            start_new_session=True,  # by which its orphans are found
            **PIPES,
        )
        self.shown, self.said = {"done": 0}, []
        self._orders = 0
        for listen in (self._watch, lambda: self.said.extend(self.process.stderr)):
            threading.Thread(target=listen, daemon=True).start()

    def _watch(self):
        for line in self.process.stdout:
            if line.startswith("{") and line.endswith("\n"):
                self.shown = json.loads(line)

    def order(self, *order):
        self._orders += 1
        print(json.dumps(order), file=self.process.stdin)

    def do(self, *order):
        self.order(*order)
        self.wait_for(order[0], lambda shown: shown["done"] == self._orders)

    def wait_for(self, what, condition):
        wait_for(what, lambda: self.process.poll() is not None or condition(self.shown))
        if self.process.poll() is not None:
            raise HangError(f"the console died before {what}: {''.join(self.said[-5:])}")

    def workers(self):
        return [
            process for process in self.family() if "--multiprocessing-fork" in process.cmdline()
        ]

    def family(self):
        """Every live process of its session, whoever its parent is by now."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(ProcessLookupError, PermissionError, psutil.Error):
                is_ours = os.getsid(process.pid) == self.process.pid
                if is_ours and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def await_exit(self, patience_s=EXIT_S):
        wait_for("the console to exit", lambda: self.process.poll() is not None, patience_s)

    def orphans(self, patience_s=EXIT_S):
        with contextlib.suppress(HangError):
            wait_for("its workers", lambda: not self.family(), patience_s)
        return [process.pid for process in self.family()]

    def kill_all(self):
        for process in self.family():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
