"""Everything in the panel that can lead to a write: starting, deciding and the operator's moves."""

import logging
import math
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from accgui.errors import AccguiError, InputError
from accgui.machine import Setting
from accgui.panels.tuning.knobs import Knobs
from accgui.panels.tuning.runner import Runner
from accgui.panels.tuning.session import Session
from accgui.records.runs import Ending, RunRecord
from accgui.shell import Console
from accgui.shell.bridge import report
from accgui.tuning import plan
from accgui.tuning.controls import Controls
from accgui.tuning.routine import Routine, parse_routine
from accgui.tuning.run import Run
from accgui.tuning.state import RunState

log = logging.getLogger(__name__)


def attempt(action: Callable[[], object]) -> None:
    """A refusal is shown to the operator."""
    try:
        action()
    except AccguiError as error:
        report(error)


class Commands:
    def __init__(
        self, session: Session, console: Console, on_start_or_end: Callable[[], object]
    ) -> None:
        self._session, self._console = session, console
        self._on_start_or_end = on_start_or_end
        self._is_closed = False

    def start(self) -> None:
        subject = self._session.subject
        if subject and subject.sequence:
            self.start_sequence(resume=False)
        else:
            self._when_allowed(lambda: self._launch(self._routine()), self._session.is_manual)

    def start_sequence(self, resume: bool) -> None:
        def launch() -> None:
            sections, station = self._session.sections, self._session.station
            if sections and station:
                self._watch(
                    Runner(sections, lambda: sections.execute(resume, attending=True), station)
                )

        self._when_allowed(launch, is_manual=False)

    def continue_run(self) -> None:
        session, archive = self._session, self._console.archive
        if session.state is None:
            return
        run_id = session.state.record.id

        def launch(record: RunRecord) -> None:
            routine = self._routine()
            if record.ending is Ending.IMPORTED:
                self._launch(routine.changed(warm_start=[run_id]))
            elif _question_of(routine) == _question_of(parse_routine(record.routine, record.name)):
                self._launch(routine, record)
            else:
                raise InputError(
                    f"the knobs or aims are no longer those of run {run_id}: "
                    "press Start, with that run as a warm start"
                )

        def read_then_launch() -> None:  # History may have renamed it since it was shown
            guarded = self._guard(launch)
            self._console.bridge.run("Opening the run", lambda _: archive.run(run_id), guarded)

        self._when_allowed(read_then_launch, session.is_manual)

    def steer(self, action: Callable[[Controls], object], needs_arming: bool = False) -> None:
        """Act on the run that is live now, and never on a later one."""
        controls = self._session.controls

        def act() -> None:
            if controls and controls is self._session.controls:
                attempt(lambda: action(controls))

        if controls and needs_arming:
            self._console.with_arming(act)
        else:
            act()

    def set_manual(self, is_manual: bool) -> None:
        def switch(controls: Controls) -> None:
            self._session.is_manual = controls.is_manual = is_manual

        if self._session.runner is None:
            self._session.is_manual = is_manual
        self.steer(switch, needs_arming=not is_manual)

    def propose(self, setting: Setting) -> None:
        session = self._session
        draft, knobs = session.draft, Knobs(session).specs
        tuned = {n: v for n, v in setting.items() if draft and draft.is_tuned(n) and n in knobs}
        if not tuned:
            log.error("The proposed setting has none of the knobs that this routine tunes")
        elif left_out := [name for name in setting if name not in tuned]:
            log.warning("Left out of the proposed setting, as not tuned: %s", ", ".join(left_out))
        session.proposed = tuned

    def try_proposed(self) -> None:
        setting, self._session.proposed = self._session.proposed, {}
        self.steer(lambda controls: controls.try_point(setting), needs_arming=True)

    def go_to_best(self) -> None:
        if (state := self._session.state) and state.record.best is not None:
            self._dial_in(state, state.record.best, f"Go to the best of run {state.record.id}")

    def dial_in(self) -> None:
        state, index = self._session.state, self._session.cursor
        if state and index is not None:
            self._dial_in(state, index, f"Dial in evaluation {index + 1} of run {state.record.id}")

    def restore_start(self) -> None:
        if (state := self._session.state) and self._session.is_run_of_this_machine:
            why = f"Restore the start of run {state.record.id}"
            self._console.request_move(state.record.start, why, is_restore=True)

    def close(self) -> None:
        self._is_closed = True
        if self._session.runner:
            self._session.runner.stop("the Tuning panel was closed")

    def _dial_in(self, state: RunState, index: int, why: str) -> None:
        row = state.record.evaluations[index]
        setting = {name: row[name] for name in state.routine.vocs.variables}
        if not math.isfinite(sum(setting.values())):
            log.error("Evaluation %d lacks the value of a knob", index + 1)
        elif self._session.is_run_of_this_machine:
            self._console.request_move(setting, why)

    def _when_allowed(self, launch: Callable[[], object], is_manual: bool) -> None:
        if problem := self._session.problem:
            log.error("The run cannot start: %s", problem)
        elif is_manual:
            self._guard(launch)()
        else:
            self._console.with_arming(self._guard(launch))

    def _guard(self, launch: Callable[..., object]) -> Callable[..., None]:
        """Arming and reading take time, in which the operator may have turned to other things."""
        session = self._session
        asked = (session.subject, session.station, session.is_manual)

        def guarded(*arguments: Any) -> None:
            is_same = asked == (session.subject, session.station, session.is_manual)
            if self._is_closed or session.runner:
                return
            if not is_same or session.problem:
                log.warning("The routine or the machine has changed meanwhile: press Start again")
            else:
                attempt(lambda: launch(*arguments))

        return guarded

    def _routine(self) -> Routine:
        draft = self._session.draft
        assert draft and draft.routine
        return draft.routine.changed(machine=self._session.machine_source)

    def _launch(self, routine: Routine, continuing: RunRecord | None = None) -> None:
        session, station = self._session, self._session.station
        assert station
        is_proposal_used = bool(session.proposed) and not (session.is_manual or continuing)
        if is_proposal_used:
            points = [session.proposed, *routine.initial.points]
            routine = routine.changed(initial=routine.initial.model_dump() | {"points": points})
        plan.check_fit(routine, station.spec)
        parts = routine, station, self._console.archive, session.advisor
        run = Run(*parts, manual=session.is_manual, attending=True, continuing=continuing)
        if is_proposal_used:
            session.proposed = {}
        self._watch(Runner(run, run.execute, station))

    def _watch(self, runner: Runner) -> None:
        session, shown_before = self._session, self._session.state
        session.runner, session.state = runner, None
        session.catch_up()

        def end(future: Future[Any]) -> None:
            session.catch_up()
            session.runner = None
            if error := future.exception():
                report(error, "Tuning")
                if session.state is None or not session.state.record.id:
                    session.state = shown_before
            self._console.archive_changed.emit()
            if not self._is_closed:
                self._on_start_or_end()

        runner.future.add_done_callback(lambda f: self._console.bridge.post(lambda: end(f)))
        self._on_start_or_end()


def _question_of(routine: Routine) -> tuple[object, ...]:
    """What must stay the same for old and new evaluations to belong in one run."""
    vocs = routine.vocs
    return set(vocs.variables), set(vocs.outputs), vocs.constants, routine.formulas
