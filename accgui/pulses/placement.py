"""Where a pulse lies on the map, and what lies near it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from accgui.pulses.laser import describe_settings, stretched
from accgui.pulses.model import PulseModel
from accgui.pulses.shapes import NOMINAL_STEP_PS, Pulse, snr_db
from accgui.workers import Progress, silent

NEIGHBOURS = 3
_BATCH = 100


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
    return place_all(model, [pulse])[0]


def place_all(
    model: PulseModel, pulses: Sequence[Pulse], progress: Progress = silent
) -> list[Placement]:
    """As `place_measured`, in batches, which the network takes several times faster."""
    placements = []
    for first in range(0, len(pulses), _BATCH):
        progress(first / len(pulses), "Placing on the map")
        batch = pulses[first : first + _BATCH]
        latents = model.autoencoder.encode(np.array([pulse.profile for pulse in batch]))
        for parts in zip(batch, latents, model.autoencoder.decode(latents), strict=True):
            placements.append(_placed(model, *parts))
    return placements


def place_latent(
    model: PulseModel, latent: np.ndarray, step_ps: float | None = None, name: str = "Decoded pulse"
) -> Placement:
    """A latent point has a shape but no duration, unless `step_ps` gives it one."""
    profile = model.autoencoder.decode(latent)
    pulse = Pulse(profile, step_ps or NOMINAL_STEP_PS, name, is_timed=step_ps is not None)
    return _placed(model, pulse, latent)


def place_simulated(model: PulseModel, index: int) -> Placement:
    step_ps = float(model.atlas.steps_ps[index])
    return place_latent(model, model.atlas.latents[index], step_ps, f"Simulated pulse {index}")


def _placed(
    model: PulseModel, pulse: Pulse, latent: np.ndarray, reconstruction: np.ndarray | None = None
) -> Placement:
    atlas = model.atlas
    place, near = atlas.components(latent)[:2], atlas.nearest(latent, NEIGHBOURS)
    return Placement(
        pulse, latent, place, near, atlas.is_populated(latent, near[0]), reconstruction
    )
