"""The choices that a user has in training."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from accgui.errors import InputError

if TYPE_CHECKING:  # `accgui --help` imports this module
    from accgui.machine.spec import MachineSpec

MAX_ROWS = 200_000
_LINEAR_SAMPLES = 5000
_TRACKED_SAMPLES = 1000


@dataclass(frozen=True)
class Source:
    """A table, or archived runs, or else the machine's lattice."""

    table: Path | None = None
    runs: Sequence[int] = ()
    machine: "MachineSpec | None" = None
    """Beside a table or runs, it only lends its units."""
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    samples: int | None = None
    workers: int | None = None
    cluster: str = ""
    """The address of a Dask scheduler."""

    @property
    def is_slow(self) -> bool:
        lattice = self.machine.model if self.machine else None
        return not (self.table or self.runs) and bool(lattice and lattice.particles)

    @property
    def sample_count(self) -> int:
        usual = _TRACKED_SAMPLES if self.is_slow else _LINEAR_SAMPLES
        return usual if self.samples is None else self.samples


class Method(StrEnum):
    ENSEMBLE = "ensemble"
    DROPOUT = "dropout"


@dataclass(frozen=True)
class Options:
    method: Method = Method.ENSEMBLE
    effort: float = 1.0
    """Scales the number of training steps."""
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0.01 <= self.effort <= 100:
            raise InputError(f"the effort must be 0.01 to 100, not {self.effort:g}")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"the seed must be 0 to {2**32 - 1}, not {self.seed}")
