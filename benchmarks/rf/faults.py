"""Simulated faults. A fault's size is its largest deviation, as a share of the flat top."""

from collections.abc import Callable

import numpy as np

from accgui.machine.waveforms import WaveformSpec
from accgui.plugins.simulator.cavity import (
    FILL_START,
    FLAT_END,
    FLAT_START,
    CavitySource,
    solve_field,
)

SPEC = WaveformSpec(channel="RF", signals=["I", "Q"], samples=256)
TIME = np.arange(SPEC.samples) / SPEC.samples
Shape = Callable[[np.random.Generator], np.ndarray]
"""Draws one fault's complex relative change of the field."""


def _since_onset(rng: np.random.Generator) -> np.ndarray:
    return TIME - rng.uniform(FLAT_START + 0.02, FLAT_END - 0.05)


def _cavity_response(drive: np.ndarray) -> np.ndarray:
    return solve_field(drive, np.full(len(TIME), 7.0), np.zeros(len(TIME)))


def quench(rng: np.random.Generator) -> np.ndarray:
    return -_cavity_response(1.0 * (_since_onset(rng) > 0))


def detuning(rng: np.random.Generator) -> np.ndarray:
    return rng.choice([-1j, 1j]) * _cavity_response(1.0 * (_since_onset(rng) > 0))


def multipacting(rng: np.random.Generator) -> np.ndarray:
    since = _since_onset(rng)
    lasts = (since > 0) & (since < rng.uniform(0.08, 0.3)) & (TIME < FLAT_END)
    return np.sin(2 * np.pi * rng.uniform(10, 50) * since) * lasts


def arc(rng: np.random.Generator) -> np.ndarray:
    since = _since_onset(rng) * len(TIME)
    return -1.0 * ((since > 0) & (since <= rng.integers(1, 7)))


def beam_gap(rng: np.random.Generator) -> np.ndarray:
    since = _since_onset(rng)
    return np.exp(-0.5 * (since / rng.uniform(0.005, 0.03)) ** 2)


def phase_jump(rng: np.random.Generator) -> np.ndarray:
    since = _since_onset(rng)
    return rng.choice([-1j, 1j]) * ((since > 0) & (since < rng.uniform(0.03, 0.15)))


def chirp(rng: np.random.Generator) -> np.ndarray:
    """A phase wobble whose frequency sweeps, as when a loop loses lock."""
    since, length = _since_onset(rng), rng.uniform(0.1, 0.3)
    start, end = rng.uniform(5, 70, 2)
    cycles = start * since + (end - start) * since**2 / (2 * length)
    return 1j * np.sin(2 * np.pi * cycles) * ((since > 0) & (since < length) & (TIME < FLAT_END))


def late_gate(rng: np.random.Generator) -> np.ndarray:
    """The whole pulse comes early or late."""
    drive = 1.23 * ((TIME >= FILL_START) & (TIME < FLAT_START))
    field = _cavity_response(drive + ((TIME >= FLAT_START) & (TIME < FLAT_END))).real
    return rng.choice([-1, 1]) * np.diff(field, prepend=0) / np.maximum(field, 1e-3)


def _named(*shapes: Shape) -> dict[str, Shape]:
    return {shape.__name__.replace("_", " "): shape for shape in shapes}


DESIGN = _named(quench, detuning, multipacting, arc, beam_gap, phase_jump)
HELD_OUT = _named(chirp, late_gate)
"""Never used to design or tune the detector. Keep it so."""


def faint(shape: Shape, count: int, source: CavitySource, rng: np.random.Generator) -> np.ndarray:
    """Pulses with faults sized log-uniformly from 0.5 to 10 % of the flat top."""
    fields = source.field(count)
    changes = fields * np.array([shape(rng) for _ in range(count)])
    sizes = np.exp(rng.uniform(np.log(0.005), np.log(0.1), (count, 1)))
    return source.measure(fields + sizes * changes / np.abs(changes).max(axis=1, keepdims=True))
