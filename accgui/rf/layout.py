"""What is known about pulses besides their values: names, pairing, rate and origin."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from accgui.machine.waveforms import WaveformSpec
from accgui.rf.alarms import DEFAULT_RATE_HZ, Sensitivity


@dataclass(frozen=True)
class Options:
    """For training."""

    signals: Sequence[str] = ()
    sensitivity: Sensitivity = Sensitivity()  # noqa: RUF009 (immutable)
    rate_hz: float = DEFAULT_RATE_HZ
    mixed_pairs: bool = False
    """Signals arrive in separate channels without ids, so may come from neighbouring pulses."""
    source: str = ""
    """Where the pulses came from, for the card."""
    seed: int = 0


class Recording(NamedTuple):
    pulses: np.ndarray
    """(pulses, signals, samples)"""
    signals: Sequence[str] = ()
    times: np.ndarray | None = None
    """Where each window of a capture begins, in the file's own unit."""
    sample_period_s: float | None = None
    notes: Sequence[str] = ()

    @property
    def rate_hz(self) -> float | None:
        return self.sample_period_s and 1 / abs(self.sample_period_s * self.pulses.shape[2])


def default_signals(count: int) -> list[str]:
    return {1: ["signal"], 2: ["I", "Q"]}.get(count) or [f"signal {n + 1}" for n in range(count)]


def may_mix_pairs(spec: WaveformSpec) -> bool:
    """Stamps alone cannot prove that separate channels show the same pulse."""
    return len(spec.channel_names) > 1 and not spec.pulse_id


def mix_pairs(pulses: np.ndarray) -> np.ndarray:
    """A copy in which every other pulse takes each of its signals from a different pulse."""
    mixed = pulses.copy()
    for signal in range(1, pulses.shape[1]):
        mixed[1::2, signal] = np.roll(pulses[1::2, signal], signal, axis=0)
    return mixed
