"""A run's dealings with the machine: moving, measuring, retreating and holding."""

import contextlib
import time
from collections.abc import Callable

from accgui.errors import MachineError
from accgui.machine import GateClosedError, HoldError, Setting, Station
from accgui.machine.turn import Turn, require_unmoved
from accgui.records.runs import Evaluation, Status
from accgui.tuning.controls import Controls, PausedError, Request
from accgui.tuning.meter import CriticalError, Meter
from accgui.tuning.state import Phase, Recorder

_RETRY_S = 0.1


class Driver:
    def __init__(self, station: Station, controls: Controls, recorder: Recorder) -> None:
        self._station = station
        self._controls = controls
        self._recorder = recorder
        self._meter = Meter(recorder.state.routine, station.machine, controls.wait)
        self._last_good: Setting = {}
        self.failed_finishes = 0
        self._owes_retreat = False
        self._held_since: float | None = None

    @property
    def here(self) -> Setting:
        """Where this run last knew the knobs to be."""
        return self._recorder.state.here

    def move(self, target: Setting, why: str, between_steps: Callable[[], object] = bool) -> None:
        """With no checks but the gate's: for a restore or a retreat."""
        turn = self._turn()
        turn.sent.clear()

        def note_position() -> None:
            self._recorder.show(here=self.here | turn.sent)

        def after_step() -> None:
            note_position()
            between_steps()

        self._recorder.show(phase=Phase.MOVING)
        try:
            turn.move(target, why, self.here, after_step)
        except GateClosedError:
            self._controls.wait()
            if turn.has_ended:
                raise PausedError from None
            raise
        finally:
            note_position()

    def evaluate(self, request: Request) -> None:
        """Move and measure. Whatever happens, a move leaves a row, so none is ever lost."""
        before = self.here
        self._last_good = before | self._last_good  # a knob may have joined the run
        if self._station.gate.is_armed:
            self._turn()
        try:
            if request.setting:
                self._explore(request)
            self._recorder.show(phase=Phase.MEASURING)
            values = self._measure(has_moved=self.here != before)
            self.require_undisturbed()
        except CriticalError as error:
            self._add_row(request, Status.CRITICAL, error.values, str(error))
            raise
        except Exception as error:
            if self.here != before:
                self._owes_retreat = isinstance(error, HoldError)
                status = Status.FAILED if self._owes_retreat else Status.STOPPED
                self._add_row(request, status, {}, str(error))
            raise
        self._last_good = self.here
        self._add_row(request, Status.OK, values)

    def finishing_move(self, target: Setting) -> None:
        """Guarded like any move, but it adds no row."""
        before = self.here
        try:
            self._meter.glance(before)
            self.move(target, "finishing move", lambda: self._meter.guard(self.here))
            self._controls.wait(self._recorder.state.routine.settle)
            self._meter.guard(self.here)
        except HoldError:
            if self.here != before:
                self._require_critical_if_readable()
                self._owes_retreat = True
                self.failed_finishes += 1
            raise

    def measure_background(self) -> None:
        state = self._recorder.state
        closed = {entry.shutter: entry.closed for entry in state.routine.background.values()}
        opened = {name: state.record.start[name] for name in closed}
        if all(self.here[name] == value for name, value in opened.items()):
            self._meter.glance(self.here)
        self.move(closed, "beam off, for the background")
        self._recorder.show(phase=Phase.BACKGROUND)
        self._meter.fit_backgrounds()
        self.move(opened, "beam on again")

    def retreat(self, reason: str) -> bool:
        """If our own move caused the hold, go back once. True if that cured it."""
        if not self._owes_retreat:
            return False
        self.move(self._last_good, f"retreat: {reason}")
        self._owes_retreat = False
        self._recorder.show(phase=Phase.HOLDING)
        patience_s = min(self._station.spec.timeout, self._recorder.state.routine.hold_limit)
        return self._recovers_within(patience_s)

    def hold(self) -> bool:
        """Wait without writing. False if the operator finishes the run meanwhile."""
        self._controls.release_turn()
        self._recorder.show(phase=Phase.HOLDING)
        limit_s = self._recorder.state.routine.hold_limit
        if self._recovers_within(limit_s):
            return True
        if self._controls.is_finishing:
            return False
        raise MachineError(f"held for more than {limit_s:g} s: {self._recorder.state.alert}")

    def begin(self) -> None:
        if self._station.gate.is_armed and self._station.site_code:
            self._turn()
            self._station.site_code.begin_run()
            self.adopt_outside_changes()

    def require_undisturbed(self) -> None:
        machine = self._station.machine
        require_unmoved(self.here, machine.setpoints(self.here), machine.last_travel(self.here))

    def adopt_outside_changes(self) -> list[str]:
        """Accept where others have put the knobs, and say what they changed."""
        machine = self._station.machine
        now, travels = machine.setpoints(self.here), machine.travel(self.here)
        changes = [
            f"{name} {value:g} → {now[name]:g}"
            for name, value in self.here.items()
            if not travels[name].is_unmoved(value, now[name])
        ]
        if changes:
            self._owes_retreat = False
            self._last_good = now
            self._recorder.show(here=now)
        return changes

    def _turn(self) -> Turn:
        record = self._recorder.state.record
        return self._controls.turn(
            self._station.gate, f"run {record.id} ({record.name})", record.id
        )

    def _explore(self, request: Request) -> None:
        before, routine = self.here, self._recorder.state.routine

        def require_same_ranges() -> None:
            edited = self._controls.routine
            if (edited.vocs.variables, edited.frozen) != (routine.vocs.variables, routine.frozen):
                raise PausedError

        def between_steps() -> None:
            self._meter.guard(self.here)
            require_same_ranges()

        self._meter.glance(before)
        require_same_ranges()
        try:
            self.move(request.setting, f"{request.origin} point", between_steps)
        except PausedError:
            if self.here == before:
                raise
            # Cut short on the way: the setting reached is measured instead.
        except HoldError:
            self._require_critical_if_readable()
            raise

    def _measure(self, has_moved: bool) -> dict[str, float]:
        try:
            return self._meter.measure(self.here)
        except HoldError:
            if has_moved:
                self._require_critical_if_readable()
            raise

    def _require_critical_if_readable(self) -> None:
        """A move that both trips a permit and violates a critical constraint is critical."""
        with contextlib.suppress(HoldError):
            self._meter.require_critical(self.here)

    def _recovers_within(self, limit_s: float) -> bool:
        self._held_since = self._held_since or time.monotonic()
        while True:
            try:
                self._probe()
            except HoldError as error:
                self._recorder.show(alert=str(error))
            else:
                self._held_since = None
                return True
            if self._controls.is_finishing or time.monotonic() > self._held_since + limit_s:
                return False
            self._controls.wait(_RETRY_S)

    def _probe(self) -> None:
        self._station.machine.require_permits()
        with contextlib.ExitStack() as afterwards:
            if self._station.site_code and self._station.gate.is_armed:
                self._turn()  # a site's plugin may write in order to measure
                afterwards.callback(self._controls.release_turn)
            self._meter.measure(self.here)

    def _add_row(
        self, request: Request, status: Status, values: dict[str, float], note: str = ""
    ) -> None:
        setting = {name: self.here[name] for name in self._recorder.state.routine.vocs.variables}
        self._recorder.add(Evaluation(setting | values, status, request.origin, note))
