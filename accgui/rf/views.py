"""What a display shows, whether live or in a replay. All of it can cross a pipe."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from accgui.rf.detector import Detector
from accgui.rf.events import Event
from accgui.rf.explain import Explanation, explain, sample_axis
from accgui.rf.features import HandFeatures, hand_features, is_iq, to_polar
from accgui.rf.history import Trace
from accgui.rf.library import Version
from accgui.rf.pulses import Pulses
from accgui.rf.states import State

_LEAST_FIELD = 0.1


class Curves(NamedTuple):
    """Each of shape (signals, samples). Without a model there is only the measured one."""

    signals: Sequence[str]
    measured: np.ndarray
    reconstruction: np.ndarray | None = None
    band: np.ndarray | None = None
    """Its lower and upper edge."""

    def as_polar(self) -> "Curves":
        """I and Q as amplitude and phase. The band becomes the span of its corners."""
        if not is_iq(self.signals):
            return self
        names = "amplitude", "phase"
        if self.reconstruction is None or self.band is None:
            return Curves(names, _visible_polar(self.measured))
        corners = [[self.band[i, 0], self.band[q, 1]] for i in (0, 1) for q in (0, 1)]
        around = to_polar(np.array([*corners, self.band.mean(axis=0)]))
        band = np.array([around.min(axis=0), around.max(axis=0)])
        band[:, 1, np.isnan(_visible_polar(self.band.mean(axis=0))[1])] = np.nan
        return Curves(
            names, _visible_polar(self.measured), _visible_polar(self.reconstruction), band
        )


def _visible_polar(pulse: np.ndarray) -> np.ndarray:
    """Where there is next to no field, the phase is only noise, and is left out as NaN."""
    polar = to_polar(pulse)
    polar[1, polar[0] < _LEAST_FIELD * polar[0].max()] = np.nan
    return polar


class PulseView(NamedTuple):
    id: int
    score: float
    state: State
    axis: np.ndarray
    axis_unit: str
    curves: Curves
    features: HandFeatures
    explanation: Explanation | None


def view_pulse(
    pulse: Pulses, detector: Detector | None, signals: Sequence[str], period_s: float | None
) -> PulseView:
    """Of the first of these pulses."""
    values, state = pulse.values[0], State(pulse.states[0])
    curves, found = Curves(signals, values), None
    if detector is not None:
        found = explain(detector, values, state, period_s)
        curves = curves._replace(reconstruction=found.reconstruction, band=detector.band)
    axis, unit = sample_axis(values.shape[1], period_s)
    features = hand_features(values, signals)
    return PulseView(int(pulse.ids[0]), pulse.scores[0], state, axis, unit, curves, features, found)


class CavityStatus(NamedTuple):
    name: str
    state: State
    """Of the present moment, whatever is latched."""
    is_latched: bool
    event: Event | None
    """The latest of this run."""
    rate_hz: float
    scored: int
    lost: int
    threshold: float
    model: Version | None
    remark: str
    """Why there is no model, or that the one in use was learned elsewhere."""


class Snapshot(NamedTuple):
    cavities: list[CavityStatus]
    dropped_arrays: int
    """By the feed, under overload."""
    saves: int
    """Changes whenever an event does."""
    problem: str
    pulse: PulseView | None = None
    trace: Trace | None = None
    revision: int = -1
    """Of the pulse and the trace."""
