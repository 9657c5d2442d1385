"""Learning normal, and the operator's word where a new model needs it."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from accgui.panels.rf.session import Session
from accgui.rf import library
from accgui.rf.library import Cavity, Version
from accgui.shell.dialogs import Dialog, present
from accgui.shell.widgets import Table, label
from accgui.workers import Progress

log = logging.getLogger(__name__)


class Learning:
    def __init__(self, session: Session, parent: QWidget) -> None:
        self.is_running = False
        self._session, self._parent = session, parent

    def from_stream(self) -> None:
        link, cavity, status = self._session.link, self._session.cavity, self._session.status
        if not (link and cavity and status):
            return
        options = cavity.options(self._session.settings.sensitivity, status.rate_hz)

        def work(progress: Progress) -> tuple[Version, str]:
            pulses = link.call("recent_pulses", cavity.name)
            return library.learn(cavity, pulses, options, status.model, progress)

        self._run(cavity, work)

    def from_file(self, path: Path) -> None:
        if (cavity := self._session.cavity) is None:
            return
        options = cavity.options(self._session.settings.sensitivity)
        current = self._session.status.model if self._session.status else None
        self._run(
            cavity,
            lambda progress: library.learn_from_file(cavity, path, options, current, progress),
        )

    def use(self, cavity: Cavity, version: Version) -> None:
        def done(_: None) -> None:
            log.info("%s now has %s", cavity.name, version.text)
            self._session.reload_model(cavity)

        self._session.console.bridge.run("Changing the model", lambda _: cavity.use(version), done)

    def _run(self, cavity: Cavity, work: Callable[[Progress], tuple[Version, str]]) -> None:
        def done(result: tuple[Version, str]) -> None:
            self.is_running = False
            self._announce(cavity, *result)

        def failed(_: BaseException) -> None:
            self.is_running = False

        self.is_running = True
        self._session.console.bridge.run(f"Learning {cavity.name}", work, done, failed)

    def _announce(self, cavity: Cavity, version: Version, objection: str) -> None:
        card = version.load().card
        notes = " ".join(card.notes)
        if not objection:
            log.info("%s now has %s. %s", cavity.name, version.text, notes)
            self._session.reload_model(cavity)
            return
        self._session.models_changed.emit()
        present(
            Dialog(
                self._parent,
                f"Replace the model of {cavity.name}?",
                *(label(objection, wrap=True), _comparison(card.validation)),
                label(notes, "hint", wrap=True),
                action="Use the new model",
                on_accept=lambda: self.use(cavity, version),
            )
        )


def _comparison(new: dict[str, Any]) -> Table:
    table = Table(["On the newest pulses", "In use", "New"])
    rows = {
        "Alarms on them as they are": ("normal_alarming", "{:.1%}"),
        "Alarms with a staged fault": ("faults_alarming", "{:.1%}"),
        "ROC AUC": ("roc_auc", "{:.3f}"),
    }
    table.set_rows(
        [
            [name, *(form.format(figures[key]) for figures in (new["rival"], new))]
            for name, (key, form) in rows.items()
        ]
    )
    table.setFixedHeight(5 * table.rowHeight(0) - table.rowHeight(0) // 2)
    return table
