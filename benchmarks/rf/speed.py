"""Pulses a second on one core, and the time to train: python -m benchmarks.rf.speed"""

import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from accgui.plugins.simulator.cavity import CavitySource
from accgui.rf.detector import Detector
from benchmarks.rf import peers
from benchmarks.rf.faults import SPEC
from tests.support.commands import accgui


def durations(score: peers.Score, pulses: np.ndarray, batch: int) -> np.ndarray:
    """Wall and CPU time of each call, in s."""
    taken = []
    for start in range(0, len(pulses) - batch + 1, batch):
        wall, cpu = time.perf_counter(), time.thread_time()
        score(pulses[start : start + batch])
        taken.append((time.perf_counter() - wall, time.thread_time() - cpu))
    return np.array(taken)


def main() -> None:
    import resource

    torch.set_num_threads(1)
    pulses = CavitySource(SPEC, np.random.default_rng(0)).pulses(4000, [])
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "normal.npy"), Path(folder, "model")
        np.save(data, pulses)
        began = time.perf_counter()
        accgui("rf", "train", data, "--out", model).check_returncode()
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        print(f"accgui rf train: {time.perf_counter() - began:.1f} s, CPU {cpu:.1f} s")
        detector = Detector.load(model)
    methods = {"accgui": detector.score, "recipe": peers.recipe(pulses, epochs=0)}
    methods["PCA"] = peers.pca(pulses)
    for batch in (1, 256):
        rounds = [[durations(score, pulses, batch) for score in methods.values()] for _ in range(4)]
        for name, taken in zip(methods, np.concatenate(rounds[1:], axis=1), strict=True):
            rates, slow = batch / taken.mean(axis=0), 1e3 * np.quantile(taken, 0.99, axis=0)
            print(
                f"{name:7} batch {batch:3}: {rates[0]:7.0f} pulses/s (by CPU time {rates[1]:7.0f}),"
                f" 99 % of calls under {slow[0]:.3f} ms (CPU {slow[1]:.3f} ms)"
            )


if __name__ == "__main__":
    main()
