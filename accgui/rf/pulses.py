"""A cavity's pulses in time order, with what was found about each."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np


class Pulses(NamedTuple):
    values: np.ndarray
    """(pulses, signals, samples)"""
    ids: np.ndarray
    stamps: np.ndarray
    """In s: the source's stamp of the array that held the pulse, or the time in a capture."""
    scores: np.ndarray
    states: np.ndarray

    @classmethod
    def unscored(cls, values: np.ndarray, ids: np.ndarray, stamps: np.ndarray) -> Self:
        count = len(values)
        return cls(values, ids, stamps, np.full(count, np.nan), np.zeros(count, np.int8))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def number(self) -> int:
        return len(self.values)

    def rows(self, which: Any) -> Self:
        return type(self)(*(column[which] for column in self))

    def copy(self) -> Self:
        return type(self)(*(column.copy() for column in self))
