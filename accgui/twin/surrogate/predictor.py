"""What the what-if explorer asks of a model, be it a surrogate or anything else."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from accgui.formatting import with_unit
from accgui.machine.spec import MachineSpec

KIND = "surrogate"
"""In the model store."""
Z95 = 1.96


@dataclass(frozen=True)
class Variable:
    """An input or an output, with the range that the model knows."""

    name: str
    low: float
    high: float
    unit: str = ""
    quantity: str = ""
    """Cheetah's name for an output, such as sigma_x, where that is known."""
    element: str = ""
    """Where along the line that quantity is observed."""

    @property
    def label(self) -> str:
        return with_unit(self.name, self.unit)

    @property
    def span(self) -> float:
        return self.high - self.low


@dataclass(frozen=True)
class Prediction:
    """Arrays of shape (settings, outputs), in the outputs' units; `in_domain` has one a setting."""

    mean: np.ndarray
    epistemic: np.ndarray
    """The standard deviation that more data would shrink."""
    aleatoric: np.ndarray
    """The standard deviation of the scatter that remains at a fixed setting."""
    in_domain: np.ndarray

    @property
    def std(self) -> np.ndarray:
        """Total and calibrated: ±1.96 of it holds 95 %."""
        return np.hypot(self.epistemic, self.aleatoric)

    def __getitem__(self, rows: int | slice | np.ndarray) -> "Prediction":
        return Prediction(
            self.mean[rows], self.epistemic[rows], self.aleatoric[rows], self.in_domain[rows]
        )


@dataclass(frozen=True)
class HeldOut:
    """Measurements that a model was not fitted to, and what it predicted. NaN where missing."""

    measured: np.ndarray
    predicted: np.ndarray
    std: np.ndarray

    def coverage(self, sigmas: float = Z95) -> np.ndarray:
        """For each output, the share of the measurements within that many deviations."""
        inside = np.abs(self.measured - self.predicted) <= sigmas * self.std
        return inside.sum(0) / np.maximum(np.isfinite(self.measured).sum(0), 1)

    @property
    def mean_error(self) -> np.ndarray:
        return np.nanmean(np.abs(self.measured - self.predicted), axis=0)


class Predictor(Protocol):
    """Immutable, free of torch, and safe to call from several threads."""

    @property
    def inputs(self) -> Sequence[Variable]: ...

    @property
    def outputs(self) -> Sequence[Variable]: ...

    @property
    def examples(self) -> np.ndarray:
        """Trusted settings in random order, a row each: where searches start, and "typical"."""

    @property
    def held_out(self) -> HeldOut | None: ...

    @property
    def notes(self) -> Sequence[str]:
        """Sentences on where the model came from."""

    def describes(self, machine: MachineSpec) -> bool:
        """False if it is known to be a model of another machine, whatever the knobs' names."""

    def predict(self, settings: np.ndarray) -> Prediction:
        """`settings` has a row a setting and a column an input."""
