"""Runs one drill after another. The IOC and the console are kept for as long as they live."""

import contextlib
import random
import time
import uuid
from dataclasses import dataclass

import yaml

from tests.support.drills import faults, judge, physics
from tests.support.drills.processes import Console, HangError, Ioc, wait_for

MOST_WRITES_BEFORE = 16
CATCHING_UP_S = 5


@dataclass
class Result:
    findings: dict
    evidence: judge.Evidence
    was_running: bool
    """The fault struck before the run had ended by itself."""
    fault_s: float


class Rig:
    def __init__(self, home):
        self.home, self.number, self.console = home, 0, None
        self.ioc = Ioc(f"D{uuid.uuid4().hex[:6]}:", home)
        self.machine = home / "machine.yaml"
        self.machine.write_text(yaml.safe_dump(physics.machine_file(self.ioc.prefix)))

    @property
    def name(self):
        return f"drill {self.number}"

    def drill(self, fault, seed):
        """The seed sets the start, the routine, the moment and the fault's length."""
        rng = random.Random(seed)
        self.number += 1
        was_running, fault_s, hang = False, 0.0, {}
        try:
            self._begin_run(rng)
            self._await_the_moment(rng)
            was_running, began = self.console.shown["is_running"], time.monotonic()
            fault(self, rng)
            fault_s = time.monotonic() - began
            if self.console.process.poll() is None:
                self.console.wait_for("the run's end", lambda shown: not shown["is_running"])
        except HangError as error:
            hang = {"hang": [str(error), self.console.shown]}
            self.console.kill_all()
        evidence = self._gather(fault)
        if evidence.has_exited:
            self.console.kill_all()
        return Result(judge.findings(evidence) | hang, evidence, was_running, fault_s)

    def close(self):
        if self.console:
            self.console.kill_all()
        self.ioc.kill()

    def _begin_run(self, rng):
        if self.console is None or self.console.process.poll() is not None:
            self.console = Console(self.home, self.machine)
        self.start = {knob: rng.uniform(-2.5, 2.5) for knob in physics.LIMITS}
        self.ioc.tell("put", *self.start.values())
        self.ioc.forget()
        routine = self.home / "routine.yaml"
        routine.write_text(yaml.safe_dump(physics.routine_file(rng, self.name)))
        console = self.console
        console.wait_for("the connection", lambda shown: shown.get("is_connected"))
        console.do("open", self.number, str(routine))
        console.do("start")
        console.do("arm")
        console.wait_for("the run", lambda shown: shown["run"] == self.name)

    def _await_the_moment(self, rng):
        writes, delay_s = rng.randint(0, MOST_WRITES_BEFORE), rng.uniform(0, 0.15)
        self.console.wait_for(
            "the moment", lambda shown: len(self.ioc.writes()) >= writes or not shown["is_running"]
        )
        time.sleep(delay_s)

    def _gather(self, fault):
        has_exited, shown = self.console.process.poll() is not None, self.console.shown
        evidence = judge.Evidence(
            self.number,
            events=[],
            shown_rows=shown["rows"] if shown.get("run") == self.name else [],
            orphans=self.console.orphans() if has_exited else [],
            must_finish=fault in faults.HARMLESS,
            must_have_fences=fault is faults.stop,
            has_exited=has_exited,
        )

        def is_complete():
            evidence.events = self.ioc.events()
            evidence.read_archive(self.home / "archive.sqlite", self.name)
            return not judge.findings(evidence)

        time.sleep(0.3)  # for a late write to show
        with contextlib.suppress(HangError):  # what a full disk refused is stored a little later
            wait_for("the archive", is_complete, CATCHING_UP_S)
        return evidence
