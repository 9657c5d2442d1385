"""The machine's readings beside the model's predictions, as they come."""

import time
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QSpinBox

from accgui.machine.monitor import PERIOD_S
from accgui.panels.whatif.scene import Answer, Subject, View
from accgui.shell import Console
from accgui.shell.plots import Plot
from accgui.shell.widgets import column, label, row, set_look, set_tip
from accgui.twin.surrogate.drift import DriftWatch, Shot
from accgui.twin.surrogate.predictor import Z95
from accgui.twin.surrogate.wording import signed


class LiveWatch(QObject):
    """Follows the machine even while the panel is hidden, and draws nothing itself."""

    polled = Signal()
    shot_added = Signal()
    measured = Signal(object, object)
    """A setting, and the readings taken with the knobs at rest there."""

    def __init__(self, console: Console, parent: QObject) -> None:
        super().__init__(parent)
        self.drift = DriftWatch()
        self._subject: Subject | None = None
        self._seen: object = None
        self._setting = np.zeros(0)
        self._readings = np.zeros(0)
        self._submit = console.bridge.latest_only("Comparing with the machine", self._add)
        self.timer = QTimer(self, interval=round(500 * PERIOD_S))
        self.timer.timeout.connect(self._poll)

    def follow(self, subject: Subject | None) -> None:
        self._subject, self._seen, self._setting = subject, None, np.zeros(0)
        self.drift = DriftWatch(self.drift.tolerance)
        if subject and subject.link:
            self.timer.start()
        else:
            self.timer.stop()

    def warning(self) -> str:
        if not (self._subject and self.drift.drifting):
            return ""
        outputs = self._subject.outputs
        offsets = ", ".join(
            f"{outputs[number].name} reads {signed(offset, outputs[number].unit)}"
            for number, offset in self.drift.drifting.items()
        )
        return f"Drift: {offsets} from the model. Retrain it on recent runs, or check the machine."

    def _poll(self) -> None:
        subject = self._subject
        if not (subject and subject.link) or subject.link.station.monitor.latest is self._seen:
            return
        link = subject.link
        self._seen = link.station.monitor.latest
        self.polled.emit()
        setting, readings = link.present_setting(), link.present_readings()
        # A reading from a move, or one that is merely repeated, says nothing about the model.
        is_at_rest = setting is not None and np.array_equal(setting, self._setting)
        is_new = not np.array_equal(readings, self._readings, equal_nan=True)
        self._setting, self._readings = np.zeros(0) if setting is None else setting, readings
        if setting is not None and is_at_rest and is_new and link.is_settled():
            self.measured.emit(setting, readings)
            model, drift, moment = subject.model, self.drift, time.monotonic()
            self._submit(lambda: (drift, Shot(moment, readings, model.predict(setting[None])[0])))

    def _add(self, result: tuple[DriftWatch, Shot]) -> None:
        drift, shot = result
        if drift is self.drift and np.isfinite(shot.measured).any():
            drift.add(shot)
            self.shot_added.emit()


class LiveView(View):
    title = "Live"

    def __init__(self, console: Console, subject: Subject) -> None:
        super().__init__(console, subject)
        self._watch: LiveWatch | None = None
        self.verdict = label(role="heading", wrap=True)
        self.tolerance = QSpinBox(suffix=" %", minimum=0, maximum=100)
        set_tip(self.tolerance, "An offset within this share, or within the interval, is no drift.")
        self.plot = Plot("Measured and predicted")
        self.plot.set_key([("●", "text", "measured"), ("━", "accent", "predicted, with 95 % band")])
        self._set_band = self.plot.band("accent")
        self._predicted = self.plot.curve("accent")
        self.measured = self.plot.points("text", size=5)
        controls = row((self.verdict, 1), label("Tolerance"), self.tolerance)
        self.setLayout(column(controls, (self.plot, 1)))

    def attach(self, watch: LiveWatch) -> None:
        self._watch = watch
        self.tolerance.setValue(round(100 * watch.drift.tolerance))
        self.tolerance.valueChanged.connect(lambda to: setattr(watch.drift, "tolerance", to / 100))
        watch.shot_added.connect(self.changed)

    def draw(self, answer: Answer, result: Any) -> None:
        assert self._watch
        focus, link, shots = answer.scene.focus, self.subject.link, self._watch.drift.shots
        warning = self._watch.warning()
        self.verdict.setText(warning or self._verdict(self._watch.drift))
        set_look(self.verdict, tone="warning" if warning else "")
        if not link:
            self.plot.show_empty("Open the machine that this model describes to compare them.")
        elif not link.readings[focus]:
            self.plot.show_empty(f"The machine has no reading named {answer.scene.output.name}.")
        elif not shots:
            self.plot.show_empty("Waiting for readings with the knobs at rest.")
        else:
            self.plot.show_empty("")
            self.plot.set_labels("Time (s)", answer.scene.output.label)
            self._draw_shots(list(shots), focus)

    def _verdict(self, drift: DriftWatch) -> str:
        if drift.shots and not drift.shots[-1].prediction.in_domain:
            return "The machine stands outside the trusted region, so drift is not judged."
        return "The machine agrees with the model." if drift.can_judge else "Too few readings yet."

    def _draw_shots(self, shots: list[Shot], focus: int) -> None:
        times = np.array([shot.time for shot in shots]) - time.monotonic()
        mean = np.array([shot.prediction.mean[focus] for shot in shots])
        half = Z95 * np.array([shot.prediction.std[focus] for shot in shots])
        self._set_band(times, mean - half, mean + half)
        self._predicted.setData(times, mean)
        self.measured.setData(times, [shot.measured[focus] for shot in shots])
