"""The data and the figures that every model is judged by."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.metrics import pairwise_distances_argmin_min

from accgui.pulses import dataset
from accgui.pulses.preprocessing import preprocess
from accgui.pulses.profile_files import read_profiles
from accgui.pulses.shapes import snr_db
from benchmarks.pulses.other_laser import TIME_PS, other_pulses

SEED = 1
"""That of the shipped model, so that its held-out pulses are the ones judged here."""
PULSES = 20_000
DRAWS = 1000
Mapping = Callable[[np.ndarray], np.ndarray]


class Sets(NamedTuple):
    training: np.ndarray
    judged: dict[str, np.ndarray]


def make_sets(measured: Path | None) -> Sets:
    settings = dataset.draw_settings(PULSES, np.random.default_rng(SEED))
    profiles = dataset.simulate_profiles(settings).profiles
    training, held_out = np.split(profiles, [dataset.training_count(PULSES)])
    other = [preprocess(trace, TIME_PS).profile for trace in other_pulses(1000, SEED)]
    judged = {"held out": held_out, "other simulator": np.array(other)}
    if measured:
        judged["measured"] = np.array([pulse.profile for pulse in read_profiles(measured).pulses])
    return Sets(training, judged)


def score(sets: Sets, encode: Mapping, decode: Mapping, draws: np.ndarray) -> dict[str, float]:
    figures = {}
    for name, profiles in sets.judged.items():
        latents = encode(profiles)
        rebuilt = decode(latents)
        figures[f"{name}: mean SNR (dB)"] = snr_db(profiles, rebuilt).mean()
        figures[f"{name}: pooled SNR (dB)"] = snr_db(profiles, rebuilt, pooled=True)
        figures[f"{name}: distance correlation"] = distance_correlation(profiles, latents)
    figures["plausible prior draws (%)"] = 100 * plausible_share(sets, decode(draws))
    return {name: round(float(value), 3) for name, value in figures.items()}


def distance_correlation(profiles: np.ndarray, latents: np.ndarray) -> float:
    """Pearson's, between pairwise distances, as a mean over 50 batches of 128."""
    random = np.random.default_rng(SEED)
    batches = (random.permutation(len(profiles))[:128] for _ in range(50))
    return np.mean([np.corrcoef(pdist(profiles[b]), pdist(latents[b]))[0, 1] for b in batches])


def plausible_share(sets: Sets, decoded: np.ndarray) -> float:
    """Of pulses that lie as near a training pulse as 99 % of the held-out ones do."""

    def gaps(profiles: np.ndarray) -> np.ndarray:
        return pairwise_distances_argmin_min(profiles.astype(np.float32), sets.training)[1]

    return np.mean(gaps(decoded) <= np.percentile(gaps(sets.judged["held out"]), 99))
