"""The shipped surrogates' speed beside Cheetah's, in CPU time on one thread.

python -m benchmarks.surrogate.speed
"""

import statistics
import time
from collections.abc import Callable

import numpy as np

from accgui.machine.spec import load_machine
from accgui.records.models import SHIPPED, ModelStore
from accgui.twin.lattice import Lattice
from accgui.twin.surrogate.model import Surrogate


def seconds_each(call: Callable[[np.ndarray], object], x: np.ndarray, batch: int) -> float:
    """The median over batches, for one setting."""
    times = []
    for rows in np.split(x, len(x) // batch):
        started = time.process_time()
        call(rows)
        times.append((time.process_time() - started) / batch)
    return statistics.median(times)


def compare(name: str, cheetah_batch: int, repeats: int) -> None:
    machine = load_machine(name)
    assert machine.model
    lattice, model = (
        Lattice(machine.model),
        Surrogate.load(ModelStore("surrogate").path(name, SHIPPED)),
    )
    limits = np.array([knob.limits for knob in machine.knobs.values()])
    x = np.random.default_rng(4).uniform(*limits.T, (25_000, len(limits)))

    def track(rows: np.ndarray) -> np.ndarray:
        readings = lattice.evaluate(dict(zip(machine.knobs, rows.T, strict=True)))
        return np.column_stack([readings[output.name] for output in model.outputs])

    theirs = (
        seconds_each(track, x[:repeats], 1),
        seconds_each(track, x[: 5 * cheetah_batch], cheetah_batch),
    )
    ours = seconds_each(model.predict, x[:1000], 1), seconds_each(model.predict, x, 5000)
    for how, slow, fast in zip(("one at a time", "in batches"), theirs, ours, strict=True):
        print(
            f"{name}, {how}: Cheetah {1e6 * slow:,.1f} µs, surrogate {1e6 * fast:,.1f} µs a "
            f"setting: {slow / fast:,.2f}×"
        )


if __name__ == "__main__":
    compare("spacecharge", cheetah_batch=4, repeats=15)
    compare("doublet", cheetah_batch=5000, repeats=200)
    compare("matching", cheetah_batch=5000, repeats=200)
