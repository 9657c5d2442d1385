"""The default tuner: Bayesian optimisation that needs no settings, and starts from one point."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import Field, PrivateAttr
from xopt.generator import Generator

from accgui.machine import Setting
from accgui.tuning.generators.beliefs import Beliefs
from accgui.tuning.generators.observations import Observations
from accgui.tuning.generators.search import maximise
from accgui.tuning.vocs import Vocs

FEWEST_FOR_MODEL = 3
_FIRST_STEP = 0.12  # of each range
_AVOIDED_RADIUS = 0.08


class DefaultTuner:
    def __init__(self) -> None:
        self._beliefs: Beliefs | None = None

    def beliefs(self, seen: Observations) -> Beliefs | None:
        """Fitted again only when the data have changed, so that a change of β is instant."""
        if len(seen.x) < FEWEST_FOR_MODEL:
            return None
        if self._beliefs is None or not self._beliefs.seen.is_same(seen):
            self._beliefs = Beliefs(seen, self._beliefs)
        return self._beliefs

    def propose(
        self,
        seen: Observations,
        beta: float,
        rng: np.random.Generator,
        box: Mapping[str, tuple[float, float]],
        critical: Sequence[str] = (),
        avoid: Sequence[Setting] = (),
    ) -> Setting:
        low, high = (seen.point({name: box[name][end] for name in box}) for end in (0, 1))
        if (beliefs := self.beliefs(seen)) is None:
            return seen.setting(_first_step(seen, low, high, rng, is_careful=bool(critical)))
        avoided = [seen.point(setting) for setting in avoid if setting.keys() >= set(seen.knobs)]
        leaders = seen.x[np.argsort(-beliefs.merit)[:3]]
        centre = np.clip(leaders[0], low, high)
        boldness = beta * beliefs.unrest(critical) ** 0.5

        def score(x: np.ndarray) -> np.ndarray:
            stretch = beliefs.objective.stretch(x - centre, boldness)
            value = beliefs.acquisition(x, beta, critical) - 100 * np.maximum(stretch - 1, 0)
            for point in avoided:
                value = value - 1e3 * (np.abs(x - point).max(1) < _AVOIDED_RADIUS)
            return value

        return seen.setting(maximise(score, leaders, low, high, rng))


class DefaultGenerator(Generator):
    """The default tuner for plain Xopt. Rows with NaN outputs are left out of its model."""

    name: ClassVar[str] = "accgui_default"
    supports_single_objective: bool = True
    supports_constraints: bool = True

    beta: float = Field(2.0, ge=0, description="β in μ + β·σ; Xopt's own UCB takes its square")
    seed: int | None = None

    _tuner: DefaultTuner = PrivateAttr(default_factory=DefaultTuner)

    def generate(self, n_candidates: int = 1) -> list[Setting]:
        seen = self._observations()
        salt = len(seen.is_complete)
        rng = np.random.default_rng(None if self.seed is None else [self.seed, salt])
        batch: list[Setting] = []
        for _ in range(n_candidates):
            batch.append(
                self._tuner.propose(seen, self.beta, rng, seen.vocs.variables, avoid=batch)
            )
        return batch

    def best_row(self) -> int:
        """The position in `data` of the best setting, with the noise averaged out."""
        seen = self._observations()
        beliefs, vocs = self._tuner.beliefs(seen), seen.vocs
        merit = beliefs.merit if beliefs else vocs.sign(vocs.objective) * seen.y[vocs.objective]
        return int(np.flatnonzero(seen.is_complete)[np.lexsort([merit, seen.is_feasible])[-1]])

    def _observations(self) -> Observations:
        dumped = self.vocs.model_dump(include={"variables", "objectives", "constraints"})
        vocs = Vocs.model_validate(dumped)
        if self.data is None:
            return Observations(vocs, pd.DataFrame(columns=[*vocs.variables, *vocs.outputs]))
        return Observations(vocs, self.data)


def _first_step(
    seen: Observations,
    low: np.ndarray,
    high: np.ndarray,
    rng: np.random.Generator,
    is_careful: bool,
) -> np.ndarray:
    """A modest step in a random direction, shorter after each one that lost the beam."""
    if not len(seen.x):
        return rng.uniform(low, high)
    merit = seen.vocs.sign(seen.vocs.objective) * seen.y[seen.vocs.objective]
    centre = seen.x[np.lexsort([merit, seen.is_feasible])[-1]]
    direction = rng.normal(size=len(centre))
    step = _FIRST_STEP * direction / np.sqrt(np.mean(direction**2))
    step /= 2 ** (len(seen.lost) + is_careful)
    is_outside = (centre + step < low) | (centre + step > high)
    return np.clip(centre + np.where(is_outside, -step, step), low, high)
