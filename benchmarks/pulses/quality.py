"""The shipped model beside a 32-component PCA and the recorded peers.

python -m benchmarks.pulses.quality [--measured PROFILES] [--model FILE]
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from sklearn.decomposition import PCA

from accgui.pulses.layout import LATENT
from accgui.pulses.model import KIND, NAME, load_pulse_model
from accgui.records.models import SHIPPED, ModelStore
from benchmarks.pulses.scores import DRAWS, SEED, make_sets, score


def main(measured: Path | None = None, model: Path | None = None) -> None:
    ours = load_pulse_model(model or ModelStore(KIND).path(NAME, SHIPPED))
    sets, random = make_sets(measured), np.random.default_rng(SEED)
    pca = PCA(LATENT, svd_solver="covariance_eigh").fit(sets.training.astype(float))
    network = ours.autoencoder
    columns = {
        "accgui": score(sets, network.encode, network.decode, ours.prior.draw(DRAWS, random)),
        "PCA": score(
            sets,
            pca.transform,
            lambda latents: pca.inverse_transform(latents).clip(0),
            random.normal(0, np.sqrt(pca.explained_variance_), (DRAWS, LATENT)),
        ),
    }
    columns["accgui"]["training (CPU min)"] = round(ours.card.settings["cpu_s"] / 60, 1)
    peers = json.loads(Path(__file__).with_name("peers.json").read_text())
    print(pd.DataFrame(columns | peers).to_string(na_rep="-"))


if __name__ == "__main__":
    typer.run(main)
