"""The lecture's two problems, over seeds of the noise: python -m benchmarks.tuner.published"""

import numpy as np
import torch

from benchmarks.tuner.compare import run_ours, trace
from benchmarks.tuner.problems import focusing, quadrupole_line

if __name__ == "__main__":
    torch.set_num_threads(1)
    for count, budgets, seeds in ((2, (30, 60), 16), (6, (60, 120), 8)):
        problem = focusing(quadrupole_line(count, None), budgets[-1])
        traces = np.array([trace(run_ours(problem, seed)) for seed in range(seeds)])
        for budget in budgets:
            sizes_mm = traces[:, budget - 1]
            print(
                f"{count} quadrupoles, {budget} evaluations, {seeds} seeds: "
                f"median {np.median(sizes_mm):.3f} mm, worst {sizes_mm.max():.3f} mm"
            )
