"""Suggests an event's kind from the nearest labelled events, or admits that it is new."""

from collections.abc import Iterable, Sequence

import numpy as np

from accgui.rf.explain import Explanation
from accgui.rf.states import State

UNKNOWN = "unknown"
USUAL_KINDS = ("quench", "detuning", "multipacting", "false alarm")
_REACH = 0.45
"""A label says nothing about a signature further away than this."""
_BAND_EDGES = (0.012, 0.03, 0.25)
"""In cycles a sample."""


def signature(found: Explanation, state: State) -> list[float]:
    """A deviation's form, whatever its size: which signals, how long, how fast, and its sign."""
    if not state.is_deviation or found.span is None:
        return [10.0 * state]
    first, last = found.span
    samples = found.residual.shape[1]
    part = found.residual[:, first : last + 1]
    energies = np.maximum(np.sum(part**2 - 1, axis=1), 1e-3)
    main = part[found.signal]
    one_sided = main.mean() / np.sqrt(np.mean(main**2) + 1e-9)
    # The sign tells a loss from a gain in the first signal. A phase errs either way.
    direction = one_sided if found.signal == 0 else abs(one_sided)
    length = np.log(len(main)) / np.log(samples)
    return [*0.7 * energies / energies.sum(), 0.5 * direction, 1.5 * length, *_bands(main, samples)]


def _bands(values: np.ndarray, samples: int) -> np.ndarray:
    """The roots of the shares of slow, middling and fast power above the noise."""
    power = np.abs(np.fft.rfft(values, 2 * samples)) ** 2 / len(values)
    band = np.digitize(np.fft.rfftfreq(2 * samples), _BAND_EDGES)
    sums = np.bincount(band, np.maximum(power - 4, 0), len(_BAND_EDGES) + 1)
    return np.asarray(0.7 * np.sqrt(sums / (sums.sum() + 1e-9)))


class Classifier:
    def __init__(self, labelled: Iterable[tuple[Sequence[float], str]]) -> None:
        self._by_length: dict[int, tuple[list[Sequence[float]], list[str]]] = {}
        for example, kind in labelled:
            examples, kinds = self._by_length.setdefault(len(example), ([], []))
            examples.append(example)
            kinds.append(kind)

    def suggest(self, example: Sequence[float]) -> str:
        examples, kinds = self._by_length.get(len(example), ([], []))
        if not examples:
            return UNKNOWN
        distances = np.linalg.norm(np.subtract(examples, example), axis=1)
        return kinds[distances.argmin()] if distances.min() <= _REACH else UNKNOWN
