"""Sets the range of the selected knobs. The hard limits are shown, and cannot be edited."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFrame
from superqt import QRangeSlider

from accgui.formatting import decimals
from accgui.panels.tuning.commands import attempt
from accgui.panels.tuning.knobs import FIRST_REACH, Knobs, KnobView
from accgui.panels.tuning.polling import Seen
from accgui.records.wording import shortened
from accgui.shell.widgets import GAP, column, label, row, set_tip

KINDS = {
    "": "Fixed range",
    "delta": "Now ± an amount",
    "share_of_now": "Now ± % of its value",
    "share_of_range": "Now ± % of the range",
}
_STEPS = 1000


class RangeEditor(QFrame):
    def __init__(self, knobs: Knobs) -> None:
        super().__init__()
        self._knobs = knobs
        self._seen = Seen()
        self._names: list[str] = []
        self._limits = self._range = (0.0, 1.0)
        self.setProperty("role", "card")
        self.title = label(role="heading")
        self.limits = label(role="hint", tip="Only the machine file can change these")
        self.kind = QComboBox()
        self.kind.addItems(list(KINDS.values()))
        set_tip(self.kind, "A relative range is taken at the start, inside the fixed one below")
        self.amount, self.low, self.high = (QDoubleSpinBox() for _ in range(3))
        self.slider = QRangeSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, _STEPS)
        self.slider.setBarMovesAllHandles(False)
        self._ends = (self.low, self.slider, self.high)
        layout = column(
            row(self.title, (self.limits, 1), self.kind, self.amount),
            row(self.low, (self.slider, 1), self.high),
        )
        layout.setContentsMargins(GAP + 2, GAP, GAP + 2, GAP)
        self.setLayout(layout)
        self.kind.activated.connect(lambda: self._set_relative(None))
        self.amount.valueChanged.connect(self._set_relative)
        # Only the end that was touched changes: the other would come back rounded.
        self.low.valueChanged.connect(lambda low: self._set_range(low, self._range[1]))
        self.high.valueChanged.connect(lambda high: self._set_range(self._range[0], high))
        self.slider.valueChanged.connect(self._slide)
        self.slider.sliderReleased.connect(lambda: self._set_range(*self._slid()))

    def draw(self, view: KnobView, selected: list[str], can_edit: bool, is_live: bool) -> None:
        draft = view.draft
        names = [name for name in selected if draft and name in draft.variables]
        if self.slider.isSliderDown():
            return
        if not self._seen.is_new(draft, draft and draft.revision, can_edit, is_live, *names):
            return
        self._names = names
        self.setEnabled(can_edit and bool(names))
        self.kind.setEnabled(not is_live)
        self.kind.setVisible(bool(names))
        for end in self._ends:
            end.setVisible(len(names) == 1)
        if not (draft and names):
            self.title.setText("Select a ticked knob to set its range")
            self.limits.clear()
            self.amount.hide()
            return
        name = names[0]
        self._limits, self._range = view.limits(name), draft.variables[name]
        self.title.setText(shortened(name, 30) if len(names) == 1 else f"{len(names)} knobs")
        limits = f"Hard limits {self._limits[0]:g} to {self._limits[1]:g} {view.unit(name)}, locked"
        self.limits.setText(limits.replace(" -", " −") * (len(names) == 1))
        self._show_ends(view.unit(name))
        self._show_kind(draft.get("around_now").get(name, {}), view.unit(name))

    def _show_ends(self, unit: str) -> None:
        for spin, value in zip((self.low, self.high), self._range, strict=True):
            self._set_up(spin, self._limits, value, unit)
        with QSignalBlocker(self.slider):
            self.slider.setValue(tuple(map(self._position, self._range)))

    def _show_kind(self, around: dict[str, float | None], unit: str) -> None:
        kind, amount = next(((k, v) for k, v in around.items() if v), ("", 0.0))
        self.kind.setCurrentIndex(list(KINDS).index(kind))
        self.amount.setVisible(bool(kind))
        span = self._limits[1] - self._limits[0]
        if kind == "delta":
            self._set_up(self.amount, (span / 1e4, max(span, amount)), amount, unit)
        elif kind:
            self._set_up(self.amount, (0.01, max(100, 100 * amount)), 100 * amount, "%")

    def _set_up(
        self, spin: QDoubleSpinBox, limits: tuple[float, float], value: float, unit: str
    ) -> None:
        with QSignalBlocker(spin):
            spin.setKeyboardTracking(False)
            spin.setDecimals(2 if unit == "%" else decimals(self._limits))
            spin.setRange(*limits)
            spin.setSingleStep((limits[1] - limits[0]) / 100)
            spin.setSuffix(f" {unit}".rstrip())
            spin.setValue(value)

    def _position(self, value: float) -> int:
        low, high = self._limits
        return min(max(round(_STEPS * (value - low) / (high - low)), 0), _STEPS)

    def _slid(self) -> tuple[float, ...]:
        low, high = self._limits
        positions: tuple[int, ...] = self.slider.value()
        return tuple(
            old if position == self._position(old) else low + (high - low) * position / _STEPS
            for old, position in zip(self._range, positions, strict=True)
        )

    def _slide(self) -> None:
        for spin, value in zip((self.low, self.high), self._slid(), strict=True):
            with QSignalBlocker(spin):
                spin.setValue(value)
        if not self.slider.isSliderDown():
            self._set_range(*self._slid())

    def _set_range(self, low: float, high: float) -> None:
        if len(self._names) == 1 and (low, high) != tuple(self._range):
            attempt(lambda: self._knobs.set_range(self._names[0], low, high))
        self._seen = Seen()

    def _set_relative(self, typed: float | None) -> None:
        kind = list(KINDS)[self.kind.currentIndex()]
        if kind == "delta":
            amount = typed or FIRST_REACH * (self._range[1] - self._range[0])
        else:
            amount = typed / 100 if typed else FIRST_REACH
        attempt(lambda: self._knobs.set_relative(self._names, kind, amount))
