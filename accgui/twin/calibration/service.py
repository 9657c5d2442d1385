"""The twin's process, which the What-if panel keeps for as long as the twin is its model."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from accgui.machine.spec import KnobSpec, LatticeSpec
from accgui.twin.calibration.envelope import Draughtsman
from accgui.twin.calibration.findings import report_of
from accgui.twin.calibration.fit import Fit, Shots
from accgui.twin.calibration.physics import Physics
from accgui.twin.calibration.report import Envelope, Report
from accgui.twin.lattice import Lattice
from accgui.twin.surrogate.predictor import Prediction

_MOST_DOUBT = 0.25  # of a reading, for a setting to count as trusted


class TwinService:
    """A fit runs in a thread, on its own copy of the physics, so that sliders do not wait."""

    def __init__(self, spec: LatticeSpec, knobs: Mapping[str, KnobSpec]) -> None:
        warnings.simplefilter("ignore")  # Cheetah warns of every odd element name
        ranges = {name: knobs[name].limits for name in spec.knobs}
        self._units = {name: knobs[name].unit for name in spec.knobs}
        self._fitting, self._showing = (Physics(Lattice(spec), ranges) for _ in range(2))
        self._design = self._showing.line.lattice.design
        self._draughtsman = Draughtsman(Lattice(spec))
        self._thread = ThreadPoolExecutor(1)
        self._latest: Fit | None = None
        self._pending: Future[Report] = Future()
        self._pending.set_result(self._calibrate([], {}, [], afresh=True))

    def calibrate(
        self,
        rows: Sequence[Mapping[str, float]],
        standing: Mapping[str, float],
        ages_s: Sequence[float],
        afresh: bool,
    ) -> None:
        """Only begins the fit."""
        self._pending = self._thread.submit(self._calibrate, rows, standing, ages_s, afresh)

    def report(self) -> Report | None:
        """None while a fit is running."""
        return self._pending.result() if self._pending.done() else None

    def predict(self, settings: np.ndarray) -> Prediction:
        fit, physics = self._shown, self._showing
        predicted = fit.predict(dict(zip(physics.ranges, settings.T, strict=True)))
        values = np.stack(list(predicted.values()), axis=1)
        warped, noise = physics.warp(values), fit.levels.noise[:, None]
        scatter = (physics.unwarp(warped[0] + noise) - physics.unwarp(warped[0] - noise)) / 2
        doubt = np.sqrt(np.square(values[1:] - values[0]).mean(0))
        is_trusted = warped.std(0).max(0) < _MOST_DOUBT
        return Prediction(values[0].T, doubt.T, scatter.T, is_trusted)

    def envelope(self, setting: np.ndarray) -> Envelope:
        named = dict(zip(self._showing.ranges, setting.tolist(), strict=True))
        return self._draughtsman.envelope(self._shown, named)

    def _calibrate(
        self,
        rows: Sequence[Mapping[str, float]],
        standing: Mapping[str, float],
        ages_s: Sequence[float],
        afresh: bool,
    ) -> Report:
        shots = Shots.of(self._fitting, rows, {**self._design, **standing}, ages_s)
        self._latest = Fit(self._fitting, shots, None if afresh else self._latest)
        shown = copy.copy(self._latest)
        shown.physics = self._showing
        self._shown = shown
        return report_of(self._latest, self._units)
