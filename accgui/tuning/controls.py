"""The operator's hand on a run. Every method is safe from any thread, and returns at once."""

import threading
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from accgui.documents import unknown
from accgui.errors import AccguiError, InputError
from accgui.machine import MachineSpec, Setting, WriteGate
from accgui.machine.turn import Turn
from accgui.tuning.plan import check_fit
from accgui.tuning.routine import Routine

EDITABLE = ("beta", "variables", "frozen", "budget", "stop", "finish", "max_travel")


class StoppedError(AccguiError):
    """The gate was disarmed."""


class PausedError(AccguiError):
    """The run wanted to write while it is paused."""


@dataclass(frozen=True)
class Request:
    """A setting to evaluate. An empty one measures the machine where it stands."""

    setting: Setting
    origin: str


class Controls:
    """Stop is not here: it is `gate.disarm`, which every run listens to."""

    def __init__(self, routine: Routine, spec: MachineSpec, is_manual: bool) -> None:
        self.routine = routine
        """With the latest edits, which the run takes up before its next move."""
        self.is_manual = is_manual
        self.is_paused = False
        self.is_finishing = False
        self.stop_reason = ""
        self.requests: deque[Request] = deque()
        self.skipped: tuple[Setting, ...] = ()
        self._spec = spec
        self._turn: Turn | None = None
        self._lock = threading.Lock()
        self._stopped = threading.Event()

    def pause(self) -> None:
        """Once this returns, the run sends nothing until `resume`."""
        with self._lock:
            self.is_paused = True
            if self._turn:
                self._turn.end("paused")

    def resume(self) -> None:
        self.is_paused = False

    def finish(self) -> None:
        """End early, with the routine's `finish` move."""
        self.is_finishing = True
        self.resume()

    def edit(self, **changes: Any) -> None:
        """Change any of EDITABLE. Raises InputError, and changes nothing, if it is wrong."""
        for key in changes.keys() - set(EDITABLE):
            raise InputError(unknown("mid-run setting", key, EDITABLE))
        with self._lock:
            routine = self.routine.changed(**changes)
            for name in self.routine.vocs.variables.keys() - routine.vocs.variables.keys():
                raise InputError(f"{name} has data in this run: freeze it rather than remove it")
            check_fit(routine.changed(initial={}), self._spec)
            self.routine = routine

    def accept(self, setting: Mapping[str, float]) -> None:
        """Go to the suggestion that the operator was shown."""
        self.requests.append(Request(dict(setting), "tuner"))

    def try_point(self, setting: Mapping[str, float]) -> None:
        """Evaluate the operator's own setting next. It may leave the ranges, never the limits."""
        for name, value in setting.items():
            if name not in self.routine.vocs.variables:
                raise InputError(unknown("variable", name, self.routine.vocs.variables))
            low, high = self._spec.knobs[name].limits
            if not low <= value <= high:
                raise InputError(f"{name}: {value:g} is outside its limits {low:g} … {high:g}")
        self.requests.append(Request(dict(setting), "operator"))

    def measure_here(self) -> None:
        """Evaluate the machine as it stands. This needs no arming."""
        self.requests.append(Request({}, "operator"))

    def skip(self, setting: Mapping[str, float]) -> None:
        self.skipped = (*self.skipped, dict(setting))

    # The rest is the run's side.

    def on_disarm(self, reason: str) -> None:
        self.stop_reason = self.stop_reason or reason
        self._stopped.set()

    def wait(self, seconds: float = 0) -> None:
        """Sleep, unless Stop comes."""
        if self._stopped.wait(seconds):
            raise StoppedError(self.stop_reason)

    def change_detector(self, routine: Routine) -> Callable[[], bool]:
        """A function that tells whether the operator has outdated advice for this routine."""
        skipped = self.skipped

        def is_outdated() -> bool:
            is_interrupted = self.stop_reason or self.is_paused or self.is_finishing
            is_edited = self.routine is not routine or self.skipped is not skipped
            return bool(is_interrupted or is_edited or self.requests)

        return is_outdated

    def turn(self, gate: WriteGate, writer: str, run_id: int) -> Turn:
        """The run's hold on the gate, taken if need be."""
        with self._lock:
            if self._turn and self._turn.has_ended:
                self._release()
            if self.is_paused:
                raise PausedError
            self._turn = self._turn or gate.take_turn(writer, run_id)
            self.wait()  # the gate may have been disarmed and armed again meanwhile
            return self._turn

    def release_turn(self) -> None:
        with self._lock:
            self._release()

    def _release(self) -> None:
        if self._turn:
            self._turn.release()
            self._turn = None
