"""Guesses at the hidden responses whose magnitudes add up to a size or an error.

A guess is size(x) = Σ √(g(x)² + floor²), where each response g is a smooth Gaussian process.
Only the sum is measured, so many guesses fit: each differs in where its responses change sign.
Arrays here have one guess a row.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

MOST_RESPONSES = 4
_USUAL_RESPONSES = 3
_AMPLITUDE = 3.0  # of the first sizes
_NOISE = 0.05  # of each size
_FLOOR = 0.08  # of the least size
_LENGTH = 0.17  # in ranges, before it grows as √knobs
_LENGTH_WIDTH = 0.2
_FINE_DETAIL = 0.02  # the variance of a part that varies √8 times as fast
_SLACK = 0.03  # extra noise, for each e-fold that a size is above the least
_ITERATIONS = 5
_STEP_SHARES = np.array([1, 0.4, 0.1, 0])[:, None, None, None]


@dataclass(frozen=True)
class Sizes:
    """Positive measurements at points in the unit box."""

    x: np.ndarray
    values: np.ndarray
    usual: float


class Priors:
    """`traits` are standard normal: amplitude, noise, floor, count, all lengths, each length."""

    SHARED_TRAITS = 5

    def __init__(self, traits: np.ndarray, sizes: Sizes) -> None:
        amplitude, noise, floor, count, length = traits[:, : self.SHARED_TRAITS].T
        self.traits = traits
        self.count = np.rint(_USUAL_RESPONSES * np.exp(count / 2)).clip(1, MOST_RESPONSES)
        self.is_used = (np.arange(MOST_RESPONSES) < self.count[:, None])[:, None]
        self.variance = 2 * (_AMPLITUDE * sizes.usual * np.exp(amplitude)) ** 2 / self.count
        self.noise = _NOISE * np.exp(noise)
        self.floor = 2 * _FLOOR * sizes.values.min() * np.exp(floor) / self.count
        self.jitter = 1e-12 * len(sizes.x) * self.variance  # keeps repeats from being singular
        log_lengths = length[:, None] / 2 + _LENGTH_WIDTH * traits[:, self.SHARED_TRAITS :]
        self._gains = np.exp(-log_lengths)[:, None] / (_LENGTH * sizes.x.shape[1] ** 0.5)
        self._centre = sizes.x[sizes.values.argmin()]

    def covariance(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """A linear trend, a smooth part, and a little fine detail."""
        a, b = (a - self._centre) * self._gains, (b - self._centre) * self._gains
        linear = a @ b.mT
        total = linear - (a * a).sum(2)[:, :, None] / 2
        total -= (b * b).sum(2)[:, None] / 2
        # In place, as this is most of a step's time. The bound spares it slow denormal numbers.
        linear += np.exp(total.clip(min=-40, out=total), out=total)
        for _ in range(3):
            total *= total
        total *= _FINE_DETAIL
        total += linear
        total *= self.variance[:, None, None]
        return total

    def variance_at(self, x: np.ndarray) -> np.ndarray:
        linear = np.square((x - self._centre) * self._gains).sum(2)
        return self.variance[:, None] * (linear + 1 + _FINE_DETAIL)

    def magnitudes(self, responses: np.ndarray, doubt: np.ndarray | float = 0) -> np.ndarray:
        """Of (…, guesses, points, responses). `doubt` is a variance that blurs each zero."""
        return np.sqrt(responses**2 + self.floor[:, None, None] ** 2 + doubt)

    def size(self, responses: np.ndarray, doubt: np.ndarray | float = 0) -> np.ndarray:
        return (self.magnitudes(responses, doubt) * self.is_used).sum(-1)


@dataclass(frozen=True)
class Guesses:
    traits: np.ndarray
    responses: np.ndarray
    """At the measured points: (guesses, points, responses)."""
    weights: np.ndarray
    """The covariance with the measured points, times these, gives the responses anywhere."""
    surprise: np.ndarray
    """Minus the log evidence, by Laplace's method."""

    def __getitem__(self, rows: list[int]) -> "Guesses":
        return Guesses(*(part[rows] for part in vars(self).values()))

    @classmethod
    def fitted(cls, traits: np.ndarray, start: np.ndarray, sizes: Sizes) -> Self:
        """Gauss-Newton from the responses in `start`, which settle on the nearest good signs."""
        priors, measured = Priors(traits, sizes), sizes.values
        covariance = priors.covariance(sizes.x, sizes.x)
        noise = np.hypot(priors.noise[:, None], _SLACK * np.log(measured / measured.min()))
        diagonal = np.arange(len(measured))

        def cost(responses: np.ndarray, weights: np.ndarray) -> np.ndarray:
            misfit = np.log(priors.size(responses) / measured) / noise
            return ((responses * weights).sum((-1, -2)) + np.square(misfit).sum(-1)) / 2

        def linearised(responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            slopes = priors.is_used * responses / priors.magnitudes(responses)
            joint = covariance * (slopes @ slopes.mT)
            joint[:, diagonal, diagonal] += (noise * measured) ** 2 + priors.jitter[:, None]
            target = measured - priors.size(responses) + (slopes * responses).sum(-1)
            return slopes * np.linalg.solve(joint, target[..., None]), joint

        weights, joint = linearised(start)
        responses = covariance @ weights
        for _ in range(_ITERATIONS - 1):
            aim, joint = linearised(responses)
            tried_weights = weights + _STEP_SHARES * (aim - weights)
            tried = responses + _STEP_SHARES * (covariance @ aim - responses)
            best = cost(tried, tried_weights).argmin(0), np.arange(len(traits))
            responses, weights = tried[best], tried_weights[best]
        volume = np.linalg.slogdet(joint)[1] / 2
        surprise = cost(responses, weights) + volume + np.square(traits).sum(1) / 2
        return cls(traits, responses, weights, surprise)
