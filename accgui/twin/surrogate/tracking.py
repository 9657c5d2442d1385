"""Cheetah's side of sampling. It runs in worker processes, or on a cluster."""

import functools
import tempfile
import threading
from pathlib import Path

import numpy as np

from accgui.machine.spec import LatticeSpec
from accgui.twin.lattice import Lattice
from accgui.workers import Progress, silent


def track(spec_json: str, lattice_file: bytes, settings: dict[str, np.ndarray]) -> np.ndarray:
    """The readings, with a last axis in the order of the spec's."""
    lattice = _lattice(spec_json, lattice_file, threading.get_ident())
    readings = lattice.evaluate(settings)
    return np.stack([readings[name] for name in lattice.spec.readings], axis=-1)


def track_setting(
    spec: LatticeSpec, setting: dict[str, float], progress: Progress = silent
) -> dict[str, float]:
    """Full tracking of one setting, to check a prediction."""
    progress(0.5, "Tracking")
    return {name: float(value) for name, value in Lattice(spec).evaluate(setting).items()}


@functools.lru_cache(maxsize=16)
def _lattice(spec_json: str, lattice_file: bytes, thread: int) -> Lattice:
    """One for each thread of a cluster's worker, since tracking sets the magnets."""
    spec = LatticeSpec.model_validate_json(spec_json)
    if spec.lattice.is_file() and spec.lattice.read_bytes() == lattice_file:
        return Lattice(spec)  # in place, where it finds any files that it includes
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / spec.lattice.name
        copy.write_bytes(lattice_file)
        return Lattice(spec.model_copy(update={"lattice": copy}))
