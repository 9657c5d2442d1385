"""ρ over pairs of held-out pulses, and the time that a geodesic takes.

python -m benchmarks.pulses.morphing [--pairs 500]
"""

import time

import numpy as np
import typer

from accgui.pulses.dataset import training_count
from accgui.pulses.model import load_pulse_model
from accgui.pulses.morphing import geodesic_path, straight_path


def main(pairs: int = 500) -> None:
    model = load_pulse_model()
    latents = model.atlas.latents
    held_out = np.random.default_rng(0).permutation(latents[training_count(len(latents)) :])
    rows = []
    for start, end in zip(held_out[:pairs], held_out[pairs : 2 * pairs], strict=True):
        wall, cpu = time.perf_counter(), time.process_time()
        rho = geodesic_path(model.autoencoder, start, end).rho
        spent = time.perf_counter() - wall, time.process_time() - cpu
        rows.append((straight_path(model.autoencoder, start, end).rho, rho, *spent))
    names = ("straight rho", "geodesic rho", "wall time (s)", "CPU time (s)")
    for name, values in zip(names, np.array(rows).T, strict=True):
        print(f"{name:14} mean {values.mean():.4f}  worst {values.max():.4f}")


if __name__ == "__main__":
    typer.run(main)
