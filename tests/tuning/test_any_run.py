"""The run loop under any order of faults and of the operator's wishes."""

import math
import random
import threading
from types import SimpleNamespace
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from accgui.errors import InputError
from accgui.machine import ChannelInfo, State
from accgui.records.archive import Archive
from accgui.records.database import StorageError
from accgui.records.runs import Ending, Status
from accgui.tuning import analysis
from accgui.tuning.advice import Assessment, Suggestion
from accgui.workers import WorkerError
from tests.support.bench import Bench

CRITICAL = {"constraints": {"loss": ["LESS_THAN", 5]}, "critical": ["loss"]}
STEPS = st.sampled_from(["journalled", "measuring", "about to move"]) | st.integers(0, 60)
"""How far the run goes on: to a place, or by a number of steps."""


class Lockstep:
    """The run's thread goes only as far as it is let, on its own clock, so a failure replays."""

    def __init__(self, work):
        self.now_s, self.is_done, self._steps_left, self._goal = 0.0, False, 0, None
        self._may_go, self._has_halted = threading.Semaphore(0), threading.Semaphore(0)
        self._thread = threading.Thread(target=self._work, args=(work,), daemon=True)
        self._thread.start()

    def _work(self, work):
        self._may_go.acquire()
        try:
            work()
        finally:
            self.is_done = True
            self._has_halted.release()

    def step(self, seconds=0.001, place=""):
        """A place where the run may be halted."""
        if threading.current_thread() is self._thread:
            self.now_s += seconds
            self._steps_left -= 1
            if self._steps_left <= 0 or place == self._goal:
                self._has_halted.release()
                self._may_go.acquire()

    def before(self, call, place=""):
        return lambda *arguments: (self.step(place=place), call(*arguments))[1]

    def advance(self, steps):
        if steps and not self.is_done:
            self._steps_left, self._goal = (60, steps) if isinstance(steps, str) else (steps, None)
            self._may_go.release()
            self._has_halted.acquire()


class WildTuner:
    """It proposes anything at all, and sometimes dies."""

    def __init__(self, seed):
        self._rng = random.Random(seed)

    def check(self, routine, lattice, cancelled):
        pass

    def suggest(self, question, cancelled):
        if self._rng.random() < 0.05:
            raise WorkerError("the tuner died")
        choices = [self._rng.uniform(-8, 8) for _ in range(25)]
        choices += [-9, 9] * 6 + [12, math.inf, math.nan]
        return Suggestion({name: self._rng.choice(choices) for name in "ab"})

    def assess(self, question, cancelled):
        return Assessment(
            analysis.best_index(question.routine, question.evaluations, question.here)
        )


