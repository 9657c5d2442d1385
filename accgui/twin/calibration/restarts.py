"""Where to begin again when a fit may be stuck. Gross errors lie beyond ridges of misfit."""

from collections.abc import Callable

import numpy as np

from accgui.twin.calibration.descent import LARGEST_DEVIATE
from accgui.twin.calibration.physics import Physics
from accgui.twin.calibration.search import climb

_MOST_MAGNETS = 12
_GROSS_SCALE_ERROR = 0.4
_SEARCHES = 4
_ROUNDS = 12


def fresh_starts(
    physics: Physics, cost: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """Deviates: the design, draws from the prior, each magnet reversed, and gross scale errors."""
    unknowns = physics.unknowns
    starts = [np.zeros((1, len(unknowns))), rng.normal(0, 1.2, (2, len(unknowns)))]
    scales = [number for number, each in enumerate(unknowns) if each.kind == "scale"]
    scales.sort(key=lambda number: (unknowns[number].place not in physics.ranges, rng.random()))
    if not (scales := scales[:_MOST_MAGNETS]):
        return np.vstack(starts)
    widths = np.array([unknowns[number].width for number in scales])

    def deviates(errors: np.ndarray) -> np.ndarray:
        points = np.zeros((len(errors), len(unknowns)))
        points[:, scales] = np.arcsinh(errors / widths).clip(-LARGEST_DEVIATE, LARGEST_DEVIATE)
        return points

    bound = np.full(len(scales), _GROSS_SCALE_ERROR)
    first = rng.uniform(-bound, bound, (_SEARCHES, len(scales))) / 3
    spreads = np.full(_SEARCHES, 0.2)
    gross = climb(lambda x: -cost(deviates(x)), first, spreads, (-bound, bound), _ROUNDS, rng)
    return np.vstack([*starts, deviates(-2 * np.eye(len(scales))), deviates(gross)])
