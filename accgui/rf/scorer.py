"""From pulses to scores: scaling, the autoencoder, the scans, and their common scale."""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import NamedTuple, Self

import numpy as np

from accgui.rf.autoencoder import Array, Autoencoder
from accgui.rf.scan import CoarseScan, FineScan

TESTS = ("shape", "tone", "spike", "burst", "range", "misfit", "novelty")
"""`range` is the codes' distance from the centre, `misfit` the plain reconstruction error, and
`novelty` the distance to the nearest normal codes. The score is the highest of all."""


class Scaling(NamedTuple):
    mean: Array
    """The mean normal pulse, flattened."""
    gain: Array
    """One over each sample's noise."""
    turn: Array
    """Empty, or for each sample a full turn where its signal is a phase that wraps, else 0."""

    def deviations(self, pulses: Array, xp: ModuleType = np) -> Array:
        differences = pulses.reshape(-1, self.mean.shape[0]) - self.mean
        if len(self.turn):
            differences -= self.turn * xp.round(differences / (self.turn + (self.turn == 0)))
        differences *= self.gain
        return differences


class Levels(NamedTuple):
    """Puts the tests on one scale: about one normal pulse in 10ⁿ reaches level n in each."""

    gain: Array
    offset: Array
    doubt: Array
    """At least 1. A test with a heavy tail counts for less, until it reaches its trusted level."""
    trusted: Array
    slope: Array
    """At most 1, beyond that level: heavy-tailed noise goes further than its bulk suggests."""

    def apply(self, tests: Array, xp: ModuleType = np) -> Array:
        beyond = tests * self.gain + self.offset
        return xp.minimum(beyond * self.slope, beyond * self.doubt) + self.trusted


class Neighbours(NamedTuple):
    """Normal shapes need not form one round cloud, so some training pulses' codes are kept."""

    weights: Array
    """Half way to whitening, so that neither the first codes nor the last decide alone."""
    minus_twice_codes: Array
    squared_lengths: Array

    def squared_distance(self, codes: Array, xp: ModuleType = np) -> Array:
        codes = codes * self.weights
        partial = self.minus_twice_codes @ codes.T
        partial += self.squared_lengths
        lowest = np.minimum.reduce if xp is np else xp.amin
        return abs(lowest(partial, 0) + xp.linalg.vecdot(codes, codes))


class Scorer(NamedTuple):
    scaling: Scaling
    autoencoder: Autoencoder
    coarse: CoarseScan
    fine: FineScan
    neighbours: Neighbours
    levels: Levels

    def tests(self, deviations: Array, xp: ModuleType = np) -> tuple[Array, Array]:
        """The tests, of shape (tests, pulses), and the codes in units of their spread."""
        straight, codes, residual = self.autoencoder.run(deviations, xp)
        novelty = self.neighbours.squared_distance(codes, xp)
        codes = codes * self.autoencoder.code_weights
        shapes, tones = self.coarse.powers(straight)
        spikes, bursts = self.fine.powers(residual, xp)
        highest = np.maximum.reduce if xp is np else xp.amax  # numpy's own wrapper is slow
        burst = highest(bursts, 0)
        squares = [
            highest(shapes, (0, 1)),
            highest(tones, (0, 1)),
            highest(spikes, (0, 1, 2)),
            burst * burst,
            xp.linalg.vecdot(codes, codes),
            xp.linalg.vecdot(residual, residual),
            novelty,
        ]
        return xp.sqrt(xp.concatenate(squares)).reshape(len(TESTS), -1), codes

    def weights(self) -> dict[str, Array]:
        return {
            f"{part}.{name}": array
            for part, arrays in self._asdict().items()
            for name, array in arrays._asdict().items()
        }

    @classmethod
    def from_weights(
        cls, weights: Mapping[str, Array], convert: Callable[[Array], Array] = np.asarray
    ) -> Self:
        return cls(
            *(
                kind(*(convert(weights[f"{part}.{name}"]) for name in kind._fields))
                for part, kind in cls.__annotations__.items()
            )
        )
