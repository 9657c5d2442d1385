"""A slider and a number for each of the model's inputs."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QSlider, QWidget

from accgui.formatting import decimals, setpoint
from accgui.records.wording import shortened
from accgui.shell.widgets import GAP, STRETCH, column, guard_wheel, label, row
from accgui.twin.surrogate.predictor import Variable

_STEPS = 2000
_NAME_BESIDE_NOW = 8


class Knob(QWidget):
    moved = Signal(float)

    def __init__(self, variable: Variable) -> None:
        super().__init__()
        self._variable = variable
        self._limits = self._reach = variable.low, variable.high
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, _STEPS)
        self.slider.setSingleStep(_STEPS // 400)
        self.slider.setPageStep(_STEPS // 20)
        self.slider.setAccessibleName(variable.name)
        self.number = QDoubleSpinBox()
        self.number.setDecimals(decimals(self._limits))
        self.number.setRange(*self._limits)
        self.number.setSingleStep(variable.span / 100)
        self.number.setSuffix(f" {variable.unit}".rstrip())
        self.number.setKeyboardTracking(False)
        self.number.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.number.setMinimumWidth(120)
        self._now = label(role="hint")
        name = label(shortened(variable.name, 22), "heading", tip=variable.name)
        if len(variable.name) <= _NAME_BESIDE_NOW:
            layout = column(row(name, STRETCH, self._now, self.number), self.slider)
        else:
            layout = column(row(name, STRETCH, self.number), row((self.slider, 1), self._now))
        layout.setSpacing(2)
        self.setLayout(layout)
        self.slider.valueChanged.connect(self._slid)
        self.number.valueChanged.connect(self.moved)

    def show_value(self, value: float, now: float | None) -> None:
        variable = self._variable
        with QSignalBlocker(self.slider), QSignalBlocker(self.number):
            share = np.clip((value - variable.low) / variable.span, 0, 1)
            self.slider.setValue(round(_STEPS * share))
            if self.number.value() != round(value, self.number.decimals()):
                # The machine may stand outside the slider's range.
                reach = min(variable.low, value), max(variable.high, value)
                if reach != self._reach:  # setting it lays the whole panel out again
                    self._reach = reach
                    self.number.setRange(*reach)
                self.number.setValue(value)
        self._now.setText("" if now in (None, value) else f"now {setpoint(now, self._limits)}")

    def _slid(self, position: int) -> None:
        value = self._variable.low + self._variable.span * position / _STEPS
        self.moved.emit(float(np.clip(round(value, self.number.decimals()), *self._limits)))


class Knobs(QWidget):
    moved = Signal(int, float)

    def __init__(self, inputs: Sequence[Variable]) -> None:
        super().__init__()
        self.rows = [Knob(variable) for variable in inputs]
        for number, knob in enumerate(self.rows):
            knob.moved.connect(lambda value, number=number: self.moved.emit(number, value))
        layout = column(*self.rows, STRETCH)
        layout.setSpacing(GAP if len(inputs) > 4 else 2 * GAP)
        layout.setContentsMargins(0, 0, GAP // 2, 0)
        self.setLayout(layout)
        guard_wheel(self)

    def show_setting(self, setting: np.ndarray, now: np.ndarray | None) -> None:
        for number, knob in enumerate(self.rows):
            knob.show_value(float(setting[number]), None if now is None else float(now[number]))
