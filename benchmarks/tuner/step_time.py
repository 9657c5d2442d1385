"""CPU time of one step, beside stock Xopt UCB on the same data.

python -m benchmarks.tuner.step_time
"""

import time
import warnings

import numpy as np
import pandas as pd
import torch
from xopt import VOCS
from xopt.generators.bayesian import UpperConfidenceBoundGenerator

from accgui.tuning.generators.default import DefaultGenerator

REPEATS = 3


def step_s(kind: type, knobs: int, points: int) -> float:
    """In mid-run: the generator has seen all but the last point before."""
    rng = np.random.default_rng(0)
    names = [f"k{number}" for number in range(knobs)]
    x = rng.uniform(-1, 1, (points + REPEATS, knobs))
    f = 1 + np.square((x - 0.2) @ rng.normal(size=(knobs, knobs))).sum(1)
    data = pd.DataFrame(x, columns=names).assign(f=f * rng.normal(1, 0.04, len(f)))
    generator = kind(vocs=VOCS(variables={n: [-1, 1] for n in names}, objectives={"f": "MINIMIZE"}))
    generator.add_data(data[: points - 1])
    generator.generate(1)
    times = []
    for row in range(points - 1, points + REPEATS - 1):
        began = time.process_time()
        generator.add_data(data[row : row + 1])
        generator.generate(1)
        times.append(time.process_time() - began)
    return float(np.median(times))


if __name__ == "__main__":
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    print("knobs | points | ours (ms) | Xopt UCB (ms) | ratio")
    for size in [(knobs, points) for knobs in (2, 6, 15) for points in (30, 100)]:
        ours, stock = (step_s(k, *size) for k in (DefaultGenerator, UpperConfidenceBoundGenerator))
        print(*size, f"{1e3 * ours:.0f}", f"{1e3 * stock:.0f}", f"{stock / ours:.1f}×", sep=" | ")
    print(50, 1000, f"{1e3 * step_s(DefaultGenerator, 50, 1000):.0f}", sep=" | ")
