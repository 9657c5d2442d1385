"""Joins the list of runs to the plots and details of those selected."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from accgui.panels.history.details import MAX_WRITES, Details
from accgui.panels.history.run_list import RunList
from accgui.panels.history.run_plots import RunPlots
from accgui.panels.history.transfers import Transfers
from accgui.records.archive import Archive
from accgui.records.journal import Write
from accgui.records.runs import Ending, RunRecord
from accgui.shell import Console, Panel
from accgui.shell.dialogs import ask_text
from accgui.shell.widgets import GAP, Headline, button, column
from accgui.tuning.exchange import looks_importable
from accgui.tuning.exchange.listing import ListedRun, list_runs
from accgui.tuning.exchange.outline import Outline, verdict

MAX_COMPARED = 8
_LOOK_EVERY_S = 1.0
_NO_RUNS = (
    "Each tuning run is kept here. Start one in Tuning, or drop Badger or Xopt files on the window."
)


@dataclass(frozen=True)
class _Selection:
    run_ids: list[int]
    records: list[RunRecord]
    writes: list[Write]
    outlines: list[Outline] = field(compare=False)


def _read_selection(archive: Archive, run_ids: list[int], all_writes: bool) -> _Selection:
    records = [archive.run(run_id) for run_id in run_ids[-MAX_COMPARED:]]
    writes = archive.journal.writes(
        None if all_writes or not records else records[0].id, MAX_WRITES
    )
    return _Selection(run_ids, records, writes, [Outline(record).prepared() for record in records])


class HistoryPanel(Panel):
    title = "History"

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self.outlines: list[Outline] = []
        """The runs on show."""
        self._on_show: _Selection | None = None
        self._revision: int | None = None
        self._next_look = 0.0
        self._wanted: list[int] = []
        self._load_list = console.bridge.latest_only("Reading the archive", self._show_list)
        self._load_runs = console.bridge.latest_only("Reading the run", self._show_selection)
        self.transfers = Transfers(self, console, lambda: self.outlines[0].record, self.select_runs)
        self.runs = RunList(self.transfers.import_button)
        self.plots = RunPlots()
        self.details = Details(console)
        self._rename = button("Rename…", self._ask_name)
        self._open = button(
            "Open in Tuning", lambda: self._request(False), tip="With its heatmap and model views"
        )
        self._continue = button(
            "Continue", lambda: self._request(True), "primary", "Tune on from this run's data"
        )
        self._lay_out()
        self._enable_actions()
        self.runs.selection_changed.connect(self._load_selection)
        self.details.all_writes.toggled.connect(self._load_selection)
        console.archive_changed.connect(self._mark_stale)

    def refresh(self) -> None:
        """The revision also shows what a live run, a command or another console has stored."""
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + _LOOK_EVERY_S
        archive = self.console.archive
        if (revision := archive.revision()) != self._revision:
            self._revision, wanted, self._wanted = revision, self._wanted, []
            self._load_list(lambda: (list_runs(archive), wanted))

    def select_runs(self, run_ids: list[int]) -> None:
        """Show the last of these runs, which have just been stored."""
        self._wanted = run_ids[-1:]
        self.console.archive_changed.emit()

    def open_file(self, path: Path) -> bool:
        is_ours = looks_importable(path)
        if is_ours:
            self.transfers.import_path(path)
        return is_ours

    def shut_down(self) -> None:
        self.details.notes.flush()

    def _lay_out(self) -> None:
        right = _split(Qt.Orientation.Vertical, {self.plots: 60, self.details: 40})
        body = _split(Qt.Orientation.Horizontal, {self.runs: 34, right: 66})
        self.headline = Headline(
            self._rename, self.transfers.export_button, self._open, self._continue
        )
        self.headline.say("Reading the archive…")
        self.setLayout(column(self.headline, (body, 1)))

    def _mark_stale(self) -> None:
        self._revision, self._next_look = None, 0.0

    def _show_list(self, loaded: tuple[list[ListedRun], list[int]]) -> None:
        runs, wanted = loaded
        self.runs.set_runs(runs)
        if wanted:
            self.runs.select(wanted)
        self._load_selection()

    def _load_selection(self) -> None:
        run_ids, all_writes = self.runs.selected, self.details.all_writes.isChecked()
        self._enable_actions()
        self._load_runs(lambda: _read_selection(self.console.archive, run_ids, all_writes))

    def _show_selection(self, selection: _Selection) -> None:
        if selection.run_ids != self.runs.selected:
            return
        if selection != self._on_show or not selection.records:
            self._on_show = selection
            self.outlines = selection.outlines
            self._say()
            self.plots.show_runs(self.outlines, "" if self.outlines else self._advice())
            self.details.show_runs(self.outlines, selection.writes)
        self._enable_actions()

    def _say(self) -> None:
        if len(self.outlines) == 1:
            one = self.outlines[0]
            went_wrong = one.record.ending in (Ending.FAILED, Ending.INTERRUPTED)
            source = ", as measured" * (one.vocs is not None and one.has_feasible_best)
            self.headline.say(one.title() + source, one.detail(), "warning" if went_wrong else "")
        elif self.outlines:
            count, selected = len(self.outlines), len(self.runs.selected)
            of_selected = f" of the {selected:,} selected" * (selected > count)
            self.headline.say(verdict(self.outlines), f"Comparing {count} runs{of_selected}")
        else:
            self.headline.say("No run found" if self.runs.runs else "No runs yet")

    def _advice(self) -> str:
        if not self.runs.runs:
            return _NO_RUNS
        return (
            "Select a run in the list." if self.runs.shown else "Search for fewer or other words."
        )

    def _enable_actions(self) -> None:
        """Only for the one run that is both selected and on show."""
        is_one = [each.record.id for each in self.outlines] == self.runs.selected != []
        one = self.outlines[0] if is_one and len(self.outlines) == 1 else None
        self._rename.setEnabled(one is not None)
        self.transfers.export_button.setEnabled(one is not None)
        self._open.setEnabled(one is not None and one.vocs is not None)
        is_over = one is not None and one.record.ending is not Ending.RUNNING
        self._continue.setEnabled(self._open.isEnabled() and is_over)

    def _request(self, is_continued: bool) -> None:
        self.console.run_requested.emit(self.outlines[0].record.id, is_continued)

    def _ask_name(self) -> None:
        record, console = self.outlines[0].record, self.console

        def rename(name: str) -> None:
            console.bridge.run(
                "Renaming the run",
                lambda _: console.archive.annotate(record.id, name=name),
                lambda _: console.archive_changed.emit(),
            )

        ask_text(self, f"Rename run {record.id}", "Save", rename, record.name)


def _split(direction: Qt.Orientation, shares: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(direction, childrenCollapsible=False, handleWidth=GAP)
    for widget in shares:
        splitter.addWidget(widget)
    splitter.setSizes([100 * share for share in shares.values()])
    return splitter
