"""Picks and opens routines and runs, and keeps the routine and the machine in step."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from accgui.errors import InputError
from accgui.machine import load_machine
from accgui.panels.tuning import library
from accgui.panels.tuning.draft import Draft
from accgui.panels.tuning.library import Subject, load_subject, machine_file
from accgui.panels.tuning.session import Session, archived_state
from accgui.paths import locate
from accgui.records.runs import Ending
from accgui.shell import Console
from accgui.shell.bridge import report
from accgui.shell.dialogs import choose_file
from accgui.tuning.sequence import SequenceRun
from accgui.tuning.state import RunState

log = logging.getLogger(__name__)


class Chooser:
    def __init__(self, session: Session, console: Console, parent: QWidget) -> None:
        self.subjects: list[Subject] = []
        self._session, self._console, self._parent = session, console, parent
        self._requests = 0
        self._has_scanned = False
        self._asked_for: Subject | None = None
        self._before_interruption: Subject | None = None

    def start_up(self) -> None:
        console = self._console
        # Taken once: a restarted panel must not put it on whatever machine is open by then.
        first, console.first_routine = console.first_routine, None

        def look(_: object) -> tuple[list[Subject], Subject | None]:
            try:
                named = load_subject(locate("routine", first)) if first else None
            except (InputError, OSError) as error:
                named = None
                report(error)
            return library.scan(), named

        def begin(found: tuple[list[Subject], Subject | None]) -> None:
            scanned, named = found
            self._add_new(scanned)
            self._has_scanned = True
            if named and self._session.subject is None:
                self._asked_for = named
                self._take(named)
            self.follow_machine()
            console.bridge.run("Looking for interrupted runs", self._interrupted, self._offer)

        console.bridge.run("Reading the routines", look, begin)

    def rescan(self) -> None:
        known = {subject.path for subject in self.subjects}
        self._console.bridge.run(
            "Reading the routines", lambda _: library.scan(known), self._add_new
        )

    def pick(self, subject: Subject) -> None:
        if subject.path and not subject.is_edited:
            self.open_path(subject.path)
        else:
            self._load("Opening the routine", lambda: subject, self._take_with_machine)

    def open_path(self, path: Path) -> None:
        path = path.absolute()
        self._load("Opening the routine", lambda: load_subject(path), self._take_with_machine)

    def browse(self) -> None:
        choose_file(self._parent, "Open a routine or sequence", library.PATTERNS, self.open_path)

    def new(self) -> None:
        session = self._session
        if session.station is None:
            log.error("Open a machine first, from the Machine menu")
        elif self._is_free():
            self._take(Subject("New routine", draft=self._blank()))

    def show_run(self, run_id: int, then: Callable[[], object] = bool) -> None:
        def show(state: RunState) -> None:
            self._take_run(state)
            then()

        archive = self._console.archive
        self._load(f"Opening run {run_id}", lambda: archived_state(archive.run(run_id)), show)

    def dismiss_run(self) -> None:
        self._session.state = None
        if self._before_interruption:
            self._take(self._before_interruption)
        self.follow_machine()

    def use_here(self) -> None:
        if self._session.subject:
            self._session.subject.move_to(self._session.machine_source)
            self._prepare_sections()

    def open_own_machine(self) -> None:
        if self._session.subject and (machine := self._session.subject.machine):
            self._console.open_machine(machine)

    def follow_machine(self) -> None:
        """After a switch of machines, show a routine that is meant for the new one."""
        session = self._session
        if session.station is None or session.runner or not self._has_scanned:
            return
        if self._asked_for and self._asked_for is session.subject:
            self.use_here()  # the command line paired them
        self._asked_for = None
        is_interrupted = session.state and session.state.record.ending is Ending.INTERRUPTED
        if not (is_interrupted or (session.subject and session.is_on_own_machine)):
            self._take(self._subject_for_machine())
        self._prepare_sections()

    def settle_in(self) -> None:
        """Once connected: a run of this very machine is at home, however it spelled the path."""
        if self._session.is_run_of_this_machine and not self._session.is_on_own_machine:
            self.use_here()
        else:
            self._prepare_sections()

    def _prepare_sections(self) -> None:
        session, archive = self._session, self._console.archive
        subject, station = session.subject, session.station
        if session.runner:
            return
        session.sections = None
        if not (subject and (sequence := subject.sequence) and station and not session.problem):
            return

        def adopt(sections: SequenceRun) -> None:
            if (session.subject, session.station, session.runner) == (subject, station, None):
                session.sections = sections

        self._console.bridge.run(
            "Reading the sequence",
            lambda _: SequenceRun(sequence, station, archive, session.advisor),
            adopt,
        )

    def _add_new(self, scanned: list[Subject]) -> None:
        known = {subject.path for subject in self.subjects}
        self.subjects = self.subjects + [each for each in scanned if each.path not in known]

    def _is_free(self) -> bool:
        if self._session.runner:
            log.warning("A run is going on: finish or stop it first")
        return self._session.runner is None

    def _load(self, title: str, read: Callable[[], Any], then: Callable[[Any], object]) -> None:
        """Only the latest request counts, and none replaces a run that has started meanwhile."""
        self._requests += 1
        request = self._requests

        def done(result: Any) -> None:
            if request == self._requests and self._is_free():
                then(result)

        self._console.bridge.run(title, lambda _: read(), done)

    def _take(self, subject: Subject, state: RunState | None = None) -> None:
        self.enter(subject)
        self._session.choose(subject, state)
        self._prepare_sections()

    def enter(self, subject: Subject) -> None:
        """Into the picker, in place of an earlier reading of its file."""

        def is_same(other: Subject) -> bool:
            return other is subject or (subject.path is not None and other.path == subject.path)

        kept = [s for s in self.subjects if is_same(s) or s.path or s.is_edited]
        listed = [subject if is_same(other) else other for other in kept]
        self.subjects = listed if subject in listed else [subject, *listed]

    def _take_with_machine(self, subject: Subject) -> None:
        """Only one simulator is swapped for another unasked."""
        self._take(subject)
        session, machine = self._session, subject.machine
        if machine is None or session.is_on_own_machine:
            return

        def switch(is_simulator: bool) -> None:
            is_leaving_live = session.station and not session.station.spec.is_simulator
            if is_simulator and not is_leaving_live and session.subject is subject:
                self.open_own_machine()

        self._load("Opening the machine", lambda: load_machine(machine).is_simulator, switch)

    def _take_run(self, state: RunState) -> None:
        record = state.record
        self._take(Subject(f"Run {record.id}: {record.name}", draft=Draft.of(state.routine)), state)
        self.settle_in()

    def _interrupted(self, _: object) -> RunState | None:
        records = self._console.archive.find_interrupted()
        for record in records[:-1]:
            log.warning("Run %d (%s) was interrupted too: see History", record.id, record.name)
        return archived_state(records[-1]) if records else None

    def _offer(self, state: RunState | None) -> None:
        if state is None:
            return
        is_seen = self._session.runner is None and not self._parent.visibleRegion().isEmpty()
        level = logging.INFO if is_seen else logging.WARNING
        log.log(level, "Run %d (%s) was interrupted", state.record.id, state.record.name)
        self._console.archive_changed.emit()
        if self._session.runner is None:
            self._before_interruption = self._session.subject
            self._take_run(state)

    def _subject_for_machine(self) -> Subject:
        session = self._session
        here = machine_file(session.machine_source)
        meant = [subject for subject in self.subjects if machine_file(subject.machine) == here]
        if meant:
            return meant[0]
        draft = session.subject.draft if session.subject else None
        knobs = session.station.spec.knobs.keys() if session.station else set()
        if session.subject and draft and draft.variables and draft.variables.keys() <= knobs:
            return session.subject  # it may well fit, and the operator is asked
        return Subject("New routine", draft=self._blank())

    def _blank(self) -> Draft:
        assert self._session.station
        return Draft.blank(self._session.station.spec, self._session.machine_source)
