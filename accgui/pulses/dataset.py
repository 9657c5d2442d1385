"""The simulated pulses that fill the map, and stranger shapes that widen the training."""

from typing import NamedTuple

import numpy as np

from accgui.pulses import laser
from accgui.pulses.preprocessing import preprocess
from accgui.pulses.shapes import Pulse
from accgui.workers import Progress, part_of, silent

HELD_OUT_SHARE = 0.2
_BATCH = 100


class Simulated(NamedTuple):
    settings: np.ndarray
    profiles: np.ndarray
    steps_ps: np.ndarray


def _log_uniform(random: np.random.Generator, low: float, high: float, count: int) -> np.ndarray:
    return np.exp(random.uniform(np.log(low), np.log(high), count))


def draw_settings(count: int, random: np.random.Generator, reach: float = 1.0) -> np.ndarray:
    """Each laser twice, before and after its fibre. `reach` multiplies the phases."""
    lasers = (count + 1) // 2
    width_ps = _log_uniform(random, 2, 20, lasers)
    is_compressed = random.random(lasers) < 0.15

    def phase(order: int, largest: float) -> np.ndarray:
        # In powers of the width, as a fixed dispersion does nothing to a long pulse.
        size = random.uniform(-1, 1, lasers) * random.random(lasers) * (random.random(lasers) < 0.8)
        return np.where(is_compressed, 0, reach * largest * size * width_ps**order)

    is_anomalous = random.random(lasers) < 0.25
    dispersion_length_m = width_ps**2 / laser.BETA2_PS2_PER_M
    fibre_m = _log_uniform(random, 0.004, 0.08, lasers) * dispersion_length_m
    kerr_phase = reach * random.random(lasers) * np.where(is_anomalous, 1.5, 6)
    copies = np.where(random.random(lasers) < 0.2, random.integers(2, 5, lasers), 1)
    after = laser.laser_settings(
        family=random.integers(len(laser.FAMILIES), size=lasers),
        width_ps=width_ps,
        order=_log_uniform(random, 1.2, 10, lasers),
        blur=np.maximum(_log_uniform(random, 0.01, 0.12, lasers), 0.08 * (copies > 1)),
        gdd_ps2=phase(2, 0.25),
        tod_ps3=phase(3, 0.02),
        fod_ps4=phase(4, 0.004),
        copies=copies,
        delay_ps=(copies > 1) * random.uniform(0.6, 2, lasers) * width_ps,
        copy_ratio=_log_uniform(random, 0.6, 1 / 0.6, lasers),
        energy_pj=(0.02 + kerr_phase) / (laser.GAMMA_PER_W_M * fibre_m) * width_ps,
        fibre_m=fibre_m,
        beta2_ps2_per_m=np.where(is_anomalous, -1, 1) * laser.BETA2_PS2_PER_M,
    )
    settings = np.repeat(after, 2)
    settings["fibre_m"][::2] = 0
    return settings[:count]


def simulate_profiles(settings: np.ndarray, progress: Progress = silent) -> Simulated:
    pulses: list[Pulse] = []
    for begin in range(0, len(settings), _BATCH):
        progress(begin / len(settings), "Simulating pulses")
        time_ps, power = laser.simulate(settings[begin : begin + _BATCH])
        pulses += map(preprocess, power, time_ps)
    profiles = np.array([pulse.profile for pulse in pulses])
    return Simulated(settings, profiles, np.array([pulse.step_ps for pulse in pulses], np.float32))


def training_count(count: int) -> int:
    """The rest is held out. Even, so that no laser has a pulse on each side of the split."""
    return 2 * round(count * (1 - HELD_OUT_SHARE) / 2)


def widening_profiles(
    count: int, random: np.random.Generator, progress: Progress = silent
) -> np.ndarray:
    """Shapes that are trained on but not mapped: harder-driven lasers, and freehand sums."""
    freehand = count // 4
    settings = draw_settings(count - freehand, random, reach=1.3)
    settings["family"][: len(settings) // 3] = laser.FLAT_TOP  # sharp edges ripple the most
    lasers = simulate_profiles(settings, part_of(progress, 0, 0.8)).profiles
    return np.concatenate([lasers, _freehand(freehand, random, part_of(progress, 0.8, 1))])


def _freehand(count: int, random: np.random.Generator, progress: Progress) -> np.ndarray:
    """Sums of lopsided bumps, from cusps to sharp steps, some rippled or noisy. No physics."""
    time = np.linspace(-4, 4, 1024)
    profiles = []
    for index in range(count):
        progress(index / count, "Drawing other shapes")
        trace = sum(_bump(time, random) for _ in range(random.choice([1, 1, 2, 2, 3, 4, 6])))
        if random.random() < 0.3:
            ripple = np.sin(random.uniform(2, 20) * time + random.uniform(0, 2 * np.pi))
            trace = trace * (1 + 0.4 * random.random() ** 2 * ripple)
        if random.random() < 0.15:
            trace = trace + random.normal(0, 0.01 * random.random() * np.max(trace), time.size)
        profiles.append(preprocess(np.asarray(trace)).profile)
    return np.array(profiles)


def _bump(time: np.ndarray, random: np.random.Generator) -> np.ndarray:
    offset = time - random.uniform(-0.8, 0.8)
    widths = _log_uniform(random, 0.2, 0.8, 1) * np.exp(random.normal(0, 0.25, 2))
    powers = _log_uniform(random, 1.2, 60 if random.random() < 0.2 else 4, 2)
    side = (offset > 0).astype(int)
    reach = np.hypot(offset / widths[side], 0.3 * random.random() / powers.max())
    return random.uniform(0.15, 1) * np.exp(-np.minimum(reach ** powers[side], 60))
