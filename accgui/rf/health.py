"""Dropouts, stuck and clipped signals, and RF off, each judged against the training pulses."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from accgui.rf.states import State

_SHORTEST_STUCK_RUN = 8
_OFF_SHARE = 0.1
_CARRIER_OVER_NOISE = 5


class Health(NamedTuple):
    lively: np.ndarray
    """(signals, samples − 1): the steps at which most normal pulses change."""
    run_limit: np.ndarray
    """For each signal, the run of unchanged lively steps that no normal pulse reaches."""
    total_limit: np.ndarray
    """The same for their total, which also finds an oscillation with clipped crests."""
    off_below: np.ndarray
    """RF is off when every signal's rms is below this. Infinite where a signal does not tell."""

    @classmethod
    def fit(cls, pulses: np.ndarray, names: Sequence[str]) -> Self:
        """From finite pulses, a few of which may themselves be stuck or off."""
        unchanged = pulses[:, :, 1:] == pulses[:, :, :-1]
        lively = unchanged.mean(axis=0) < 0.5
        flat = unchanged & lively
        moving = ~(unchanged.all(axis=2) & lively.any(axis=1)).any(axis=1)
        flat = flat[moving] if moving.any() else flat
        run, total = np.quantile([_longest_runs(flat)[0], flat.sum(axis=2)], 0.97, axis=1)
        steps = lively.sum(axis=1)
        whole = np.where((total < steps / 2) & (steps >= 4), steps, np.inf)
        run_limit = np.minimum(3 * run + _SHORTEST_STUCK_RUN, whole)
        total_limit = np.minimum(2 * total + 6 * np.sqrt(total) + 2 * _SHORTEST_STUCK_RUN, whole)
        return cls(lively, run_limit, total_limit, _off_levels(pulses, names))

    def flat_states(self, pulses: np.ndarray) -> np.ndarray:
        """A State for each pulse: normal, dropout, stuck or clipped."""
        states = np.zeros(len(pulses), np.int8)
        flat = pulses[:, :, 1:] == pulses[:, :, :-1]
        flat &= self.lively
        if np.count_nonzero(flat) < 4:
            return states
        totals = flat.sum(axis=2)
        failing = totals >= self.total_limit
        suspects = (totals >= self.run_limit).any(axis=1)
        failing[suspects] |= _longest_runs(flat[suspects])[0] >= self.run_limit
        for row in np.flatnonzero(failing.any(axis=1)):
            states[row] = self.describe_flat(pulses[row], int(failing[row].argmax()))[0]
        return states

    def describe_flat(self, pulse: np.ndarray, signal: int) -> tuple[State, int, int]:
        """The state of a signal with a flat run, and the run's first and last sample."""
        values = pulse[signal]
        length, end = _longest_runs((values[1:] == values[:-1]) & self.lively[signal])
        first, last = int(end + 1 - length), int(end + 1)
        low, high = values.min(), values.max()
        if values[last] == 0:
            return State.DROPOUT, first, last
        is_at_rail = low < high and values[last] in (low, high)
        return State.CLIPPED if is_at_rail and last < len(values) - 1 else State.STUCK, first, last

    def flattest_signal(self, pulse: np.ndarray) -> int:
        flat = (pulse[:, 1:] == pulse[:, :-1]) & self.lively
        return int(np.argmax(flat.sum(axis=1) / np.minimum(self.run_limit, self.total_limit)))

    def is_off(self, pulses: np.ndarray) -> np.ndarray:
        """Exact zeros are no measurement of a cavity that is off, but a dropout."""
        is_low = (_rms(pulses) < self.off_below).all(axis=1) & pulses.any(axis=(1, 2))
        return np.asarray(is_low & np.isfinite(self.off_below).any())


def _rms(pulses: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.asarray(np.sqrt(np.mean(np.square(pulses, dtype=float), axis=-1)))


def _off_levels(pulses: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Signals that stand well above their noise tell; a phase never does."""
    typical = np.median(_rms(pulses), axis=0)
    noise = np.median(_rms(np.diff(pulses.astype(float))), axis=0) / np.sqrt(2)
    is_phase = np.array([name.lower().startswith("pha") for name in names])
    tells = (typical > _CARRIER_OVER_NOISE * noise) & (noise > 0) & ~is_phase
    return np.where(tells, np.maximum(_OFF_SHARE * typical, 2 * noise), np.inf)


def _longest_runs(flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The length of the longest run of True along the last axis, and the index at which it ends."""
    positions = np.arange(1, flags.shape[-1] + 1, dtype=np.int32)
    lengths = positions - np.maximum.accumulate(positions * ~flags, axis=-1)
    return lengths.max(axis=-1), lengths.argmax(axis=-1)
