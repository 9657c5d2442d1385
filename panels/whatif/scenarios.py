"""Pinned scenarios beside the machine's setting and the sliders'."""

from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QAbstractItemView

from accgui.formatting import setpoint
from accgui.panels.whatif.scene import Answer, Pin, Scene, Subject, View
from accgui.records.wording import shortened
from accgui.shell import Console
from accgui.shell.dialogs import ask_text, choose_file
from accgui.shell.plots import Plot, pen
from accgui.shell.widgets import STRETCH, Table, button, column, label, row
from accgui.twin.surrogate.predictor import Z95, Prediction
from accgui.twin.surrogate.wording import interval


def listed(scene: Scene) -> list[Pin]:
    """The pins come first, so that a row's number is its pin's."""
    now = [] if scene.now is None else [Pin("Now", scene.now)]
    return [*scene.pins, Pin("Sliders", scene.setting), *now]


def save_scenarios(scene: Scene, path: Path) -> None:
    import pandas as pd  # slow to import

    from accgui.records.tables import write_table
    from accgui.twin.surrogate.samples import predict_table

    names, pins = [variable.name for variable in scene.model.inputs], listed(scene)
    table = predict_table(scene.model, pd.DataFrame([p.setting for p in pins], columns=names), path)
    table.insert(0, "scenario", [pin.name for pin in pins], allow_duplicates=True)
    write_table(table, path)


class ScenariosView(View):
    title = "Scenarios"

    def __init__(self, console: Console, subject: Subject) -> None:
        super().__init__(console, subject)
        self._scene: Scene | None = None
        labels = [variable.label for variable in (*subject.outputs, *subject.inputs)]
        self.table = Table(["Scenario", *labels])
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.itemSelectionChanged.connect(self._enable_buttons)
        self.table.cellDoubleClicked.connect(lambda *_: self._recall())
        self.plot = Plot("With 95 % intervals")
        self._bars = pg.BarGraphItem(x=[], height=[], width=0.5, pen=pg.mkPen(None))
        self._errors = pg.ErrorBarItem(x=np.zeros(0), y=np.zeros(0), beam=0.15)
        self.plot.item.addItem(self._bars)
        self.plot.item.addItem(self._errors)
        self.plot.item.showGrid(x=False)
        self.plot.themed(self._paint)
        self._for_a_pin = [
            button("Recall", self._recall, tip="Put the sliders at this scenario"),
            button("Rename…", self._rename),
            button("Remove", self._remove),
        ]
        self._hint = label("Press Pin to keep the sliders' setting here.", "hint")
        actions = row(*self._for_a_pin, self._hint, STRETCH, button("Save table…", self._save))
        self.setLayout(column((self.table, 1), actions, (self.plot, 1)))

    def work(self, scene: Scene) -> Any:
        return lambda: scene.model.predict(np.array([pin.setting for pin in listed(scene)]))

    def draw(self, answer: Answer, result: Prediction) -> None:
        scene = self._scene = answer.scene
        pins = listed(scene)
        rows = [self._cells(pin, result[number]) for number, pin in enumerate(pins)]
        self.table.set_rows(rows, ["" if inside else "warning" for inside in result.in_domain])
        places, means = np.arange(len(pins)), result.mean[:, scene.focus]
        self._bars.setOpts(x=places, height=means)
        self._errors.setData(x=places, y=means, height=2 * Z95 * result.std[:, scene.focus])
        names = [shortened(pin.name, 14) for pin in pins]
        self.plot.item.getAxis("bottom").setTicks([list(enumerate(names))])
        self.plot.item.setXRange(-0.6, max(len(pins), 4) - 0.4, padding=0)
        self.plot.set_labels("Scenario", scene.output.label)
        self._hint.setVisible(not scene.pins)
        self._enable_buttons()

    def _cells(self, pin: Pin, prediction: Prediction) -> list[str]:
        knobs = zip(pin.setting.tolist(), self.subject.inputs, strict=True)
        return [
            pin.name if prediction.in_domain else f"{pin.name} (untrusted)",
            *(interval(*pair, "") for pair in zip(prediction.mean, prediction.std, strict=True)),
            *(setpoint(value, (knob.low, knob.high)) for value, knob in knobs),
        ]

    def _paint(self) -> None:
        self._bars.setOpts(brush=pen("accent", opacity=0.6).color())
        self._errors.setData(pen=pen("text"))

    def _chosen(self) -> Pin | None:
        rows = self.table.selectionModel().selectedRows()
        pins = self._scene.pins if self._scene else ()
        return pins[rows[0].row()] if rows and rows[0].row() < len(pins) else None

    def _enable_buttons(self) -> None:
        for action in self._for_a_pin:
            action.setEnabled(self._chosen() is not None)

    def _recall(self) -> None:
        if pin := self._chosen():
            self.setting_chosen.emit(pin.setting)

    def _rename(self) -> None:
        if pin := self._chosen():

            def renamed(name: str) -> None:
                self._swap(pin, [Pin(name, pin.setting)])

            ask_text(self, "Name this scenario", "Rename", renamed, pin.name)

    def _remove(self) -> None:
        if pin := self._chosen():
            self.table.clearSelection()
            self._swap(pin, [])

    def _swap(self, old: Pin, new: list[Pin]) -> None:
        pins = self._scene.pins if self._scene else ()
        self.pins_changed.emit(tuple(p for pin in pins for p in (new if pin is old else [pin])))

    def _save(self) -> None:
        if scene := self._scene:

            def save(path: Path) -> None:
                self.console.bridge.run("Saving scenarios", lambda _: save_scenarios(scene, path))

            choose_file(self, "Save the scenarios", "Tables (*.csv *.xlsx)", save, "scenarios.csv")
