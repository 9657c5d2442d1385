"""A run's questions to the compute process, which may die at any time."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from accgui.errors import CancelledError, MachineError
from accgui.machine import Setting
from accgui.machine.spec import LatticeSpec
from accgui.tuning import analysis
from accgui.tuning.advice import Advisor, Assessment, Question
from accgui.tuning.controls import Controls
from accgui.tuning.state import Phase, Recorder
from accgui.workers import WorkerError

AnswerT = TypeVar("AnswerT")

log = logging.getLogger(__name__)


class Consultation:
    def __init__(
        self,
        advisor: Advisor,
        controls: Controls,
        recorder: Recorder,
        lattice: LatticeSpec | None,
        seed: int,
    ) -> None:
        self._advisor, self._controls, self._recorder = advisor, controls, recorder
        self._lattice, self._seed = lattice, seed

    def check(self) -> None:
        """Raises InputError if the generator does not accept the routine."""
        routine = self._recorder.state.routine
        try:
            _ask_twice(lambda: self._advisor.check(routine, self._lattice, self._is_stopped))
        except CancelledError:
            self._controls.wait()
            raise

    def suggest(self) -> Setting:
        """Raises CancelledError if the operator changes anything meanwhile."""
        recorder = self._recorder
        is_outdated = self._controls.change_detector(recorder.state.routine)
        recorder.show(phase=Phase.THINKING)
        suggestion = _ask_twice(lambda: self._advisor.suggest(self._question(), is_outdated))
        if is_outdated():
            raise CancelledError
        said = (mark.text for mark in recorder.state.record.marks)
        if suggestion.notice and suggestion.notice not in said:
            recorder.mark(suggestion.notice)
        recorder.show(suggestion=suggestion)
        return suggestion.setting

    def assess(self) -> None:
        """Record which evaluation is the best so far."""
        recorder = self._recorder
        try:
            assessment = self._advisor.assess(self._question(), self._is_stopped)
        except WorkerError as error:
            log.warning("Best is the best reading, as the model is not available: %s", error)
            state = recorder.state
            best = analysis.best_index(state.routine, state.record.evaluations, state.here)
            assessment = Assessment(best)
        recorder.show(assessment=assessment)
        recorder.update(best=assessment.best)
        recorder.show(notices=analysis.notices(recorder.state))

    def _is_stopped(self) -> bool:
        return bool(self._controls.stop_reason)

    def _question(self) -> Question:
        question, skipped = self._recorder.state.question(), self._controls.skipped
        return replace(question, seed=self._seed, skipped=skipped, lattice=self._lattice)


def _ask_twice(ask: Callable[[], AnswerT]) -> AnswerT:
    """A process that has died is restarted by the second question."""
    try:
        return ask()
    except WorkerError:
        try:
            return ask()
        except WorkerError as error:
            raise MachineError(f"the tuner failed: {error}") from None
