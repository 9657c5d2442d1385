"""A size or an error, modelled as a sum of magnitudes of smooth responses.

Such an objective has creases, and a sharp tip where they cross. A smooth model needs ever more
points to follow a crease down; this one finds it as the zero of a response.
"""

import numpy as np

from accgui.tuning.generators.magnitude_guesses import MOST_RESPONSES, Guesses, Priors, Sizes
from accgui.tuning.generators.response import most_useful

_FEWEST_POINTS = 12
_MOST_POINTS = 96
_KEPT, _TRIED = 4, 8
_COLD_ROUNDS = 6
_DISTINCT = 0.05  # of each size, on average
_TEMPERATURE = 2.0  # a few guesses stand for very many, so their evidence is softened
_KNOWN_TO = 0.3  # what a measurement tells of each response, as a share of the size
_BLUR = 0.25  # the share of a response's variance that counts toward its expected magnitude


def fewest_points(knobs: int) -> int:
    """With fewer, not even the slopes of two responses are known."""
    return max(_FEWEST_POINTS, 2 * knobs + 2)


class Magnitudes:
    """Keeps the best few guesses, and breeds new ones from them as points come.

    `earlier` must be the model of the first of these same points.
    """

    def __init__(self, x: np.ndarray, values: np.ndarray, earlier: "Magnitudes | None") -> None:
        rng = np.random.default_rng(len(x))
        usual = float(np.median(values[: x.shape[1] + 2]))
        # The signs are far easier to follow as the points come than to guess for all at once.
        stages = np.geomspace(fewest_points(x.shape[1]), len(x), _COLD_ROUNDS).round().astype(int)
        for count in [len(x)] if earlier else stages:
            kept = most_useful(x[:count], -values[:count], _MOST_POINTS)
            sizes = Sizes(x[kept], values[kept], usual)
            traits, start = earlier._bred(sizes, rng) if earlier else _fresh(sizes, rng)
            self._guesses = _best_distinct(Guesses.fitted(traits, start, sizes), sizes)
            self._sizes, self._priors = sizes, Priors(self._guesses.traits, sizes)
            earlier = self
        odds = np.exp((self._guesses.surprise[0] - self._guesses.surprise) / _TEMPERATURE)
        self._shares = odds / odds.sum()
        blurred = np.diag((_KNOWN_TO * sizes.values) ** 2 + self._priors.jitter[0])
        factor = np.linalg.cholesky(self._priors.covariance(sizes.x, sizes.x)[0] + blurred)
        self._whiten = np.linalg.inv(factor).T

    def predict(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation of the size's logarithm."""
        priors = self._priors
        covariance = priors.covariance(x, self._sizes.x)
        explained = np.square(covariance[0] @ self._whiten).sum(1)
        variance = np.maximum(priors.variance_at(x)[0] - explained, 0)
        doubt = 2 * _BLUR * variance[:, None] / priors.count[0]
        logs = np.log(priors.size(covariance @ self._guesses.weights, doubt))
        mean, spread = self._shares @ logs, np.sqrt(variance * priors.count[0] / 2)
        within, between = spread / (np.exp(mean) + spread), self._shares @ (logs - mean) ** 2
        return mean, np.sqrt(within**2 + between)

    def _bred(self, sizes: Sizes, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The kept guesses, then variations on them."""
        kept = len(self._guesses.traits)
        parents = np.r_[:kept, rng.integers(kept, size=_TRIED)]
        traits = self._guesses.traits[parents]
        responses = self._priors.covariance(sizes.x, self._sizes.x) @ self._guesses.weights
        # A response that was unused is exactly zero, where it has no slope to follow.
        start = rng.normal(responses[parents], 0.01 * sizes.values[:, None])
        for child in range(kept, len(parents)):
            match rng.choice(["traits", "sign", "tilt", "fresh"], p=[0.45, 0.2, 0.25, 0.1]):
                case "traits":
                    is_changed = rng.random(traits.shape[1]) < 0.4
                    traits[child] += is_changed * rng.normal(0, 0.5, traits.shape[1])
                case "sign":
                    recent = min(rng.geometric(0.6), len(sizes.x))
                    start[child, -recent, rng.integers(MOST_RESPONSES)] *= -1
                case "tilt":
                    start[child] += rng.uniform(0.1, 0.5) * _planes(sizes, rng)
                case "fresh":
                    start[child] = _planes(sizes, rng, offset=rng.random())
        return traits, start


def _fresh(sizes: Sizes, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    traits = np.zeros((_KEPT + _TRIED, Priors.SHARED_TRAITS + sizes.x.shape[1]))
    return traits, np.array([_planes(sizes, rng, offset=rng.random()) for _ in traits])


def _planes(sizes: Sizes, rng: np.random.Generator, offset: float = 0) -> np.ndarray:
    """Random linear responses as large as the sizes, with their zeros near the best point."""
    slopes = rng.normal(size=(sizes.x.shape[1], MOST_RESPONSES))
    planes = (sizes.x - sizes.x[sizes.values.argmin()]) @ slopes
    planes = planes / (planes.std(0) + 1e-12) + rng.normal(0, offset, MOST_RESPONSES)
    return np.median(sizes.values) * planes


def _best_distinct(guesses: Guesses, sizes: Sizes) -> Guesses:
    shapes = np.sort(np.abs(guesses.responses), axis=2) / sizes.values[:, None]
    kept: list[int] = []
    for row in np.argsort(guesses.surprise).tolist():
        if (np.abs(shapes[row] - shapes[kept]).sum(2).mean(1) > _DISTINCT).all():
            kept.append(row)
    return guesses[kept[:_KEPT]]
