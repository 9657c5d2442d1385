"""The objective's models, each trusted as far as it foretold the latest measurements."""

import numpy as np
from scipy.special import expit

from accgui.tuning.generators.magnitudes import Magnitudes, fewest_points
from accgui.tuning.generators.response import Response
from accgui.tuning.generators.warps import is_size

_MEMORY = 0.9  # of the lead, at each new point
_LEAD_GAIN, _HEAD_START = 2.0, 1.5  # in log odds
_CLOSE_ENOUGH = 0.05  # a miss, as a share of the size, that decides little
_GOLDEN = (5**0.5 - 1) / 2
_SMOOTH_REACH = 0.35  # length scales from the best point, times β²
_CREASED_REACH = 0.03  # of each range, in rms, times β²
_CREASED_SPREAD = 0.45  # of σ, of which the part that could only be worse is left out


class Objective:
    """Larger values are better. Predictions are in `smooth`'s standardised units."""

    def __init__(self, x: np.ndarray, values: np.ndarray, earlier: "Objective | None") -> None:
        self.x, self._values = x, values
        self.smooth: Response = Response(x, values, earlier.smooth if earlier else None)
        self._creased: Magnitudes | None = None
        self._lead = 0.0
        self._trust = 0.0
        if len(x) >= fewest_points(x.shape[1]) and is_size(values):
            if earlier and not earlier._is_start_of(x, values):
                earlier = None
            self._creased = Magnitudes(x, -values, earlier._creased if earlier else None)
            self._lead = earlier._lead_after(x, values) if earlier else 0.0
            self._trust = float(expit(_HEAD_START + _LEAD_GAIN * self._lead))
        # The models take turns, each as often as it is trusted.
        self._proposer = self._creased if len(x) * _GOLDEN % 1 < self._trust else None

    def predict(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation of the models' mixture."""
        mean, deviation = self.smooth.predict(x)
        if self._creased is None:
            return mean, deviation
        log_size, log_deviation = self._creased.predict(x)
        other = self._standardise(log_size)
        other_deviation = self._standardise(log_size - log_deviation) - other
        trust = self._trust
        within = (1 - trust) * deviation**2 + trust * other_deviation**2
        between = trust * (1 - trust) * (mean - other) ** 2
        return mean + trust * (other - mean), np.sqrt(within + between)

    def promise(self, x: np.ndarray, beta: float) -> np.ndarray:
        """μ + β·σ, by the model whose turn it is."""
        if self._proposer is None:
            mean, deviation = self.smooth.predict(x)
            return mean + beta * deviation
        log_size, deviation = self._proposer.predict(x)
        return self._standardise(log_size - beta * _CREASED_SPREAD * deviation)

    def stretch(self, steps: np.ndarray, beta: float) -> np.ndarray:
        """How long steps from the best point are, where 1 is as far as β allows."""
        if self._proposer is None:
            metric = self.smooth.model.kernel.metric.numpy()
            lengths = np.linalg.norm(steps @ metric, axis=1) / _SMOOTH_REACH
        else:
            lengths = np.sqrt(np.mean(steps**2, axis=1)) / _CREASED_REACH
        return lengths / max(beta, 1) ** 2

    def _standardise(self, log_size: np.ndarray) -> np.ndarray:
        return self.smooth.standardise(-np.exp(log_size))

    def _is_start_of(self, x: np.ndarray, values: np.ndarray) -> bool:
        count = len(self.x)
        return np.array_equal(self.x, x[:count]) and np.array_equal(self._values, values[:count])

    def _lead_after(self, x: np.ndarray, values: np.ndarray) -> float:
        """How much better the creased model has lately foretold points that neither had seen."""
        if self._creased is None:
            return 0.0
        x, sizes, lead = x[len(self.x) :], -values[len(self.x) :], self._lead
        smooth = np.maximum(-self.smooth.restore(self.smooth.predict(x)[0]), 1e-3 * sizes)
        misses = np.abs([np.log(smooth), self._creased.predict(x)[0]] - np.log(sizes))
        for gain in (misses[0] - misses[1]) / (misses.sum(0) + _CLOSE_ENOUGH):
            lead = _MEMORY * lead + float(gain)
        return lead
