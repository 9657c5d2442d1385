"""The selected cavity's models: their versions, and how each did in validation."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QAbstractItemView, QWidget

from accgui.errors import InputError
from accgui.panels.rf.learning import Learning
from accgui.panels.rf.session import Session
from accgui.panels.rf.trace_plots import score_ticks, squash
from accgui.panels.rf.wording import clock
from accgui.records.models import Card
from accgui.rf.detector import Detector
from accgui.rf.library import Cavity, Version
from accgui.rf.validation import curves
from accgui.shell.dialogs import DATA_FILES, choose_file
from accgui.shell.plots import Plot
from accgui.shell.widgets import STRETCH, Table, button, column, label, row
from accgui.workers import run_in_process

_VERSIONS_SHOWN = 20

log = logging.getLogger(__name__)


class _Entry(NamedTuple):
    version: Version
    is_chosen: bool
    card: Card
    normal_scores: np.ndarray
    fault_scores: np.ndarray


def _read_entries(cavity: Cavity | None) -> list[_Entry]:
    chosen = cavity.in_use() if cavity else None
    versions = cavity.versions()[-_VERSIONS_SHOWN:] if cavity else []
    entries = []
    for version in dict.fromkeys([*([chosen[0]] if chosen else []), *reversed(versions)]):
        try:
            detector = version.load()
        except InputError as error:
            log.warning("%s", error)
            continue
        scores = [detector.model.weights[name] for name in ("newest_scores", "fault_scores")]
        entries.append(
            _Entry(version, bool(chosen and chosen[0] == version), detector.card, *scores)
        )
    return entries


class ModelTab(QWidget):
    def __init__(self, session: Session, learning: Learning) -> None:
        super().__init__()
        self._session, self._learning = session, learning
        self._entries: list[_Entry] = []
        self.table = Table(["Model", "Status", "Learned", "From", "ROC AUC", "Best F1", "Notes"])
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.itemSelectionChanged.connect(self._show_selected)
        self.use = button("Use this version", self._use, tip="An earlier version rolls back")
        self.export = button("Export ONNX…", self._export)
        hint = label("Validated on held-out pulses, with faults of 0.5 to 20 % staged.", "hint")
        actions = row(
            *(self.use, self.export, button("Learn from a file…", self._learn_from_file)),
            *(button("Import…", self._import, tip="A model from accgui rf train"), STRETCH, hint),
        )
        self._build_plots()
        plots = row(*((plot, 1) for plot in self.plots))
        self.setLayout(column((self.table, 1), actions, (plots, 2)))
        self._read = session.console.bridge.latest_only("Reading the models", self._show_entries)
        session.changed.connect(self._reload)
        session.models_changed.connect(self._reload)

    def showEvent(self, event: object) -> None:
        self._reload()

    def _build_plots(self) -> None:
        scores = Plot("Scores", "score", "share of the pulses (%)")
        roc = Plot("ROC", "normal pulses that alarm (%)", "faults found (%)")
        pr = Plot("Precision and recall", "faults found (%)", "alarms that are faults (%)")
        self.plots = scores, roc, pr
        self.histograms = [scores.curve(colour, stepMode="center") for colour in (0, 2)]
        self._threshold = scores.line("alarm", vertical=True)
        scores.set_key([("━", 0, "normal"), ("━", 2, "faults"), ("╍", "alarm", "threshold")])
        self.roc, self.pr = roc.curve("accent"), pr.curve("accent")
        for plot in (roc, pr):
            plot.item.setRange(xRange=(0, 100), yRange=(0, 100), padding=0.03)

    def _reload(self) -> None:
        if self.isVisible():
            cavity = self._session.cavity
            self._read(lambda: _read_entries(cavity))

    def _show_entries(self, entries: list[_Entry]) -> None:
        self._entries = entries
        self.table.set_rows([self._cells(entry) for entry in entries])
        self.table.selectRow(0)
        self._show_selected()

    def _cells(self, entry: _Entry) -> list[str]:
        card, status = entry.card, self._session.status
        is_refused = status is not None and status.model is None and "not fit" in status.remark
        return [
            f"{self._session.selected}, {entry.version.text}",
            ("does not fit" if is_refused else "in use") if entry.is_chosen else "",
            *(clock(card.created), card.settings["source"][:40]),
            *(f"{card.validation[key]:.3f}" for key in ("roc_auc", "best_f1")),
            " ".join(card.notes),
        ]

    def _selected(self) -> _Entry | None:
        rows = [index.row() for index in self.table.selectionModel().selectedRows()]
        return self._entries[rows[0]] if rows and rows[0] < len(self._entries) else None

    def _show_selected(self) -> None:
        entry = self._selected()
        self.use.setEnabled(entry is not None and not entry.is_chosen)
        self.export.setEnabled(entry is not None)
        for plot in self.plots:
            plot.show_empty("" if entry else "No model yet. Press Learn normal.")
        if entry is not None:
            self._draw(entry)

    def _draw(self, entry: _Entry) -> None:
        both = entry.normal_scores, entry.fault_scores
        threshold = entry.card.validation["threshold"]
        highest = max(float(np.max(entry.fault_scores)), 1.5 * threshold)
        edges = np.linspace(float(squash(-3)), float(squash(highest)), 60)
        for histogram, scores in zip(self.histograms, both, strict=True):
            histogram.setData(edges, 100 * np.histogram(squash(scores), edges)[0] / len(scores))
        self._threshold.setValue(float(squash(threshold)))
        self.plots[0].item.getAxis("bottom").setTicks(score_ticks(highest))
        found = curves(*both)
        self.roc.setData(100 * found.false_share, 100 * found.found_share)
        self.pr.setData(100 * found.found_share, 100 * found.precision)
        self.plots[1].set_key([("━", "accent", f"area {found.roc_auc:.3f}")])
        self.plots[2].set_key([("━", "accent", f"area {found.pr_auc:.3f}")])

    def _use(self) -> None:
        if (entry := self._selected()) and self._session.cavity:
            self._learning.use(self._session.cavity, entry.version)

    def _learn_from_file(self) -> None:
        choose_file(self, "Learn from normal pulses", DATA_FILES, self._learning.from_file)

    def _import(self) -> None:
        def adopt(path: Path) -> None:
            if cavity := self._session.cavity:
                self._session.console.bridge.run(
                    "Importing the model",
                    lambda _: cavity.add(Detector.load(path).model),
                    lambda version: self._learning.use(cavity, version),
                )

        choose_file(self, "Import a model", "All (*)", adopt)

    def _export(self) -> None:
        if (entry := self._selected()) is None:
            return
        target, model = "accgui.rf.export:export_detector", entry.version.path

        def export(path: Path) -> None:
            self._session.console.bridge.run(
                "Exporting the model",
                lambda progress: run_in_process(target, model, path, progress=progress),
                lambda _: log.info("Wrote %s, and checked it with onnxruntime", path),
            )

        choose_file(self, "Export as ONNX", "ONNX (*.onnx)", export, "rf-detector.onnx")
