"""Builds a model from simulation, or fine-tunes one on a user's pulses. Needs torch."""

import time

import numpy as np
import torch

from accgui.errors import InputError
from accgui.numerics import single_precision
from accgui.pulses import dataset
from accgui.pulses.autoencoder import Autoencoder
from accgui.pulses.fitting import MMD_WEIGHT, fit
from accgui.pulses.mixture import fit_mixture
from accgui.pulses.model import KIND, LAYOUT, PulseModel
from accgui.pulses.network import Network
from accgui.pulses.shapes import snr_db
from accgui.records.models import Card, hash_data
from accgui.workers import Progress, part_of, silent

FEWEST_TO_FINE_TUNE = 5
_REPLAYED = 4000


@single_precision()
def train(count: int, steps: int, seed: int, progress: Progress = silent) -> PulseModel:
    """`count` pulses fill the map, and a fifth of them are held out to judge the model."""
    began = time.process_time()
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    settings = dataset.draw_settings(count, random)
    simulated = dataset.simulate_profiles(settings, part_of(progress, 0, 0.05))
    typical, held_out = np.split(simulated.profiles, [dataset.training_count(count)])
    others = dataset.widening_profiles(3 * count, random, part_of(progress, 0.05, 0.2))
    network = Network()
    network.start_at_pca(torch.from_numpy(np.concatenate([typical, others])))
    prior, _ = fit_mixture(Autoencoder(network.weights()).encode(typical), seed)
    training = part_of(progress, 0.2, 1)
    fit(network, typical, others, prior, steps=steps, rate=2e-3, seed=seed, progress=training)
    autoencoder = Autoencoder(network.weights())
    card = Card(
        kind=KIND,
        data_hash=hash_data(typical, others),
        seed=seed,
        settings={
            "layout": LAYOUT,
            "command": f"accgui pulses train --pulses {count} --steps {steps} --seed {seed}",
            "training_pulses": len(typical),
            "widening_pulses": len(others),
            "mmd_weight": MMD_WEIGHT,
            "cpu_s": round(time.process_time() - began),
        },
        validation={"held_out_pulses": len(held_out), **_scores(autoencoder, held_out)},
        notes=["Trained and validated on simulated pulses only."],
    )
    return PulseModel.charted(card, autoencoder, prior, simulated)


@single_precision()
def fine_tune(
    model: PulseModel, profiles: np.ndarray, steps: int, seed: int, progress: Progress = silent
) -> PulseModel:
    """Learn these profiles too. Simulated ones are replayed beside them, so the map stays true."""
    if len(profiles) < FEWEST_TO_FINE_TUNE:
        raise InputError(
            f"fine-tuning needs at least {FEWEST_TO_FINE_TUNE} profiles, and got {len(profiles)}"
        )
    shuffled = np.random.default_rng(seed).permutation(profiles)
    held_out, own = np.split(shuffled, [round(dataset.HELD_OUT_SHARE * len(profiles))])
    simulated = model.autoencoder.decode(model.atlas.latents)
    repeated = np.tile(own, (max(1, _REPLAYED // (8 * len(own))), 1))
    network = Network()
    network.load_weights(model.autoencoder.weights)
    replayed = simulated[:_REPLAYED]
    fit(
        network,
        replayed,
        repeated,
        model.prior,
        steps=steps,
        rate=2e-4,
        seed=seed,
        progress=progress,
    )
    tuned = Autoencoder(network.weights())
    before = _scores(model.autoencoder, held_out)
    card = Card(
        kind=KIND,
        data_hash=hash_data(profiles),
        seed=seed,
        settings={"layout": LAYOUT, "fine_tuned_from": model.card.data_hash, "steps": steps},
        validation={
            "held_out_pulses": len(held_out),
            **_scores(tuned, held_out),
            "snr_pooled_before_db": before["snr_pooled_db"],
        },
        notes=[f"Fine-tuned on {len(own)} of the user's pulses."],
    )
    return model.retrained(card, tuned, simulated)


def _scores(autoencoder: Autoencoder, profiles: np.ndarray) -> dict[str, float]:
    rebuilt = autoencoder.decode(autoencoder.encode(profiles))
    return {
        "snr_mean_db": round(float(snr_db(profiles, rebuilt).mean()), 2),
        "snr_pooled_db": round(float(snr_db(profiles, rebuilt, pooled=True)), 2),
    }
