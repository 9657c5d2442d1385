"""The selected cavity, or a replay: its pulse, its scores, its waterfall and its figures."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox, QGridLayout, QLabel, QSizePolicy, QWidget

from accgui.formatting import quantity
from accgui.panels.rf.pulse_plots import ResidualPlot, SignalPlot
from accgui.panels.rf.trace_plots import ScorePlot, Waterfall
from accgui.records.wording import counted
from accgui.rf.features import is_iq
from accgui.rf.history import Trace
from accgui.rf.replay import Replay
from accgui.rf.views import CavityStatus, PulseView, Snapshot
from accgui.shell.widgets import GAP, STRETCH, box, column, label, row, set_look, set_tip

_POLAR = "Amplitude and phase"
_NO_MODEL = "This needs a model. Press Learn normal."
_FIGURES = {
    "Mean amplitude": "Over the flat top, where the amplitude is within a tenth of its peak.",
    "Phase drift": "From the start of the flat top to its end.",
    "Fill fraction": "The share of the samples on the flat top.",
    "Rate": "Pulses received.",
    "Scored": "Since the stream was switched on.",
    "Lost": "Gaps in the pulse ids, or parts of pulses that found no partner.",
}


class Facts(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = label(role="heading")
        self.finding = label(wrap=True)
        self.remark = label(role="hint", wrap=True)
        for text in (self.title, self.finding, self.remark):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.values: dict[str, QLabel] = {}
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        grid.setHorizontalSpacing(GAP + 2)
        for position, (name, tip) in enumerate(_FIGURES.items()):
            self.values[name] = label(tip=tip)
            place, line = divmod(position, 3)
            grid.addWidget(label(name, "hint", tip=tip), line, 2 * place)
            grid.addWidget(self.values[name], line, 2 * place + 1)
            grid.setColumnStretch(2 * place + 1, 1)
        content = column(self.title, self.finding, grid, STRETCH, self.remark)
        content.setSpacing(GAP // 2)
        self.setLayout(column(box(content, card=True)))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_pulse(self, view: PulseView | None, name: str) -> None:
        self.title.setText(f"{name}, pulse {view.id:,}" if view and view.id >= 0 else name)
        found = view and (view.explanation.text if view.explanation else view.state.text)
        score = f"Score {quantity(view.score)}: " if view and view.explanation else ""
        self.finding.setText(score + (found or ""))
        set_look(self.finding, tone="alarm" if view and view.state.is_alarm else "")
        amplitude, drift, fill = view.features if view else (None, None, None)
        self.values["Mean amplitude"].setText(quantity(amplitude, "arb."))
        self.values["Phase drift"].setText(quantity(drift and round(drift, 2), "°", 2))
        self.values["Fill fraction"].setText(quantity(fill and 100 * fill, "%", 2))

    def show_stream(self, rate: str, scored: str, lost: str, remark: str) -> None:
        for name, text in (("Rate", rate), ("Scored", scored), ("Lost", lost)):
            self.values[name].setText(text)
        set_look(self.values["Lost"], tone="warning" if lost[0] in "123456789" else "")
        if remark != self.remark.text():
            self.remark.setText(remark)
            set_tip(self.remark, remark)


class Detail(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.signals = SignalPlot(), SignalPlot()
        self.residual, self.score, self.waterfall = ResidualPlot(), ScorePlot(), Waterfall()
        self.facts = Facts()
        self.choice = QComboBox()
        """Which signals to show. The panel places it."""
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.choice.activated.connect(self._draw_pulse)
        self._names: Sequence[str] = ()
        self._view: PulseView | None = None
        self._due_trace: tuple[Trace | None, float] | None = None
        upper = row(*((plot, 1) for plot in (*self.signals, self.residual)))
        lower = row((self.score, 1), (self.waterfall, 1), (self.facts, 1))
        self.setLayout(column((upper, 1), (lower, 1)))

    def show_nothing(self, sentence: str, name: str = "") -> None:
        self._view = self._due_trace = None
        for plot in (*self.signals, self.residual, self.score, self.waterfall):
            plot.show_empty(sentence)
        self.facts.show_pulse(None, name)
        self.facts.show_stream("–", "–", "–", "")

    def show_live(self, status: CavityStatus, snapshot: Snapshot, has_ids: bool) -> None:
        assert snapshot.pulse is not None
        self._show_pulse(snapshot.pulse, status.name)
        self._due_trace = snapshot.trace, status.threshold
        lost = counted(status.lost, "pulse") if has_ids or status.lost else "unknown: no ids"
        model = status.model.text.capitalize() if status.model else ""
        remark = ". ".join(filter(None, (model, status.remark))) + "."
        rate = quantity(float(f"{status.rate_hz:.2g}"), "Hz", 2)
        self.facts.show_stream(rate, counted(status.scored, "pulse"), lost, remark)

    def catch_up(self) -> bool:
        """A live trace is drawn a frame after its pulse, since both at once would fill a frame."""
        due, self._due_trace = self._due_trace, None
        if due:
            self._show_trace(*due)
        return due is not None

    def show_replay(self, replay: Replay, position: int) -> None:
        self._due_trace = None
        self._show_pulse(replay.view(position), "Replay")
        self._show_trace(replay.trace, replay.threshold, position)
        alarms = f"{len(replay.alarms):,} of these pulses alarm. "
        scored = counted(replay.pulses.number, "pulse")
        self.facts.show_stream("–", scored, "–", alarms + replay.remark)

    def _show_pulse(self, view: PulseView, name: str) -> None:
        self._view = view
        if list(view.curves.signals) != self._names:
            self._offer(list(view.curves.signals))
        self._draw_pulse()
        self.facts.show_pulse(view, name)

    def _show_trace(
        self, trace: Trace | None, threshold: float, position: int | None = None
    ) -> None:
        is_drawable = self._view is not None and self._view.explanation is not None
        for plot in (self.score, self.waterfall):
            plot.show_empty("" if trace and is_drawable else _NO_MODEL)
        if trace and self._view and is_drawable:
            self.score.show_trace(trace, threshold, position)
            self.waterfall.show_trace(trace, self._view.axis, self._view.axis_unit, position)

    def _offer(self, names: list[str]) -> None:
        self._names = names
        self.choice.clear()
        if len(names) > 2:
            self.choice.addItems(["The signals that deviate most", *names])
        else:
            self.choice.addItems([" and ".join(names), *[_POLAR] * is_iq(names)])
        self.choice.setEnabled(self.choice.count() > 1)
        self.signals[1].setVisible(len(names) > 1)

    def _indices(self, view: PulseView) -> list[int]:
        if len(self._names) <= 2:
            return list(range(len(self._names)))
        ranked = list(range(len(self._names)))
        if found := view.explanation:
            energies = (found.residual**2).sum(axis=1)
            ranked = [found.signal] * bool(found.span) + (-energies).argsort().tolist()
        chosen = [self.choice.currentIndex() - 1] * (self.choice.currentIndex() > 0)
        return list(dict.fromkeys(chosen + ranked))[:2]

    def _draw_pulse(self) -> None:
        if (view := self._view) is None:
            return
        is_polar = self.choice.currentText() == _POLAR
        curves = view.curves.as_polar() if is_polar else view.curves
        indices = self._indices(view)
        for plot, index in zip(self.signals, indices, strict=False):
            plot.show_empty("")
            is_marked = bool(view.explanation and (is_polar or view.explanation.signal == index))
            plot.show_signal(view, curves, index, is_marked)
        self.residual.show_empty("" if view.explanation else _NO_MODEL)
        if view.explanation:
            self.residual.show_residual(view, indices)
