"""Writes the routine on show to a file."""

import logging
from pathlib import Path

from PySide6.QtWidgets import QWidget

from accgui.panels.tuning import library
from accgui.panels.tuning.chooser import Chooser
from accgui.panels.tuning.library import Subject, load_subject
from accgui.panels.tuning.session import Session
from accgui.shell.bridge import Bridge
from accgui.shell.dialogs import Dialog, choose_file, present
from accgui.tuning.routine import save_routine

log = logging.getLogger(__name__)


class Saver:
    def __init__(self, session: Session, chooser: Chooser, bridge: Bridge, parent: QWidget) -> None:
        self._session, self._chooser, self._bridge, self._parent = session, chooser, bridge, parent

    def save(self) -> None:
        """To its own file. A built-in, new or renamed routine joins the user's own."""
        subject = self._session.subject
        if not (subject and subject.draft):
            return
        name = subject.draft.get("name") or subject.name
        is_own_file = not subject.is_built_in and name == subject.name
        path = subject.path if subject.path and is_own_file else library.saved_path(name)
        if path == subject.path or not path.exists():
            self._write(subject, path)
        else:
            question, write = f"Replace the saved {name}?", lambda: self._write(subject, path)
            present(Dialog(self._parent, question, action="Replace", on_accept=write))

    def save_as(self) -> None:
        def write(path: Path) -> None:
            if subject:
                self._write(subject, path.absolute())

        if subject := self._session.subject:
            suggested = library.saved_path(subject.name).name
            choose_file(self._parent, "Save the routine", library.PATTERNS, write, suggested)

    def revert(self) -> None:
        if (subject := self._session.subject) and subject.path:
            self._chooser.open_path(subject.path)

    def _write(self, subject: Subject, path: Path) -> None:
        draft = subject.draft
        if draft is None or draft.routine is None:
            log.error("Not saved: %s", draft.problem if draft else "this is a sequence")
            return
        routine, revision = draft.routine.changed(machine=subject.machine), draft.revision

        def write(_: object) -> Subject:
            save_routine(routine, path)
            return load_subject(path)

        def saved(fresh: Subject) -> None:
            log.info("Saved %s", path)
            if draft.revision != revision:  # edited further meanwhile
                return
            chooser = self._chooser
            chooser.subjects = [each for each in chooser.subjects if each is not subject]
            chooser.enter(fresh)
            chooser.rescan()  # brings back the unedited original
            if self._session.subject is subject:
                self._session.subject = fresh

        self._bridge.run("Saving the routine", write, saved)
