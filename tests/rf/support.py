"""Simulated pulses and the shipped detector."""

import functools

import numpy as np

from accgui.machine.waveforms import ArrayUpdate, WaveformSpec
from accgui.plugins.simulator.cavity import CavitySource
from accgui.rf.library import SHIPPED_NAME, Version

SPEC = WaveformSpec(channel="RF", signals=["I", "Q"], samples=256, pulse_id=True, rate=1000)


def simulated(count, *faults, seed=0, spec=SPEC):
    return CavitySource(spec, np.random.default_rng(seed)).pulses(count, list(faults))


@functools.cache
def shipped():
    return Version(SHIPPED_NAME, 0).load()


def bells(count, signals=1, samples=50, seed=0):
    """Small pulses that train in a moment, and owe nothing to the simulator."""
    rng = np.random.default_rng(seed)
    shape = np.exp(-(np.linspace(-2, 2, samples) ** 2)) * np.arange(1, signals + 1)[:, None]
    heights = 1 + 0.05 * rng.standard_normal((count, 1, 1))
    return heights * shape + 0.01 * rng.standard_normal((count, signals, samples))


def batched(pulses, first_id=0, channel="RF", stamp=1e9):
    ids = first_id + np.arange(len(pulses))
    rows = np.column_stack([ids, pulses.reshape(len(pulses), -1)])
    return ArrayUpdate(channel, rows.astype(np.float32).ravel(), stamp)


def write_machine(folder, waveforms, backend="simulator"):
    import yaml

    path = folder / "linac.yaml"
    path.write_text(yaml.safe_dump({"name": "linac", "backend": backend, "waveforms": waveforms}))
    return path
