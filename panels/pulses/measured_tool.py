"""Profiles from files: a table of them, and fine-tuning the model on them."""

import logging
from pathlib import Path

import numpy as np
from PySide6.QtCore import QModelIndex

from accgui.formatting import quantity
from accgui.panels.pulses.session import Session
from accgui.panels.pulses.tool import Tool
from accgui.pulses.exports import write_placements
from accgui.pulses.model import PulseModel, put_into_use, use_shipped
from accgui.pulses.placement import Placement, place_all
from accgui.pulses.transport import timed_w2_ps, w2_ps
from accgui.shell.dialogs import choose_file
from accgui.shell.lazy_table import LazyTable
from accgui.shell.widgets import STRETCH, button, label, row
from accgui.workers import Progress, part_of, run_in_process

FINE_TUNE_STEPS = 300
_HEADINGS = ("Profile", "FWHM", "SNR", "W2 to target", "Shape only")
_PROBLEMS_SHOWN = 20

log = logging.getLogger(__name__)


def _cells(placement: Placement, target: Placement | None) -> tuple[str, ...]:
    pulse = placement.pulse
    return (
        pulse.name,
        quantity(pulse.fwhm_ps if pulse.is_timed else None, "ps"),
        quantity(placement.snr_db, "dB"),
        quantity(timed_w2_ps(pulse, target.pulse) if target else None, "ps"),
        quantity(w2_ps(pulse.profile, target.pulse.profile) if target else None, "ps"),
    )


class MeasuredTool(Tool):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._target, self._listing = session.target, object()
        self.table = LazyTable(shares_width=True)
        self.table.setSelectionMode(LazyTable.SelectionMode.SingleSelection)
        self.table.selectionModel().currentRowChanged.connect(self._pick)
        self.table.clicked.connect(self._pick)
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
            self._fill()

    def load(self, path: Path) -> None:
        def read(progress: Progress) -> tuple[list[Placement], list[str]]:
            from accgui.pulses.profile_files import read_profiles

            loaded = read_profiles(path, progress=part_of(progress, 0, 0.5))
            placements = place_all(self.session.model, loaded.pulses, part_of(progress, 0.5, 1))
            return placements, loaded.problems

        self.session.console.bridge.run(f"Loading {path.name}", read, lambda got: self._add(*got))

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

    def _fill(self) -> None:
        measured, target = self.session.measured, self.session.target
        self.table.follow_rows(
            self._listing, _HEADINGS, len(measured), lambda n: _cells(measured[n], target)
        )

    def _show_rows(self) -> None:
        self._listing = object()
        self._fill()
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
