"""The simulated pulses in the latent space: the map's points, axes and populated region."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured

from accgui.pulses.dataset import Simulated
from accgui.pulses.laser import SETTINGS
from accgui.pulses.shapes import full_width

_BLEND_COUNT = 40
_POPULATED_PERCENTILE = 99
_GAP_PROBES = 1000
_WIDEST_GAP_ON_MAP = 0.1
"""In standard deviations."""


@dataclass(frozen=True, eq=False)
class Atlas:
    latents: np.ndarray
    knobs: np.ndarray
    """The laser settings as plain columns, as a model file stores them."""
    steps_ps: np.ndarray
    fwhm_ps: np.ndarray
    fill: np.ndarray
    """The mean of each preprocessed profile: its energy at a fixed peak and support."""
    clusters: np.ndarray
    centre: np.ndarray
    axes: np.ndarray
    """The principal components of the latents, a row each, scaled to one standard deviation."""

    @classmethod
    def of(cls, simulated: Simulated, latents: np.ndarray, clusters: np.ndarray) -> Self:
        variances, vectors = np.linalg.eigh(np.cov(latents.T))
        axes = (vectors * np.sqrt(np.maximum(variances, 1e-12))).T[::-1]
        centre, fill = latents.mean(axis=0), simulated.profiles.mean(axis=1)
        axes *= np.copysign(1, axes @ (latents - centre).T @ fill)[
            :, None
        ]  # fuller is up and right
        widths = np.array([full_width(profile) for profile in simulated.profiles], np.float32)
        knobs = structured_to_unstructured(simulated.settings)
        steps_ps = simulated.steps_ps
        return cls(latents, knobs, steps_ps, widths * steps_ps, fill, clusters, centre, axes)

    @cached_property
    def settings(self) -> np.ndarray:
        return unstructured_to_structured(self.knobs, SETTINGS)

    @cached_property
    def places(self) -> np.ndarray:
        """Each pulse's first two components."""
        return np.asfortranarray(self.components(self.latents)[:, :2])

    @cached_property
    def widest_gap(self) -> float:
        """99 % of the pulses have another laser's pulse within this latent distance."""
        probes = range(0, len(self.latents), max(1, len(self.latents) // _GAP_PROBES))
        # The third nearest, since the pulse itself and its twin across the fibre come first.
        gaps = [np.partition(self._squared_distances(self.latents[i]), 2)[2] for i in probes]
        return float(np.sqrt(np.percentile(gaps, _POPULATED_PERCENTILE)))

    def components(self, latents: np.ndarray) -> np.ndarray:
        """Principal components, in standard deviations of the simulated pulses."""
        return (latents - self.centre) @ self.axes.T / np.square(self.axes).sum(axis=1)

    def latent_with(self, leading: Sequence[float]) -> np.ndarray:
        """These first components, two or more, and for the rest what is usual at that place."""
        squares = self._squares_on_map(leading[:2])
        near = np.argpartition(squares, _BLEND_COUNT)[: _BLEND_COUNT + 1]
        weights = 1 - squares[near] / (squares[near].max() + 1e-12) + 1e-9  # fading, so no jumps
        usual = np.average(self.latents[near], axis=0, weights=weights)
        count = len(leading)
        return usual + (leading - self.components(usual)[:count]) @ self.axes[:count]

    def moved(self, latent: np.ndarray, component: int, value: float) -> np.ndarray:
        return latent + (value - self.components(latent)[component]) * self.axes[component]

    def nearest(self, latent: np.ndarray, count: int = 1) -> np.ndarray:
        """The indices of the most similar simulated pulses, nearest first."""
        squares = self._squared_distances(latent)
        near = np.argpartition(squares, count)[:count]
        return near[np.argsort(squares[near])]

    def is_populated(self, latent: np.ndarray, nearest: int | None = None) -> bool:
        """Whether a simulated pulse is close by, both on the map and in all 32 dimensions."""
        nearest = self.nearest(latent)[0] if nearest is None else nearest
        if np.linalg.norm(self.latents[nearest] - latent) > self.widest_gap:
            return False
        return bool(
            self._squares_on_map(self.components(latent)[:2]).min() <= _WIDEST_GAP_ON_MAP**2
        )

    def _squares_on_map(self, place: Sequence[float] | np.ndarray) -> np.ndarray:
        x, y = self.places.T
        return np.square(x - place[0]) + np.square(y - place[1])

    @cached_property
    def _norms(self) -> np.ndarray:
        return np.square(self.latents).sum(axis=1)

    def _squared_distances(self, latent: np.ndarray) -> np.ndarray:
        point = latent.astype(np.float32)
        return self._norms - 2 * (self.latents @ point) + point @ point