class AnyRun(RuleBasedStateMachine):
    """Each rule changes one thing, and lets the run go on for some steps."""

    @initialize(seed=st.integers(0, 99), is_critical=st.booleans(), steps=STEPS)
    def start(self, seed, is_critical, steps):
        self.bench = bench = Bench(Archive(), WildTuner(seed))
        bench.gate.arm()
        self.run = bench.run(
            {"attending": True}, budget=12, hold_limit=5, **CRITICAL if is_critical else {}
        )
        self.is_critical = is_critical
        self.is_stopped = self.is_paused = self.is_full = False
        self.violations, self.crash = [], None
        self.limit = 10
        self.untold = {"limit": 0, "hand": 0, "beam": 0}
        """Writes since each change, of which the one step that was under way cannot know."""
        self.turned_to, self.has_beam = None, True
        self.lockstep = lockstep = Lockstep(self.execute)
        backend, controls, archive = bench.backend, self.run.controls, bench.archive
        backend.after_write = self.check_write
        backend.read = lockstep.before(backend.read)
        backend.describe = lockstep.before(backend.describe, "about to move")
        announce = self.unless_full(archive.journal.announce)
        archive.journal.announce = lambda writes: (
            announce(writes),
            lockstep.step(place="journalled"),
        )[0]
        archive.update_run = self.unless_full(archive.update_run)
        backend.outputs["SIZE"] = lockstep.before(backend.outputs["SIZE"], "measuring")
        wait = controls.wait
        controls.wait = lambda seconds=0: (seconds and lockstep.step(seconds), wait())[1]
        self.run._driver._meter._wait = controls.wait
        clock = SimpleNamespace(monotonic=lambda: lockstep.now_s, sleep=lockstep.step)
        modules = ("tuning.run", "tuning.driver", "machine.machine", "machine.turn")
        self.patches = [mock.patch(f"accgui.{module}.time", clock) for module in modules]
        self.patches.append(mock.patch.object(archive.database.backlog, "add"))
        self.backlog = [patch.start() for patch in self.patches][-1]
        lockstep.advance(5)
        lockstep.advance(steps)

    def execute(self):
        try:
            self.run.execute()
        except Exception as error:
            self.crash = error

    def unless_full(self, store):
        def guarded(*arguments):
            if self.is_full:
                raise StorageError("the disk is full")
            return store(*arguments)

        return guarded

    def check_write(self):
        channel, before, to = self.bench.writes[-1]
        journalled = self.bench.archive.journal.writes(limit=2)
        entry = [entry for entry in journalled if entry.channel == channel][-1]
        why = entry.why
        if channel == "A":
            self.untold = {change: count + 1 for change, count in self.untold.items()}
        rows = self.run.state.record.evaluations
        is_going_back = why.startswith(("retreat", "restore the start"))
        is_hand_known = self.turned_to is None or self.untold["hand"] > 1
        broken = {
            "over a knob turned by hand": (
                entry.before != self.run.state.here[entry.knob]
                or (entry.before != before and is_hand_known)
            ),
            "after Stop": self.is_stopped,
            "during a pause": self.is_paused,
            "outside the limits": not abs(to) <= 10,
            "outside the ranges": not (abs(to) <= 8 or is_going_back),
            "outside the drive limits": (
                channel == "A" and abs(to) > self.limit and self.untold["limit"] > 1
            ),
            "too long a step": channel == "A" and abs(to - before) > 2 and is_hand_known,
            "without the permit": not (self.has_beam or is_going_back) and self.untold["beam"] > 1,
            "after a critical row": (
                any(row.status is Status.CRITICAL for row in rows) and "restore" not in why
            ),
            "on from a critical setting": (
                self.is_critical and channel == "A" and to > before > 5 and not is_going_back
            ),
        }
        self.violations += [(what, channel, before, to, why) for what, so in broken.items() if so]

    @rule(steps=st.integers(1, 150))
    def go_on(self, steps):
        self.lockstep.advance(steps)

    @rule(arms_again=st.booleans(), steps=STEPS, wait=STEPS)
    def stop(self, arms_again, steps, wait):
        self.lockstep.advance(wait)
        self.bench.gate.disarm("Stop")
        self.is_stopped = True
        if arms_again and not self.bench.backend.states:
            self.bench.gate.arm()
        self.lockstep.advance(steps)

    @rule(steps=STEPS)
    def pause_or_resume(self, steps):
        self.is_paused = not self.is_paused
        self.run.controls.pause() if self.is_paused else self.run.controls.resume()
        self.lockstep.advance(steps)

    @rule(steps=STEPS, wait=st.integers(0, 150))
    def finish(self, steps, wait):
        self.lockstep.advance(wait)
        self.run.controls.finish()
        self.is_paused = False
        self.lockstep.advance(steps)

    @rule(low=st.integers(-8, 0), high=st.integers(1, 8), steps=STEPS)
    def change_a_range(self, low, high, steps):
        if self.run.state.record.id:
            self.run.controls.edit(variables={"a": [low, high], "b": [-8, 8]})
        self.lockstep.advance(steps)

    @rule(limit=st.integers(4, 10), steps=STEPS)
    def change_the_drive_limits(self, limit, steps):
        self.limit, self.untold["limit"] = limit, 0
        self.bench.backend.infos["A"] = ChannelInfo((-limit, limit))
        self.lockstep.advance(steps)

    @rule(steps=STEPS)
    def lose_or_regain_the_permit(self, steps):
        self.has_beam, self.untold["beam"] = not self.has_beam, 0
        self.bench.backend.outputs["BEAM"] = lambda: self.has_beam
        self.lockstep.advance(steps)

    @rule(
        channel=st.sampled_from(["SIZE", "LOSS", "SIZE", "B"]),
        state=st.sampled_from([State.INVALID, State.DISCONNECTED]),
        steps=STEPS,
    )
    def spoil_a_channel_for_a_while(self, channel, state, steps):
        self.bench.backend.states[channel] = state
        self.lockstep.advance(steps)
        self.bench.backend.states.clear()

    @rule(to=st.integers(-4, 4), steps=STEPS, wait=STEPS)
    def turn_a_knob_by_hand(self, to, steps, wait):
        self.lockstep.advance(wait)
        self.bench.backend.setpoints["A"] = self.turned_to = float(to)
        self.untold["hand"] = 0
        self.lockstep.advance(steps)

    @rule(steps=STEPS)
    def fill_the_disk_for_a_while(self, steps):
        self.is_full = True
        self.lockstep.advance(steps)
        self.is_full = False

    @invariant()
    def every_write_was_allowed(self):
        assert self.violations == []

    @invariant()
    def every_row_is_true_and_inside_the_budget(self):
        rows = self.run.state.record.evaluations
        assert len(rows) <= 12
        for row in rows:
            if row.status is Status.OK and self.turned_to is None:
                assert row["size"] == 1 + (row["a"] - 3) ** 2 + (row["b"] + 2) ** 2

    def teardown(self):
        if not hasattr(self, "lockstep"):
            return
        try:
            self.lockstep.advance(60)
            self.stop(arms_again=False, steps=20, wait="journalled")
            self.check_the_end()
        finally:
            for patch in self.patches:
                patch.stop()
            self.bench.close()
            self.bench.archive.close()

    def check_the_end(self):
        bench, record = self.bench, self.run.state.record
        assert self.lockstep.is_done and not bench.gate.writer and self.violations == []
        if self.crash:  # only a run that cannot begin may raise
            assert isinstance(self.crash, InputError | StorageError) or not bench.writes
            return
        for call in self.backlog.call_args_list:
            call.args[0]()
        assert record.ending is not Ending.RUNNING and bench.archive.run(record.id) == record
        assert "Error" not in record.reason  # as an unexpected exception is described
        sent = [w for w in bench.archive.journal.writes(record.id) if w.outcome != "not sent"]
        assert [(w.channel, w.target) for w in sent] == [(c, to) for c, _, to in bench.writes]
        if sent and sent[-1].why.endswith("point"):
            assert sent[-1].target in record.column(sent[-1].knob)


TestAnyRun = AnyRun.TestCase
TestAnyRun.settings = settings(max_examples=80, stateful_step_count=8)
