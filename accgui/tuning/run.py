"""The run loop, the same for the window and for `accgui tune`."""

import logging
import secrets
import time
from collections import deque
from dataclasses import replace

from accgui.errors import CancelledError, describe
from accgui.machine import (
    GateBusyError,
    GateClosedError,
    HoldError,
    LimitError,
    OutsideChangeError,
    Setting,
    Station,
)
from accgui.records.archive import Archive
from accgui.records.runs import Ending, RunRecord, Status
from accgui.tuning import analysis, plan
from accgui.tuning.advice import Advisor
from accgui.tuning.consultation import Consultation
from accgui.tuning.controls import Controls, PausedError, Request, StoppedError
from accgui.tuning.driver import Driver
from accgui.tuning.edits import follow_drive_limits, take_up_edits
from accgui.tuning.meter import CriticalError
from accgui.tuning.opening import open_run
from accgui.tuning.routine import Routine
from accgui.tuning.state import Phase, Recorder, RunState

_IDLE_S = 0.02
_FINISHING_TRIES = 2  # the first trip may have had another cause
_LOOK_AT_KNOBS_S = 0.3
_AS_FOUND = Request({}, "as found")

log = logging.getLogger(__name__)


class Run:
    """`execute` blocks. From other threads, read `state` and use `controls`.

    With nobody `attending`, a run that would pause itself and ask ends instead.
    """

    def __init__(
        self,
        routine: Routine,
        station: Station,
        archive: Archive,
        advisor: Advisor,
        *,
        seed: int | None = None,
        manual: bool = False,
        attending: bool = False,
        continuing: RunRecord | None = None,
    ) -> None:
        plan.check_fit(routine, station.spec)
        self.controls = Controls(routine, station.spec, manual)
        self._station, self._archive = station, archive
        self._seed = secrets.randbelow(2**31) if seed is None else seed
        self._is_attended = attending or manual
        record = continuing or RunRecord(routine.name, station.spec.name, routine.document())
        self._recorder = Recorder(RunState(routine, record), archive)
        self._driver = Driver(station, self.controls, self._recorder)
        self._tuner = Consultation(
            advisor, self.controls, self._recorder, station.spec.model, self._seed
        )
        self._queue: deque[Request] = deque([_AS_FOUND])
        self._needs_background = bool(routine.background)
        self._has_begun = False
        self._critical = ""
        self._finishing = ""
        self._hold = ""
        self._began = time.monotonic()
        station.gate.on_disarm.append(self.controls.on_disarm)

    @property
    def state(self) -> RunState:
        return self._recorder.state

    def execute(self) -> RunState:
        """Raises if the run cannot begin. After that, the record's `ending` tells how it went."""
        try:
            self._begin()
            self._end(*self._run_to_ending())
            return self.state
        finally:
            self.controls.release_turn()
            self._station.gate.on_disarm.remove(self.controls.on_disarm)
            self._recorder.close()
            self._recorder.show(phase=Phase.ENDED, suggestion=None, alert="")

    def _begin(self) -> None:
        self._tuner.check()
        open_run(self._station, self._archive, self.controls, self._recorder)
        state = self.state
        if not state.record.evaluations:
            settings = plan.initial_settings(state.routine, state.here, self._seed)
            self._queue += (Request(setting, "initial") for setting in settings)
        self._began = time.monotonic()

    def _run_to_ending(self) -> tuple[Ending, str]:
        try:
            while not (ending := self._try_to_advance()):
                pass
        except StoppedError as error:
            ending = Ending.STOPPED, str(error)
        except Exception as error:
            log.debug("The run failed", exc_info=error)
            ending = Ending.FAILED, describe(error)
        if self._critical and not ending[1].startswith(self._critical):
            return Ending.FAILED, f"{self._critical}. The start was not restored: {ending[1]}"
        return ending

    def _end(self, ending: Ending, reason: str) -> None:
        if ending is Ending.FAILED and not self.controls.stop_reason:
            self._station.gate.disarm(reason)
        self._recorder.update(ending=ending, reason=reason)
        if self._recorder.refusal and ending is Ending.FINISHED:
            self._end(Ending.FAILED, f"{reason}, but {self._recorder.refusal}")

    def _try_to_advance(self) -> tuple[Ending, str] | None:
        try:
            return self._advance()
        except (PausedError, CancelledError):
            pass
        except HoldError as error:
            self._hold = str(error)
            self._recorder.show(alert=self._hold)
            self._recorder.mark(f"Hold: {error}")
        except CriticalError as error:
            self._critical, self._hold = str(error), ""
            self._recorder.show(alert=self._critical)
        except (OutsideChangeError, GateBusyError, GateClosedError) as error:
            if not self._is_attended or self._critical:
                raise
            self.controls.pause()
            self._recorder.show(alert=str(error))
        return None

    def _advance(self) -> tuple[Ending, str] | None:
        """Do the one most urgent thing."""
        self.controls.wait()
        take_up_edits(self._station, self.controls, self._recorder)
        if self.controls.is_paused:
            self._sit_out_pause()
        elif self._critical:
            self._driver.move(self.state.record.start, f"restore the start: {self._critical}")
            return Ending.FAILED, f"{self._critical}. The start was restored."
        elif self._recorder.refusal:
            return Ending.FAILED, self._recorder.refusal
        elif self._hold:
            return self._sit_out_hold()
        elif not self._has_begun:
            self._driver.begin()
            self._has_begun = True
        elif self._needs_background and not self.controls.is_finishing:
            self._driver.measure_background()
            self._needs_background = False
        elif reason := self._reason_to_finish():
            return self._finish(reason)
        elif request := self._next_request():
            self._evaluate(request)
        return None

    def _evaluate(self, request: Request) -> None:
        rows_before = len(self.state.record.evaluations)
        try:
            self._driver.evaluate(request)
        except LimitError:
            # The gate has found lower drive limits than the ones that this point was planned by.
            has_moved = len(self.state.record.evaluations) > rows_before
            if has_moved or not follow_drive_limits(self._station, self.controls):
                raise
            return
        finally:
            if len(self.state.record.evaluations) > rows_before:
                self._queue = deque(queued for queued in self._queue if queued is not request)
                self._recorder.show(suggestion=None, alert="")
        self._tuner.assess()

    def _sit_out_pause(self) -> None:
        self.controls.release_turn()
        self._recorder.show(phase=Phase.PAUSED)
        while self.controls.is_paused:
            self.controls.wait(_IDLE_S)
            take_up_edits(self._station, self.controls, self._recorder)
        self._recorder.show(alert=self._hold)
        if self._adopt_outside_changes() and _AS_FOUND not in self._queue:
            self._queue.appendleft(_AS_FOUND)

    def _adopt_outside_changes(self) -> bool:
        if changes := ", ".join(self._driver.adopt_outside_changes()):
            self._recorder.show(alert=f"Turned by hand: {changes}")
            self._recorder.mark(self.state.alert)
        return bool(changes)

    def _sit_out_hold(self) -> tuple[Ending, str] | None:
        if self._driver.retreat(self._hold):
            if self._finishing:
                return self._give_up_finishing()
            self._recorder.amend_last(status=Status.LOST_BEAM)
            self._recorder.mark("The last move lost the beam, and was taken back")
        elif self._driver.hold():
            self._recorder.mark("Recovered")
            self._tuner.assess()
            best = self.state.best_setting
            if best and not best.items() <= self.state.here.items():
                self._queue.appendleft(Request(best, "best"))
        else:
            return Ending.FINISHED, f"finished during a hold, so nothing was moved: {self._hold}"
        self._hold = ""
        self._recorder.show(alert="")
        return None

    def _reason_to_finish(self) -> str:
        if self.controls.is_finishing:
            return "finished by the operator"
        return self._finishing or analysis.stop_rule(self.state, time.monotonic() - self._began)

    def _finish(self, reason: str) -> tuple[Ending, str]:
        self._finishing = reason
        self._tuner.assess()
        state = self.state
        choices: dict[str, Setting | None] = {
            "best": state.best_setting,
            "start": state.record.start,
        }
        target = choices.get(state.routine.finish) or {}
        target = {name: value for name, value in target.items() if name not in state.routine.frozen}
        if self._needs_background:
            target = state.record.start  # the shutter may still be closed
        if not target.items() <= state.here.items():
            if not self._station.gate.is_armed:
                self.controls.wait()
                return Ending.FINISHED, f"{reason}; read-only, so nothing was moved"
            if self._driver.failed_finishes >= _FINISHING_TRIES:
                return self._give_up_finishing()
            self._driver.finishing_move(target)
        return Ending.FINISHED, reason

    def _give_up_finishing(self) -> tuple[Ending, str]:
        outcome = "the finishing move lost the beam, so the knobs are at the last good setting"
        return Ending.FINISHED, f"{self._finishing}; {outcome}"

    def _next_request(self) -> Request | None:
        """None when something has changed, and the loop should look again."""
        controls = self.controls
        if self._queue and self._queue[0] is _AS_FOUND:
            return _AS_FOUND
        if follow_drive_limits(self._station, controls):
            return None
        if controls.requests:
            self._queue.appendleft(controls.requests.popleft())
        elif controls.is_manual and not any(q.origin == "operator" for q in self._queue):
            self._await_decision()
            return None
        elif not self._queue:
            return self._confined(Request(self._tuner.suggest(), "tuner"))
        if self._queue[0].origin != "operator":
            self._queue[0] = self._confined(self._queue[0])
        return self._queue[0]

    def _confined(self, request: Request) -> Request:
        """Whatever proposed it, a setting keeps to the present ranges and travel limit."""
        state = self.state
        box = plan.reachable_box(state.routine, state.here)
        return replace(request, setting=plan.confine(request.setting, box))

    def _await_decision(self) -> None:
        controls = self.controls
        is_outdated = controls.change_detector(controls.routine)
        self._tuner.suggest()
        controls.release_turn()
        self._recorder.show(phase=Phase.WAITING)
        look_at = time.monotonic()
        while controls.is_manual and not is_outdated():
            controls.wait(_IDLE_S)
            if time.monotonic() > look_at:
                look_at = time.monotonic() + _LOOK_AT_KNOBS_S
                if self._adopt_outside_changes() or self._reason_to_finish():
                    return
