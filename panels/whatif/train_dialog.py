"""Asks what to train a model on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from accgui.records.archive import RunSummary
from accgui.records.wording import counted
from accgui.shell import Console
from accgui.shell.dialogs import Dialog, choose_file
from accgui.shell.widgets import Fold, box, button, column, label, row, tab_page
from accgui.twin.surrogate.options import MAX_ROWS, Method, Options, Source
from accgui.workers import Progress

_METHODS = {"Deep ensemble": Method.ENSEMBLE, "MC dropout": Method.DROPOUT}
_LATTICE, _RUNS, _TABLE = range(3)
_MOST_RUNS_LISTED = 500

Columns = tuple[Sequence[str], Sequence[str], Sequence[str]]
"""All that can be chosen, and the suggested inputs and outputs."""


@dataclass(frozen=True)
class Order:
    name: str
    source: Source
    options: Options


class Ticks(QListWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.itemChanged.connect(self.edited)

    def offer(self, names: Iterable[str], ticked: Sequence[str] = ()) -> None:
        self.clear()
        for name in names:
            item = QListWidgetItem(name)
            item.setCheckState(Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked)
            self.addItem(item)
        self.edited.emit()

    def ticked_rows(self) -> list[int]:
        rows = range(self.count())
        return [row for row in rows if self.item(row).checkState() == Qt.CheckState.Checked]

    def ticked(self) -> list[str]:
        return [self.item(row).text() for row in self.ticked_rows()]


class TrainDialog(Dialog):
    def __init__(self, parent: QWidget, console: Console, then: Callable[[Order], object]) -> None:
        self._console = console
        self._machine = console.station.spec if console.station else None
        self._table: Path | None = None
        self._run_ids: list[int] = []
        self._requests = 0
        self.name, self.cluster = QLineEdit(), QLineEdit(placeholderText="none: this computer")
        self.samples = QSpinBox(minimum=20, maximum=MAX_ROWS, singleStep=500)
        self.samples.setValue(Source(machine=self._machine).sample_count)
        self.effort = QDoubleSpinBox(minimum=0.1, maximum=20, singleStep=0.5, value=1, suffix=" ×")
        self.method = QComboBox()
        self.method.addItems(list(_METHODS))
        self.runs, self.inputs, self.outputs = Ticks(), Ticks(), Ticks()
        self._table_name = label("No table is chosen yet.", "hint")
        self.sources = self._source_tabs()
        advanced = _form(
            {
                "Uncertainty by": self.method,
                "Training time": self.effort,
                "Dask cluster": self.cluster,
            }
        )
        super().__init__(
            parent,
            "Train a model",
            self.sources,
            (row(column(label("Inputs"), self.inputs), column(label("Outputs"), self.outputs)), 1),
            row(label("Name"), self.name),
            Fold("More", advanced),
            action="Train",
            on_accept=lambda: then(self._order()),
        )
        self.resize(620, 540)
        for signal in (self.inputs.edited, self.outputs.edited, self.name.textChanged):
            signal.connect(self._enable_action)
        for signal in (self.sources.currentChanged, self.runs.edited):
            signal.connect(self._offer_columns)
        self.finished.connect(self._drop_requests)
        self._offer_columns()
        self._list_runs(console.archive.summaries()[:_MOST_RUNS_LISTED])

    def use_table(self, path: Path) -> None:
        self._table = path
        self._table_name.setText(path.name)
        if self.sources.currentIndex() == _TABLE:
            self._offer_columns()
        self.sources.setCurrentIndex(_TABLE)

    def _source_tabs(self) -> QTabWidget:
        has_lattice = bool(self._machine and self._machine.model)
        is_slow = Source(machine=self._machine).is_slow
        hint = "Tracking particles is slow. If you cancel, training again resumes." * is_slow
        pick = button(
            "Choose a table…",
            lambda: choose_file(self, "Train on a table", "All files (*)", self.use_table),
        )
        pages = {
            "Lattice": tab_page(_form({"Samples": self.samples}), label(hint, "hint"), None),
            "Archived runs": tab_page(self.runs),
            "Table": tab_page(row(pick, (self._table_name, 1)), None),
        }
        tabs = QTabWidget()
        tabs.setMaximumHeight(132)
        for title, page in pages.items():
            tabs.addTab(box(page), title)
        tabs.setTabEnabled(_LATTICE, has_lattice)
        tabs.setCurrentIndex(_LATTICE if has_lattice else _TABLE)
        return tabs

    def _list_runs(self, summaries: list[RunSummary]) -> None:
        self._run_ids = [summary.header.id for summary in summaries]
        self.sources.setTabEnabled(_RUNS, bool(summaries))
        self.runs.offer(
            f"{each.header.id}  {each.header.name}, on {each.header.machine}: "
            + counted(each.count, "point")
            for each in summaries
        )

    def _source(self, inputs: Sequence[str] = (), outputs: Sequence[str] = ()) -> Source:
        tab = self.sources.currentIndex()
        return Source(
            table=self._table if tab == _TABLE else None,
            runs=[self._run_ids[row] for row in self.runs.ticked_rows()] if tab == _RUNS else (),
            machine=self._machine,
            inputs=inputs,
            outputs=outputs,
            samples=self.samples.value(),
            cluster=self.cluster.text().strip(),
        )

    def _offer_columns(self) -> None:
        self._drop_requests()
        source, request = self._source(), self._requests
        lattice = self._machine.model if self._machine else None
        machine_name = self._machine.name if self._machine else "model"
        self.inputs.offer(())
        self.outputs.offer(())

        def read(progress: Progress) -> Columns:
            from accgui.twin.surrogate.sources import columns_of  # it imports pandas

            return columns_of(source)

        def offer(columns: Columns) -> None:
            if request == self._requests:
                self.inputs.offer(columns[0], columns[1])
                self.outputs.offer(columns[0], columns[2])

        if source.table or source.runs:
            self.name.setText(source.table.stem if source.table else f"{machine_name} measured")
            self._console.bridge.run("Reading the columns", read, offer)
        elif lattice and self.sources.currentIndex() == _LATTICE:
            self.name.setText(machine_name)
            self.inputs.offer(lattice.knobs, list(lattice.knobs))
            self.outputs.offer(lattice.readings, list(lattice.readings))

    def _drop_requests(self) -> None:
        self._requests += 1

    def _enable_action(self) -> None:
        inputs, outputs = set(self.inputs.ticked()), set(self.outputs.ticked())
        is_whole = inputs and outputs and not inputs & outputs and self.name.text().strip()
        self.action.setEnabled(bool(is_whole))

    def _order(self) -> Order:
        source = self._source(self.inputs.ticked(), self.outputs.ticked())
        options = Options(_METHODS[self.method.currentText()], self.effort.value())
        return Order(self.name.text().strip(), source, options)


def _form(fields: dict[str, QWidget]) -> QWidget:
    form = QFormLayout()
    form.setContentsMargins(0, 0, 0, 0)
    for text, field in fields.items():
        form.addRow(text, field)
    return box(form)
