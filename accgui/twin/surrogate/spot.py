"""Finds the outputs that describe the beam on a screen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from accgui.twin.surrogate.predictor import Variable

_SIZE_NAME = re.compile(r"size|sig|rms|σ|^s_?x")


@dataclass(frozen=True)
class Spot:
    """Numbers of outputs, as x and y."""

    sizes: tuple[int, int]
    centres: tuple[int | None, int | None] = (None, None)

    @classmethod
    def among(cls, outputs: Sequence[Variable]) -> "Spot | None":
        return cls._by_quantity(outputs) or cls._by_name(outputs)

    def centre(self, mean: np.ndarray) -> np.ndarray:
        return np.array([0.0 if number is None else mean[number] for number in self.centres])

    @classmethod
    def _by_quantity(cls, outputs: Sequence[Variable]) -> "Spot | None":
        numbers = {(each.element, each.unit, each.quantity): n for n, each in enumerate(outputs)}
        for element, unit, _ in reversed(numbers):
            x, y, centre_x, centre_y = (
                numbers.get((element, unit, name))
                for name in ("sigma_x", "sigma_y", "mu_x", "mu_y")
            )
            if x is not None and y is not None:
                return cls((x, y), (centre_x, centre_y))
        return None

    @classmethod
    def _by_name(cls, outputs: Sequence[Variable]) -> "Spot | None":
        """A table says nothing of its columns, but sizes are named as in xrms or S_x_mm."""
        names = [output.name.casefold() for output in outputs]
        for x, name in enumerate(names):
            for letter in re.finditer("x", name) if _SIZE_NAME.search(name) else ():
                if (partner := f"{name[: letter.start()]}y{name[letter.end() :]}") in names:
                    return cls((x, names.index(partner)))
        return None
