"""Profiles from files: a table of them, and fine-tuning the model on them."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from accgui.formatting import quantity
from accgui.panels.pulses.session import Session
from accgui.panels.pulses.tool import Tool
from accgui.pulses.exports import write_placements
from accgui.pulses.model import PulseModel, put_into_use, use_shipped
from accgui.pulses.placement import Placement, place_measured
from accgui.pulses.transport import timed_w2_ps, w2_ps
from accgui.shell.dialogs import choose_file
from accgui.shell.widgets import GAP, STRETCH, button, label, row
from accgui.workers import Progress, part_of, run_in_process

FINE_TUNE_STEPS = 300
_HEADINGS = ("Profile", "FWHM", "SNR", "W2 to target", "Shape only")
_PROBLEMS_SHOWN = 20

log = logging.getLogger(__name__)


class _Rows(QAbstractTableModel):
    """Cells are worked out as they are shown, so that thousands of profiles cost nothing."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def rowCount(self, parent: Any = None) -> int:
        return len(self._session.measured)

    def columnCount(self, parent: Any = None) -> int:
        return len(_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        is_heading = orientation == Qt.Orientation.Horizontal and not role
        return _HEADINGS[section] if is_heading else None

    def data(self, index: Any, role: int = 0) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        placement, target = self._session.measured[index.row()], self._session.target
        pulse = placement.pulse
        return (
            lambda: pulse.name,
            lambda: quantity(pulse.fwhm_ps if pulse.is_timed else None, "ps"),
            lambda: quantity(placement.snr_db, "dB"),
            lambda: quantity(timed_w2_ps(pulse, target.pulse) if target else None, "ps"),
            lambda: quantity(w2_ps(pulse.profile, target.pulse.profile) if target else None, "ps"),
        )[index.column()]()


class MeasuredTool(Tool):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._rows, self._target = _Rows(session), session.target
        self.table = self._make_table()
        self.note = label(role="hint", wrap=True)
        self._tune = button("Fine-tune", self._fine_tune, tip="Teach the model these profiles.")
        self._revert = button("Use the shipped model", self._use_shipped)
        self._needing_rows = (
            self._tune,
            button("Save table…", self._ask_to_save),
            button("Clear", lambda: session.set_measured([])),
        )
        self.lay_out((self.table, 1), self.note, row(*self._needing_rows, STRETCH, self._revert))
        session.measured_changed.connect(self._show_rows)
        session.model_changed.connect(self._show_rows)
        self._show_rows()

    def follow(self) -> None:
        if self._target is not self.session.target:
            self._target = self.session.target
            self.table.viewport().update()

    def load(self, path: Path) -> None:
        def read(progress: Progress) -> tuple[list[Placement], list[str]]:
            from accgui.pulses.profile_files import read_profiles

            loaded = read_profiles(path, progress=part_of(progress, 0, 0.5))
            placements = []
            for number, pulse in enumerate(loaded.pulses):
                progress(0.5 + 0.5 * number / len(loaded.pulses), "Placing on the map")
                placements.append(place_measured(self.session.model, pulse))
            return placements, loaded.problems

        self.session.console.bridge.run(f"Loading {path.name}", read, lambda got: self._add(*got))

    def _make_table(self) -> QTableView:
        table = QTableView()
        table.setModel(self._rows)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.setShowGrid(False)
        table.setWordWrap(False)
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + GAP)
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.horizontalHeader().setHighlightSections(False)
        table.selectionModel().currentRowChanged.connect(self._pick)
        table.clicked.connect(self._pick)
        return table

    def _add(self, placements: list[Placement], problems: list[str]) -> None:
        first = len(self.session.measured)
        self.session.set_measured(self.session.measured + placements)
        self.table.selectRow(first)
        self._say("")
        for problem in problems[:_PROBLEMS_SHOWN]:
            log.warning("%s", problem)
        if len(problems) > _PROBLEMS_SHOWN:
            log.warning("%d more profiles had problems", len(problems) - _PROBLEMS_SHOWN)
        if problems:
            more = f", and {len(problems) - 2} more (see the messages)" * (len(problems) > 2)
            self._say(f"Loaded {len(placements)}. {'; '.join(problems[:2])}{more}")

    def _say(self, text: str) -> None:
        self.note.setText(text)
        self.note.setVisible(bool(text))

    def _show_rows(self) -> None:
        self._rows.beginResetModel()
        self._rows.endResetModel()
        has_rows = bool(self.session.measured)
        for control in self._needing_rows:
            control.setEnabled(has_rows)
        self._revert.setVisible("fine_tuned_from" in self.session.model.card.settings)
        if not has_rows:
            self._say("Press Load profiles, or drop a file on the window.")

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid():
            placement = self.session.measured[index.row()]
            self.session.pick(lambda: placement)

    def _ask_to_save(self) -> None:
        session = self.session
        model, measured, target = session.model, session.measured, session.target

        def save(path: Path) -> None:
            goal = target.pulse if target else None
            session.save(path, lambda _: write_placements(path, model, measured, goal))

        choose_file(self, "Save the table", "Tables (*.csv *.tsv *.xlsx)", save, "profiles.csv")

    def _fine_tune(self) -> None:
        model = self.session.model
        profiles = np.array([placement.pulse.profile for placement in self.session.measured])

        def tune(progress: Progress) -> PulseModel:
            target = "accgui.pulses.training:fine_tune"
            tuned = run_in_process(target, model, profiles, FINE_TUNE_STEPS, 0, progress=progress)
            if tuned.has_improved:
                put_into_use(tuned)
            return tuned

        self._tune.setEnabled(False)
        self.session.console.bridge.run(
            "Fine-tuning the pulse model", tune, self._announce, lambda _: self._show_rows()
        )

    def _announce(self, tuned: PulseModel) -> None:
        self._tune.setEnabled(True)
        outcome = "It is now in use" if tuned.has_improved else "That is no better: nothing changed"
        self._say(f"{tuned.verdict()}. {outcome}.")
        log.info("Fine-tuned the pulse model. %s", self.note.text())
        if tuned.has_improved:
            self.session.model_stored.emit()

    def _use_shipped(self) -> None:
        self._say("")
        self.session.console.bridge.run(
            "Changing the model",
            lambda _: use_shipped(),
            lambda _: self.session.model_stored.emit(),
        )
