"""A tuning run as plain, immutable data: live, archived and imported runs are all this."""

import math
import time
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Status(StrEnum):
    OK = "ok"
    CRITICAL = "critical"
    """Measured well, and a critical constraint was violated."""
    LOST_BEAM = "lost beam"
    """The move caused a hold, and retreating cured it."""
    FAILED = "failed"
    """No usable measurement, through no known fault of the setting."""
    STOPPED = "stopped"
    """The machine was moved here, and the run stopped or paused before measuring."""


class Ending(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    STOPPED = "stopped"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    """Its console was killed."""
    IMPORTED = "imported"


@dataclass(frozen=True, slots=True)
class Evaluation:
    values: dict[str, float]
    """Set-points, readings and formulas by name. What was not measured is left out."""
    status: Status = Status.OK
    origin: str = "tuner"
    """Who chose the setting: "as found", "initial", "tuner", "operator" or "best"."""
    note: str = ""
    time: float = field(default_factory=time.time)

    @property
    def is_measured(self) -> bool:
        return self.status in (Status.OK, Status.CRITICAL)

    def __getitem__(self, name: str) -> float:
        return self.values.get(name, math.nan)


@dataclass(frozen=True, slots=True)
class Mark:
    """Something that happened after `position` evaluations, such as a change of β."""

    position: int
    text: str
    time: float = field(default_factory=time.time)


@dataclass(frozen=True)
class RunRecord:
    name: str
    machine: str
    routine: dict[str, Any]
    """The routine file's content, with the latest mid-run changes."""
    start: dict[str, float] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    evaluations: tuple[Evaluation, ...] = ()
    marks: tuple[Mark, ...] = ()
    best: int | None = None
    """An index into `evaluations`."""
    ending: Ending = Ending.RUNNING
    reason: str = ""
    notes: str = ""
    started: float = field(default_factory=time.time)
    id: int = 0

    @property
    def columns(self) -> list[str]:
        """Every knob, reading and formula, in first-seen order."""
        measured = (name for row in self.evaluations for name in row.values)
        return list(dict.fromkeys([*self.start, *self.units, *measured]))

    def column(self, name: str) -> list[float]:
        return [row[name] for row in self.evaluations]
