"""A Cheetah beam whose particles arrive at the drawn emission times. Needs torch."""

import math
from pathlib import Path

import cheetah
import numpy as np
import torch
from scipy.constants import c, physical_constants

from accgui.errors import InputError
from accgui.pulses.exports import write_arrays
from accgui.workers import Progress, silent

_ELECTRON_EV = 1e6 * physical_constants["electron mass energy equivalent in MeV"][0]


def particle_beam(times_ps: np.ndarray, seed: int = 0, **parameters: float) -> cheetah.ParticleBeam:
    """τ = c·t, so later particles trail. `parameters` go to `ParticleBeam.from_parameters`."""
    tensors = {name: torch.tensor(value, dtype=torch.float64) for name, value in parameters.items()}
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        beam = cheetah.ParticleBeam.from_parameters(len(times_ps), dtype=torch.float64, **tensors)
    beam.tau = torch.tensor(c * 1e-12 * times_ps)
    return beam


def write_beam(
    path: Path,
    times_ps: np.ndarray,
    energy_mev: float,
    charge_pc: float,
    progress: Progress = silent,
) -> None:
    """The arrays that `cheetah.ParticleBeam` takes, under its own argument names."""
    if not _ELECTRON_EV < 1e6 * energy_mev < math.inf:
        raise InputError(f"the total energy must be above 0.511 MeV, not {energy_mev:g} MeV")
    if not 0 <= charge_pc < math.inf:
        raise InputError(f"the charge must be zero or positive, not {charge_pc:g} pC")
    if len(times_ps) < 10:
        raise InputError(f"a beam needs at least 10 particles, not {len(times_ps)}")
    progress(0.5, "Making the beam")
    beam = particle_beam(times_ps, energy=1e6 * energy_mev, total_charge=1e-12 * charge_pc)
    names = ("particles", "energy", "particle_charges")
    write_arrays(path, **{name: getattr(beam, name).numpy() for name in names})
