"""A detector that counts the β decays of the ions implanted in it."""

import numpy as np

from accgui.machine.spec import CounterSpec
from accgui.tuning.decay import DecayChain


class Counter:
    """It samples the beam without stopping it, so all of a line's detectors count at once."""

    def __init__(self, spec: CounterSpec, rng: np.random.Generator) -> None:
        self._spec, self._rng = spec, rng
        self._chain = DecayChain(spec.half_lives)
        self._activities = (0.0, 0.0)
        self._time_s: float | None = None

    def implant(self, rate: float, until_s: float) -> None:
        """The implantation rate, in 1/s, since the last call. At first the chain is saturated."""
        if self._time_s is None:
            self._activities = (rate, rate)
        else:
            self._activities = self._chain.advance(*self._activities, rate, until_s - self._time_s)
        self._time_s = until_s

    def count_rate(self) -> float:
        expected = (sum(self._activities) + self._spec.dark_rate) * self._spec.counting_time
        return self._rng.poisson(max(expected, 0)) / self._spec.counting_time
