"""The twin fitted to shots: an ensemble of machines, any of which could be the real one.

The first member is the most probable. Each other is fitted to the data and the prior with their
own noise added (randomised maximum likelihood), which follows curved valleys as no ellipse does.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from accgui.twin.calibration.descent import descend
from accgui.twin.calibration.physics import Physics
from accgui.twin.calibration.residuals import USUAL_NOISE, Levels, Residuals
from accgui.twin.calibration.restarts import fresh_starts

MOST_SHOTS = 80
_PAIRS = 5
_ROUNDS = 4
_ITERATIONS = 4
_SUSPECT = 0.06  # of a reading: a misfit above it may be a false minimum
_POOR_MISFIT = 0.2
_CLEAR_GAP = 0.03


@dataclass(frozen=True)
class Shots:
    settings: dict[str, np.ndarray]
    values: np.ndarray
    """(readings, shots), NaN where one was not read."""
    ages_s: np.ndarray | None = None
    """Given where the machine may have drifted meanwhile."""

    @classmethod
    def of(
        cls,
        physics: Physics,
        rows: Sequence[Mapping[str, float]],
        standing: Mapping[str, float],
        ages_s: Sequence[float] | None = None,
    ) -> "Shots":
        """A knob that a row lacks is at its `standing` value. Of many rows, the latest stay."""
        values = np.array([[row.get(name, np.nan) for row in rows] for name in physics.readings])
        settings = {n: np.array([row.get(n, x) for row in rows]) for n, x in standing.items()}
        is_usable = np.isfinite(values).any(0) & np.isfinite([*settings.values()]).all(0)
        kept = np.flatnonzero(is_usable)
        if not len(kept):  # one shot in which nothing was read leaves the priors as they are
            nothing = np.full((len(values), 1), np.nan)
            return cls({name: np.array([x]) for name, x in standing.items()}, nothing)
        if len(kept) > MOST_SHOTS:
            half = MOST_SHOTS // 2
            kept = np.r_[kept[np.linspace(0, len(kept) - half - 1, half).astype(int)], kept[-half:]]
        ages = None if ages_s is None else np.array(ages_s)[kept]
        return cls({name: each[kept] for name, each in settings.items()}, values[:, kept], ages)

    def __len__(self) -> int:
        return self.values.shape[1]


class Fit:
    """`earlier`, of the same physics, makes it quicker."""

    def __init__(self, physics: Physics, shots: Shots, earlier: "Fit | None" = None) -> None:
        self.physics, self.shots = physics, shots
        self._is_read = np.isfinite(shots.values)
        self._measured = physics.warp(np.where(self._is_read, shots.values, 0))
        self._residuals = Residuals(self._unit(shots.settings), self._is_read, shots.ages_s)
        rng = np.random.default_rng(0)
        self._priors = _paired(rng, len(physics.unknowns))
        self._gap_draws = _paired(rng, len(physics.readings))[..., None]
        self._shifts = _paired(rng, shots.values.size)
        count = len(physics.readings)
        self.levels: Levels = Levels(np.full(count, USUAL_NOISE), np.zeros(count))
        self.members: np.ndarray = self._priors / 2
        if earlier and earlier.physics is physics:
            self.levels, self.members = earlier.levels, earlier.members
        self._settle()
        is_new = earlier is None or len(shots) - len(earlier.shots) > 1
        is_due = is_new or len(shots) < 16 or len(shots) % 4 == 0
        if is_due and self.is_suspect and self._escape():
            self._settle()
        self._left_over = self._rotated(self.members)

    @property
    def misfit(self) -> np.ndarray:
        return self.misfit_of(self.members[0])

    @property
    def is_suspect(self) -> bool:
        return bool(self.misfit.max() > _SUSPECT)

    def misfit_of(self, deviates: np.ndarray) -> np.ndarray:
        """Of the physics alone, for each reading: the rms residual, as a share of the reading."""
        residuals = self.physics.predict(deviates[None], self.shots.settings)[0] - self._measured
        weights = self._is_read * self._residuals.recency
        return np.sqrt((weights * residuals**2).sum(1) / np.maximum(weights.sum(1), 1e-9))

    @cached_property
    def worst_miss(self) -> tuple[str, float] | None:
        """The reading that the physics clearly fails to explain, and by what share; or None."""
        misfit, noise = self.misfit, self.levels.noise
        is_poor = (misfit > _POOR_MISFIT) | ((misfit > _CLEAR_GAP) & (misfit > 2 * noise))
        worst = int(np.argmax(misfit * is_poor))
        return (self.physics.readings[worst], float(misfit[worst])) if is_poor.any() else None

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of the deviates, around the most probable machine. The prior's is the identity."""
        slopes = self._linearise(self.members[:1])[1][0]
        return np.linalg.inv(slopes @ slopes.T + np.eye(len(slopes)))

    def predict(
        self, settings: Mapping[str, Any], members: slice = slice(None)
    ) -> dict[str, np.ndarray]:
        """Noise-free readings, each (members, settings). Every knob must be given."""
        warped = self.physics.predict(self.members[members], settings)
        if self.levels.gap.any():
            x, left_over = self._unit(settings), self._left_over[members]
            mean, deviation = self._residuals.carry(x, left_over, self.levels)
            warped = warped - mean + deviation * self._gap_draws[members]
        values = self.physics.unwarp(warped).swapaxes(0, 1)
        return dict(zip(self.physics.readings, values, strict=True))

    def _settle(self) -> None:
        """The errors and the levels of noise depend on each other, so they take turns."""
        for is_last in [False] * (_ROUNDS - 1) + [True]:
            self._improve_members()
            if is_last:
                return
            before, self.levels = self.levels, self._likeliest_levels()
            if np.array_equal([before.noise, before.gap], [self.levels.noise, self.levels.gap]):
                return

    def _improve_members(self) -> None:
        members, _ = self._descend(self.members, self._priors, self._shifts, _ITERATIONS)
        costs = self._costs(members)
        best = members[costs.argmin()].copy()
        # A sound member's cost exceeds the best by about one for each unknown.
        is_stuck = costs > costs.min() + 4 * len(best) + 20
        members[0] = best
        if is_stuck[1:].any():
            again = np.flatnonzero(is_stuck[1:]) + 1
            starts = np.tile(best, (len(again), 1))
            members[again], _ = self._descend(starts, self._priors[again], self._shifts[again], 2)
        self.members = members

    def _escape(self) -> bool:
        """Start afresh from gross errors. True if that found a better machine."""
        before, best = self.levels, self.members[0]
        self.levels = Levels(np.full_like(before.noise, _SUSPECT), np.zeros_like(before.gap))
        rng = np.random.default_rng(len(self.shots))
        points = np.vstack([best, fresh_starts(self.physics, self._costs, rng)])
        for iterations, survivors in ((4, 4), (8, 1)):
            no_shifts = np.zeros((len(points), self.shots.values.size))
            points, costs = self._descend(points, 0 * points, no_shifts, iterations)
            points = points[np.argsort(costs)[:survivors]]
        if np.abs(points[0] - best).max(initial=0) < 1 or costs.min() > self._costs(best[None]) - 4:
            self.levels = before
            return False
        self.members = np.tile(points[0], (len(self.members), 1))
        return True

    def _likeliest_levels(self) -> Levels:
        values, slopes = self.physics.linearise(self.members[:1], self.shots.settings)
        at_design = self._measured - values[0] + np.tensordot(self.members[0], slopes[0], 1)
        rotate = self._residuals.rotate
        return self._residuals.likeliest(
            rotate(at_design), rotate(slopes[0]), self.levels, self.physics.kinds
        )

    def _descend(
        self, starts: np.ndarray, priors: np.ndarray, shifts: np.ndarray, iterations: int
    ) -> tuple[np.ndarray, np.ndarray]:
        return descend(self._whitened, self._linearise, starts, priors, shifts, iterations)

    def _costs(self, deviates: np.ndarray) -> np.ndarray:
        return np.square(self._whitened(deviates)).sum(1) + np.square(deviates).sum(1)

    def _rotated(self, deviates: np.ndarray) -> np.ndarray:
        predicted = self.physics.predict(deviates, self.shots.settings)
        return self._residuals.rotate(predicted - self._measured)

    def _whitened(self, deviates: np.ndarray) -> np.ndarray:
        whitened = self._rotated(deviates) * self._residuals.weights(self.levels)
        return whitened.reshape(len(deviates), -1)

    def _linearise(self, deviates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, slopes = self.physics.linearise(deviates, self.shots.settings)
        weights, rotate = self._residuals.weights(self.levels), self._residuals.rotate
        values, slopes = rotate(values - self._measured) * weights, rotate(slopes) * weights
        return values.reshape(len(deviates), -1), slopes.reshape(*deviates.shape, weights.size)

    def _unit(self, settings: Mapping[str, Any]) -> np.ndarray:
        ranges = self.physics.ranges.items()
        columns = [(settings[name] - low) / (high - low) for name, (low, high) in ranges]
        return np.column_stack(np.broadcast_arrays(*columns))


def _paired(rng: np.random.Generator, size: int) -> np.ndarray:
    """A row of zeros, then normal draws in opposite pairs, so that their mean is exact."""
    draws = rng.normal(size=(_PAIRS, size))
    return np.vstack([np.zeros(size), draws, -draws])
