"""What a run shows, and the recorder that keeps it and the archive in step."""

import contextlib
import logging
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from accgui.machine import Setting
from accgui.records.archive import Archive
from accgui.records.database import StorageError
from accgui.records.runs import Evaluation, Mark, RunRecord
from accgui.tuning.advice import Assessment, Question, Suggestion
from accgui.tuning.routine import Routine

log = logging.getLogger(__name__)


class Phase(StrEnum):
    STARTING = "starting"
    BACKGROUND = "measuring the background"
    THINKING = "choosing the next point"
    WAITING = "waiting for your decision"
    MOVING = "moving"
    MEASURING = "measuring"
    PAUSED = "paused"
    HOLDING = "holding"
    ENDED = "ended"


@dataclass(frozen=True)
class RunState:
    """Replaced whole on every change, so `is` tells a display whether to redraw."""

    routine: Routine
    """With the ranges in force."""
    record: RunRecord
    phase: Phase = Phase.STARTING
    here: Setting = field(default_factory=dict)
    earlier: tuple[Evaluation, ...] = ()
    suggestion: Suggestion | None = None
    assessment: Assessment = field(default_factory=Assessment)
    alert: str = ""
    """Why the run holds, or why it paused itself."""
    notices: tuple[str, ...] = ()

    @property
    def best_setting(self) -> Setting | None:
        if self.record.best is None:
            return None
        best = self.record.evaluations[self.record.best]
        return {name: best[name] for name in self.routine.vocs.variables}

    def question(self) -> Question:
        """For the advisor's `assess`, `predict` and `insight`."""
        return Question(
            self.routine, self.record.evaluations, self.here, self.earlier, self.record.id
        )


class Recorder:
    def __init__(self, state: RunState, archive: Archive) -> None:
        self.state = state
        self.refusal = ""
        """Why the archive lacks the latest change, or ""."""
        self._archive = archive
        self._stored: RunRecord | None = None
        self._in_use = contextlib.ExitStack()

    def open(self, record: RunRecord) -> None:
        """Enter a new run in the archive, or take up an archived one."""
        self._stored = self._in_use.enter_context(self._archive.live_run(record))
        record = replace(record, id=self._stored.id)
        self._store(record)
        self.show(record=record)

    def close(self) -> None:
        """The run counts as live until the archive has all of it."""

        def store_and_let_go() -> None:
            self._store(self.state.record)
            self._in_use.close()

        if self.refusal:
            self._archive.database.backlog.add(store_and_let_go)
        else:
            self._in_use.close()

    def show(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)

    def update(self, **changes: Any) -> None:
        """Change the record: on the disk first, so that a crash loses nothing that was shown.

        What the archive refuses is still shown, and is tried again with the next change.
        """
        record = replace(self.state.record, **changes)
        try:
            self._store(record)
            self.refusal = ""
        except StorageError as error:
            self.refusal = f"the run could not be archived: {error}"
        self.show(record=record)

    def add(self, evaluation: Evaluation) -> None:
        self.update(evaluations=(*self.state.record.evaluations, evaluation))

    def amend_last(self, **changes: Any) -> None:
        *others, last = self.state.record.evaluations
        self.update(evaluations=(*others, replace(last, **changes)))

    def mark(self, text: str) -> None:
        record = self.state.record
        log.info("%s: %s", record.name, text)
        self.update(marks=(*record.marks, Mark(len(record.evaluations), text)))

    def _store(self, record: RunRecord) -> None:
        if self._stored is not None:
            self._archive.update_run(record, self._stored)
            self._stored = record
