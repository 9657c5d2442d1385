"""The twin as one more what-if model. Free of torch: its own process does the work."""

import time
from collections.abc import Mapping

import numpy as np

from accgui.errors import InputError
from accgui.machine import MachineSpec
from accgui.records.archive import Archive
from accgui.records.runs import RunRecord
from accgui.twin.calibration.evidence import Choice, LiveShots, archived_shots, runs_of
from accgui.twin.calibration.report import Envelope, Report
from accgui.twin.surrogate.predictor import Prediction, Variable
from accgui.workers import Progress, Worker, silent

_EXAMPLES = 256
_POLL_S = 0.03


def has_twin(spec: MachineSpec | None) -> bool:
    return bool(spec and spec.model and spec.model.knobs and spec.model.readings)


class Twin:
    """A Predictor whose answers change with each `update`. Its calls block. Close it after use."""

    held_out = None
    notes = ("The design lattice, with its errors fitted to the machine's readings.",)

    def __init__(self, spec: MachineSpec, archive: Archive, progress: Progress = silent) -> None:
        if spec.model is None or not has_twin(spec):
            raise InputError(f"{spec.name}: a twin needs model.knobs and model.readings")
        self.choice = Choice()
        self.live = LiveShots()
        self.runs: list[RunRecord] = []
        self._spec, self._archive = spec, archive
        self._archived_for: object = None
        self._fitted_to: tuple[object, ...] = (None,)
        self.inputs = [Variable(n, *spec.knobs[n].limits, spec.unit(n)) for n in spec.model.knobs]
        low, high = np.array([(knob.low, knob.high) for knob in self.inputs]).T
        self.examples = np.random.default_rng(0).uniform(low, high, (_EXAMPLES, len(low)))
        target = "accgui.twin.calibration.service:TwinService"
        self.worker = Worker("The twin", target, spec.model, spec.knobs)
        try:
            self.report = self._await_report(progress)
            ranges = np.percentile(self.predict(self.examples).mean, [0, 90], axis=0).T.tolist()
        except BaseException:
            self.close()
            raise
        self.outputs = [
            Variable(name, least, most, spec.unit(name), link.quantity, link.element)
            for (name, link), (least, most) in zip(spec.model.readings.items(), ranges, strict=True)
        ]

    def describes(self, machine: MachineSpec) -> bool:
        return (machine.name, machine.model) == (self._spec.name, self._spec.model)

    def predict(self, settings: np.ndarray) -> Prediction:
        answer: Prediction = self.worker.call("predict", settings)
        return answer

    def envelope(self, setting: np.ndarray) -> Envelope:
        answer: Envelope = self.worker.call("envelope", setting)
        return answer

    def update(self, standing: Mapping[str, float]) -> bool:
        """Fit again if there is anything new. A knob that a run did not record is `standing`."""
        choice = self.choice
        if (archived_for := (self._archive.revision(), choice.run)) != self._archived_for:
            self.runs = runs_of(self._archive, self._spec)
            self._archived = archived_shots(self._archive, self.runs, choice.run)
            self._archived_for = archived_for
        shots = [*self._archived, *self.live.shots * choice.follows_live]
        shots.sort(key=lambda shot: shot.time)
        fitted_to = (choice, self.worker.pid, shots, self.runs)
        if fitted_to == self._fitted_to:
            return False
        afresh, self._fitted_to = choice != self._fitted_to[0], fitted_to
        ages_s = [shots[-1].time - shot.time for shot in shots]
        self.worker.call("calibrate", [shot.values for shot in shots], standing, ages_s, afresh)
        self.report = self._await_report(silent)
        return True

    def close(self) -> None:
        self.worker.close()

    def _await_report(self, progress: Progress) -> Report:
        def cancelled() -> bool:
            progress(0, "Building the twin")  # it raises once cancelled
            return False

        while True:
            report: Report | None = self.worker.call("report", cancelled=cancelled)
            if report:
                return report
            time.sleep(_POLL_S)
