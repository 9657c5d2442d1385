"""What the twin's process tells the window. Free of torch."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np


class Knowledge(Enum):
    MEASURED = auto()
    ENTANGLED = auto()
    """The readings feel it, but other errors would explain them as well."""
    WEAK = auto()
    """These readings have narrowed it little."""
    UNFELT = auto()
    """No reading depends on it."""


@dataclass(frozen=True)
class FittedError:
    name: str
    """As `model.priors.each` spells it."""
    title: str
    unit: str
    value: float
    half_width: float
    """Of the 95 % interval."""
    prior: tuple[float, float]
    """The 95 % interval before any reading."""
    knowledge: Knowledge
    is_significant: bool = False
    """The design lies outside its interval."""
    is_reversed: bool = False
    partners: tuple[str, ...] = ()
    """The titles of the errors that it cannot be told from."""


@dataclass(frozen=True)
class Report:
    shots: int
    settings: int
    """How many different ones the shots were taken at."""
    errors: tuple[FittedError, ...]
    design_misfit: float
    misfit: float
    """Both are the worst reading's rms residual, as a share of it."""
    worst_miss: tuple[str, float] | None
    """A reading that the physics clearly fails to explain, and by what share."""


@dataclass(frozen=True)
class Placed:
    """An element in the drawing."""

    name: str
    kind: str
    """Cheetah's class name."""
    entry_m: float
    exit_m: float


@dataclass(frozen=True)
class Plane:
    """In mm. Each curve is two rows: the centre, and the rms size."""

    design: np.ndarray
    calibrated: np.ndarray
    doubt: np.ndarray
    """The 95 % half-widths of the lower and the upper edge."""
    measured: np.ndarray
    """A row for each monitor read at this setting: position in m, centre, size or NaN."""


@dataclass(frozen=True)
class Envelope:
    positions_m: np.ndarray
    planes: dict[str, Plane]
    elements: tuple[Placed, ...]
