"""What the compute process is asked, and what it answers. Compute proposes; it never writes."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from accgui.machine import Setting
from accgui.machine.spec import LatticeSpec
from accgui.records.runs import Evaluation
from accgui.tuning.routine import Routine
from accgui.workers import Worker


@dataclass(frozen=True)
class Question:
    routine: Routine
    evaluations: tuple[Evaluation, ...]
    here: Setting
    """Where the knobs stand."""
    earlier: tuple[Evaluation, ...] = ()
    """From a warm start. They teach the model, but cannot be the best."""
    run_id: int = 0
    seed: int = 0
    skipped: tuple[Setting, ...] = ()
    """Suggestions that the operator turned down."""
    lattice: LatticeSpec | None = None


@dataclass(frozen=True)
class Estimate:
    """The model's noise-free value, and its 95 % interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Suggestion:
    setting: Setting
    predicted: dict[str, Estimate] = field(default_factory=dict)
    """For each objective and constraint."""
    notice: str = ""


@dataclass(frozen=True)
class Assessment:
    """What the evaluations so far say about the first objective."""

    best: int | None = None
    """Always a measured setting, chosen by its modelled value so that luck does not win."""
    modelled: tuple[Estimate | None, ...] = ()
    """For each evaluation; None where there was no measurement."""
    is_flat: bool = False
    """The readings differ by no more than their noise."""


@dataclass(frozen=True)
class Slice:
    """The first objective along one knob, with the others at the best setting."""

    positions: np.ndarray
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    acquisition: np.ndarray
    """μ + β·σ where the constraints are likely met, scaled to 0 … 1."""


@dataclass(frozen=True)
class Insight:
    relevance: dict[str, float]
    """Each knob's inverse length scale, as a share of their sum."""
    across: Slice
    plane: Slice | None
    """With a second knob: `positions` are that knob's, and the rest are [second, first] grids."""


class Advisor:
    """The compute process. It warms up from the moment that it is built. Its calls block."""

    def __init__(self) -> None:
        self.worker = Worker("The tuner", "accgui.tuning.compute:Compute")

    def check(
        self, routine: Routine, lattice: LatticeSpec | None, cancelled: Callable[[], bool] = bool
    ) -> None:
        """Raises InputError if the generator does not accept its settings."""
        self.worker.call("check", routine, lattice, cancelled=cancelled)

    def suggest(self, question: Question, cancelled: Callable[[], bool] = bool) -> Suggestion:
        answer: Suggestion = self.worker.call("suggest", question, cancelled=cancelled)
        return answer

    def assess(self, question: Question, cancelled: Callable[[], bool] = bool) -> Assessment:
        answer: Assessment = self.worker.call("assess", question, cancelled=cancelled)
        return answer

    def predict(self, question: Question, setting: Setting) -> Suggestion:
        """What the model expects of the operator's own setting."""
        answer: Suggestion = self.worker.call("predict", question, setting)
        return answer

    def insight(self, question: Question, knob: str, second: str | None = None) -> Insight | None:
        """None until there are two measurements."""
        answer: Insight | None = self.worker.call("insight", question, knob, second)
        return answer

    def close(self) -> None:
        self.worker.close()
