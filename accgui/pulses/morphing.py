"""Paths between two pulses in the latent space: the straight line, and the W2 geodesic."""

from typing import NamedTuple

import numpy as np

from accgui.pulses.autoencoder import Autoencoder
from accgui.pulses.layout import LATENT
from accgui.pulses.shapes import Pulse
from accgui.pulses.transport import exact_geodesic, path_ratio, quantiles

PATH_POINTS = 20
_GOOD_ENOUGH = 1.001
_MOST_ROUNDS = 10
_SMOOTHING_ROUNDS = 7
_PROBE = 2e-4
_AREA_WEIGHT = 10
_DAMPINGS = np.array([1e-2, 1e-1, 1, 10, 100, 1e3])
# Levels crowd towards 0 and 1, where faint tails move a long way.
_ANGLES = (np.arange(256) + 0.5) * np.pi / 256
_LEVELS = (1 - np.cos(_ANGLES)) / 2
_ROOT_WEIGHTS = np.sqrt(np.sin(_ANGLES) / np.sin(_ANGLES).sum())


class MorphPath(NamedTuple):
    latents: np.ndarray
    profiles: np.ndarray
    rho: float


class Morph(NamedTuple):
    straight: MorphPath
    geodesic: MorphPath
    steps_ps: list[float | None]
    """The duration changes evenly along both paths. None if neither end has one."""


def morph_between(
    autoencoder: Autoencoder,
    first: Pulse,
    last: Pulse,
    latents: tuple[np.ndarray, np.ndarray],
    points: int = PATH_POINTS,
) -> Morph:
    timed = [pulse.step_ps for pulse in (first, last) if pulse.is_timed]
    return Morph(
        straight_path(autoencoder, *latents, points),
        geodesic_path(autoencoder, *latents, points),
        np.linspace(timed[0], timed[-1], points).tolist() if timed else [None] * points,
    )


def straight_path(
    autoencoder: Autoencoder, start: np.ndarray, end: np.ndarray, points: int = PATH_POINTS
) -> MorphPath:
    return _decoded(autoencoder, np.linspace(start, end, points))


def geodesic_path(
    autoencoder: Autoencoder, start: np.ndarray, end: np.ndarray, points: int = PATH_POINTS
) -> MorphPath:
    """The exact geodesic, encoded, then pulled back towards it wherever the decoder strays."""
    shares = np.linspace(0, 1, points)[1:-1]
    first, last = autoencoder.decode(np.array([start, end]))
    exact = exact_geodesic(first, last, shares)
    inner = autoencoder.encode(exact)
    wanted = np.linspace(_positions(first), _positions(last), points)[1:-1]
    wanted[:, -1] = _positions(exact)[:, -1]
    paths = [straight_path(autoencoder, start, end, points)]
    for remaining in reversed(range(_MOST_ROUNDS + 1)):
        paths.append(_decoded(autoencoder, np.vstack([start, inner, end])))
        if paths[-1].rho < _GOOD_ENOUGH or not remaining:
            break
        if remaining <= _SMOOTHING_ROUNDS:  # what cannot be reached is spread along the path
            best = min(paths, key=lambda path: path.rho)
            inner = best.latents[1:-1] if remaining == _SMOOTHING_ROUNDS else inner
            reached = _positions(autoencoder.decode(np.vstack([start, inner, end])))
            wanted = (reached[:-2] + reached[1:-1] + reached[2:]) / 3
        inner = _improved(autoencoder, inner, wanted)
    return min(paths, key=lambda path: path.rho)


def _decoded(autoencoder: Autoencoder, latents: np.ndarray) -> MorphPath:
    profiles = autoencoder.decode(latents)
    return MorphPath(latents, profiles, path_ratio(profiles))


def _positions(profiles: np.ndarray) -> np.ndarray:
    """Vectors whose distances are W2 distances, and last the area, to which W2 is blind."""
    lit = profiles + 1e-12
    area = _AREA_WEIGHT * np.log(lit.sum(axis=-1, keepdims=True))
    return np.concatenate([_ROOT_WEIGHTS * quantiles(lit, _LEVELS), area], axis=-1)


def _improved(autoencoder: Autoencoder, latents: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """One Levenberg–Marquardt step for every point, each with the damping that suits it."""
    probes = latents[:, None] + _PROBE * np.eye(LATENT + 1, LATENT, k=-1)
    reached = _positions(autoencoder.decode(probes))
    slopes = (reached[:, 1:] - reached[:, :1]) / _PROBE
    curvature = slopes @ slopes.swapaxes(1, 2)
    pull = slopes @ (wanted - reached[:, 0])[..., None]
    damped = curvature + _DAMPINGS[:, None, None, None] * np.eye(LATENT)
    trials = np.concatenate([latents[None], latents + np.linalg.solve(damped, pull)[..., 0]])
    misses = np.square(_positions(autoencoder.decode(trials)) - wanted).sum(axis=-1)
    return trials[misses.argmin(axis=0), np.arange(len(latents))]
