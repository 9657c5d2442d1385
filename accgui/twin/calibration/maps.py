"""Cheetah's transfer maps, applied to many beams at once in numpy.

A fit tracks some ten thousand beams a step. Tabulating each magnet's map over its strength makes
that several times quicker than asking Cheetah every time, and agrees with it to rounding.
"""

from dataclasses import dataclass
from typing import Any

import cheetah
import numpy as np
import torch
from numpy.polynomial import chebyshev

from accgui.twin.apertures import clip_gaussian
from accgui.twin.lattice import as_tensor

MEAN = 6
_NODES = 40
_NEGLIGIBLE = 1e-13
_HEADROOM = 1.5


@dataclass
class Beams:
    """`rays` is (7, 7, …): six columns that factor the covariance, and then the mean."""

    rays: np.ndarray
    energy: torch.Tensor
    design: cheetah.ParameterBeam
    transmission: Any = 1.0

    def mean(self, axis: int) -> np.ndarray:
        return self.rays[axis, MEAN].copy()

    def size(self, axis: int) -> np.ndarray:
        return np.sqrt(np.square(self.rays[axis, :MEAN]).sum(0))

    def apply(self, matrix: np.ndarray) -> None:
        self.rays = (matrix @ self.rays.reshape(7, -1)).reshape(self.rays.shape)

    def shift(self, x_m: Any, y_m: Any) -> None:
        self.rays[0, MEAN] += x_m
        self.rays[2, MEAN] += y_m

    def for_cheetah(self) -> cheetah.ParameterBeam:
        rays = torch.from_numpy(np.moveaxis(self.rays, (0, 1), (-2, -1)))
        spread, design = rays[..., :MEAN], self.design
        return cheetah.ParameterBeam(
            rays[..., MEAN],
            spread @ spread.mT,
            self.energy,
            total_charge=design.total_charge,
            species=design.species,
        )

    def clip(self, aperture: cheetah.Aperture) -> None:
        clipped, passed = clip_gaussian(self.for_cheetah(), aperture)
        self.rays, self.transmission = rays_of(clipped), self.transmission * passed.numpy()

    def traverse(self, element: cheetah.Element) -> None:
        """The general way, for an element whose map depends on more than one thing."""
        matrix = element.first_order_transfer_map(self.energy, self.design.species)
        self.rays = np.einsum("...ij,jk...->ik...", matrix.numpy(), self.rays, order="C")
        self.energy = energy_after(element, self.energy, self.design)


def rays_of(beam: cheetah.ParameterBeam) -> np.ndarray:
    covariance = beam.cov[..., :MEAN, :MEAN]
    jitter = torch.diag_embed(1e-12 * covariance.diagonal(dim1=-2, dim2=-1) + 1e-40)
    rays = torch.zeros_like(beam.cov)
    rays[..., :MEAN, :MEAN] = torch.linalg.cholesky_ex(covariance + jitter).L
    rays[..., MEAN] = beam.mu
    return np.ascontiguousarray(np.moveaxis(rays.numpy(), (-2, -1), (0, 1)))


def energy_after(
    element: cheetah.Element, energy: torch.Tensor, design: cheetah.ParameterBeam
) -> torch.Tensor:
    if not isinstance(element, cheetah.Cavity):
        return energy
    charge = design.species.num_elementary_charges
    gained: torch.Tensor = energy - charge * element.voltage * element.phase.deg2rad().cos()
    return gained


def linear_map(
    element: cheetah.Element, energy: torch.Tensor, species: cheetah.Species
) -> np.ndarray:
    """What has no linear map, such as a space-charge kick, counts as a drift."""
    try:
        return np.asarray(element.first_order_transfer_map(energy, species).numpy())
    except NotImplementedError:
        return linear_map(cheetah.Drift(element.length), energy, species)


class MapTable:
    """An element's map as a Chebyshev series in one attribute, over the values met so far."""

    def __init__(
        self, element: cheetah.Element, attribute: str, energy: torch.Tensor, species: Any
    ) -> None:
        self._element, self._attribute = element, attribute
        self._energy, self._species = energy, species
        self._centre = float(getattr(element, attribute))
        self._reach = 0.0

    def apply(self, beams: Beams, strength: Any) -> None:
        offset = np.atleast_2d(strength - self._centre)
        needed = float(np.abs(offset).max()) or 1e-9
        # A table made for wild trial values would be too coarse for ordinary ones.
        if needed > self._reach or (self._is_coarse and needed < self._reach / 3):
            self._tabulate(_HEADROOM * needed)
        basis = chebyshev.chebvander(offset / self._reach, self._series.shape[1] - 1)
        entries = np.tensordot(self._series, np.moveaxis(basis, -1, 0), 1)
        rays = beams.rays
        changes = [entry * rays[j] for entry, j in zip(entries, self._columns, strict=True)]
        for row, change in zip(self._rows, changes, strict=True):
            rays[row] += change

    def _tabulate(self, reach: float) -> None:
        nodes = chebyshev.chebpts1(_NODES)
        element = self._element.clone()
        setattr(element, self._attribute, as_tensor(self._centre + reach * nodes))
        maps = linear_map(element, self._energy, self._species) - np.eye(7)
        maps = np.nan_to_num(np.broadcast_to(maps, (_NODES, 7, 7)))
        self._rows, self._columns = np.nonzero(np.abs(maps).max(0) > 1e-15)
        values = maps[:, self._rows, self._columns]
        series = chebyshev.chebvander(nodes, _NODES - 1).T @ values * (2 / _NODES)
        series[0] /= 2
        matters = (np.abs(series) > _NEGLIGIBLE * np.abs(values).max(0) + 1e-15).any(1)
        terms = 1 + np.flatnonzero(matters).max(initial=0)
        self._series, self._reach = series[:terms].T.copy(), reach
        self._is_coarse = terms > _NODES // 2
