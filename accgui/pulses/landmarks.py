"""What is drawn over the map's points: the families' trajectories, and the clusters."""

from typing import NamedTuple

import numpy as np

from accgui.pulses import laser
from accgui.pulses.dataset import simulate_profiles
from accgui.pulses.model import PulseModel
from accgui.pulses.transport import w2_ps

_TRAJECTORY_POINTS = 24


class Landmarks(NamedTuple):
    fibre_paths: list[np.ndarray]
    """For each family, the places of a 5 ps, 100 pJ pulse along 0 to 60 m of fibre."""
    order_path: np.ndarray
    """The places of super-Gaussians from order 1, the Gaussian, towards the flat-top."""
    cluster_places: np.ndarray
    cluster_profiles: np.ndarray
    cluster_w2_ps: np.ndarray
    """Between the decoded cluster means."""


def find_landmarks(model: PulseModel) -> Landmarks:
    def places(**settings: object) -> np.ndarray:
        profiles = simulate_profiles(laser.laser_settings(**settings)).profiles
        return model.atlas.components(model.autoencoder.encode(profiles))[:, :2]

    lengths_m = 60 * np.linspace(0, 1, _TRAJECTORY_POINTS) ** 2
    families = range(len(laser.FAMILIES))
    shapes = model.autoencoder.decode(model.clusters.means)
    return Landmarks(
        [places(family=family, fibre_m=lengths_m) for family in families],
        places(family=laser.SUPER_GAUSSIAN, order=np.geomspace(1, 40, _TRAJECTORY_POINTS)),
        model.atlas.components(model.clusters.means)[:, :2],
        shapes,
        np.array([[w2_ps(first, second) for second in shapes] for first in shapes]),
    )
