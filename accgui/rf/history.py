"""A cavity's recent past, in memory that never grows."""

import collections
from typing import NamedTuple

import numpy as np

from accgui.rf.detector import Detector
from accgui.rf.explain import residual_of
from accgui.rf.pulses import Pulses
from accgui.rf.recorder import worst_pulse

ROW_S = 0.2
ROWS = 300
_WATERFALL_COLUMNS = 128
_KEPT_PULSES = 4000
_KEPT_BYTES = 16_000_000


class Trace(NamedTuple):
    """The worst pulse of each moment."""

    times: np.ndarray
    scores: np.ndarray
    states: np.ndarray
    waterfall: np.ndarray
    """(moments, columns): the residual furthest from zero, in units of the noise."""


def waterfall_row(detector: Detector, pulse: np.ndarray, state: int) -> np.ndarray:
    residual = residual_of(detector, pulse, is_faulty=bool(state))
    samples = residual.shape[1]
    edges = np.linspace(0, samples, min(samples, _WATERFALL_COLUMNS), endpoint=False).astype(int)
    high = np.maximum.reduceat(residual.max(axis=0), edges)
    low = np.minimum.reduceat(residual.min(axis=0), edges)
    return np.where(high > -low, high, low).clip(-100, 100).astype(np.float16)


class History:
    def __init__(self) -> None:
        self.shown: Pulses | None = None
        """The worst pulse of the last moment."""
        self.revision = 0
        self._worst: Pulses | None = None
        self._row_began = 0.0
        self._rows: collections.deque[tuple[float, float, int, np.ndarray]] = collections.deque(
            maxlen=ROWS
        )

    def add(self, pulses: Pulses, detector: Detector | None, now: float) -> None:
        candidates = [pulses.rows([worst_pulse(pulses)])]
        both = Pulses.join(candidates if self._worst is None else [self._worst, *candidates])
        self._worst = both.rows([worst_pulse(both)])
        if now - self._row_began < 0.85 * ROW_S:
            return
        self.shown, self._worst, self._row_began = self._worst, None, now
        self.revision += 1
        if detector is not None:
            row = waterfall_row(detector, self.shown.values[0], self.shown.states[0])
            self._rows.append((now, self.shown.scores[0], self.shown.states[0], row))

    def trace(self, now: float) -> Trace | None:
        """Its times are in s before now."""
        if not self._rows:
            return None
        times, scores, states, waterfall = map(np.array, zip(*self._rows, strict=True))
        return Trace(times - now, scores, states, waterfall)


class RecentPulses:
    """Pulses to learn from. A fast cavity's are thinned, so that they span the time asked for.

    They lie in one ring: small blocks that come and go would fragment the heap, and it would grow.
    """

    def __init__(self) -> None:
        self._values = np.empty(0, np.float32)
        self._times = np.empty(0)
        self._next = 0
        self._skip = 0

    def add(self, values: np.ndarray, now: float, span_s: float, rate_hz: float) -> None:
        if not len(self._times) or not np.can_cast(values.dtype, self._values.dtype):
            room = max(1, min(_KEPT_PULSES, _KEPT_BYTES // values[0].nbytes))
            self._values = np.empty((room, *values.shape[1:]), values.dtype)
            self._times, self._next = np.full(room, np.nan), 0
        room = len(self._times)
        stride = max(1, int(np.ceil(span_s * rate_hz / room - 0.05)))
        skip = min(self._skip, stride - 1)
        kept = values[skip::stride][-room:]
        self._skip = (skip - len(values)) % stride
        places = (self._next + np.arange(len(kept))) % room
        self._values[places], self._times[places] = kept, now
        self._next = (self._next + len(kept)) % room

    def since(self, time: float) -> np.ndarray | None:
        oldest_first = np.roll(np.arange(len(self._times)), -self._next)
        places = oldest_first[self._times[oldest_first] >= time]
        return self._values[places] if len(places) else None
