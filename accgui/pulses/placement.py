"""Where a pulse lies on the map, and what lies near it."""

from dataclasses import dataclass, replace

import numpy as np

from accgui.pulses.laser import describe_settings, stretched
from accgui.pulses.model import PulseModel
from accgui.pulses.shapes import NOMINAL_STEP_PS, Pulse, snr_db

NEIGHBOURS = 3


@dataclass(frozen=True, eq=False)
class Placement:
    pulse: Pulse
    latent: np.ndarray
    place: np.ndarray
    """The first two principal components."""
    neighbours: np.ndarray
    """Indices into the atlas, nearest first."""
    is_populated: bool
    reconstruction: np.ndarray | None = None
    """Only a measured pulse has one: any other is itself the decoder's output."""

    @property
    def snr_db(self) -> float | None:
        rebuilt = self.reconstruction
        return None if rebuilt is None else float(snr_db(self.pulse.profile, rebuilt))


def nearest_lasers(model: PulseModel, placement: Placement) -> list[str]:
    """The neighbours' settings, scaled to the pulse's own duration where it has one."""
    near, pulse = placement.neighbours, placement.pulse
    settings = model.atlas.settings[near]
    if pulse.is_timed:
        settings = stretched(settings, pulse.step_ps / model.atlas.steps_ps[near])
    return [describe_settings(record) for record in settings]


def place_measured(model: PulseModel, pulse: Pulse) -> Placement:
    decoded = place_latent(model, model.autoencoder.encode(pulse.profile))
    return replace(decoded, pulse=pulse, reconstruction=decoded.pulse.profile)


def place_latent(
    model: PulseModel, latent: np.ndarray, step_ps: float | None = None, name: str = "Decoded pulse"
) -> Placement:
    """A latent point has a shape but no duration, unless `step_ps` gives it one."""
    atlas, profile = model.atlas, model.autoencoder.decode(latent)
    pulse = Pulse(profile, step_ps or NOMINAL_STEP_PS, name, is_timed=step_ps is not None)
    near = atlas.nearest(latent, NEIGHBOURS)
    return Placement(pulse, latent, atlas.components(latent)[:2], near, atlas.is_populated(latent))


def place_simulated(model: PulseModel, index: int) -> Placement:
    step_ps = float(model.atlas.steps_ps[index])
    return place_latent(model, model.atlas.latents[index], step_ps, f"Simulated pulse {index}")
