"""A pulse model as one file holds it: the autoencoder, its prior, the atlas and the clusters."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from accgui.errors import InputError
from accgui.pulses.atlas import Atlas
from accgui.pulses.autoencoder import Autoencoder
from accgui.pulses.dataset import Simulated
from accgui.pulses.mixture import Mixture, fit_mixture
from accgui.records.models import SHIPPED, Card, ModelStore, StoredModel, load_model

KIND = "pulses"
NAME = "laser"
LAYOUT = 1
"""The version of the arrays' names and meanings."""


@dataclass(frozen=True, eq=False)
class PulseModel:
    card: Card
    autoencoder: Autoencoder
    prior: Mixture
    clusters: Mixture
    atlas: Atlas

    @classmethod
    def charted(
        cls, card: Card, autoencoder: Autoencoder, prior: Mixture, simulated: Simulated
    ) -> Self:
        latents = autoencoder.encode(simulated.profiles)
        clusters, members = fit_mixture(latents, card.seed)
        return cls(card, autoencoder, prior, clusters, Atlas.of(simulated, latents, members))

    def retrained(self, card: Card, autoencoder: Autoencoder, simulated: np.ndarray) -> Self:
        """With new weights and the old axes, so that the map looks as the user knows it."""
        atlas = replace(self.atlas, latents=autoencoder.encode(simulated))
        return replace(self, card=card, autoencoder=autoencoder, atlas=atlas)

    @property
    def has_improved(self) -> bool:
        """Whether fine-tuning helped on the pulses that it held out."""
        scores = self.card.validation
        return bool(scores["snr_pooled_db"] > scores.get("snr_pooled_before_db", np.inf))

    def verdict(self) -> str:
        scores = self.card.validation
        before = scores.get("snr_pooled_before_db")
        change = f"{before:.1f} → " if before is not None else ""
        count = scores["held_out_pulses"]
        return f"Pooled SNR on {count} held-out pulses: {change}{scores['snr_pooled_db']:.1f} dB"

    def stored(self) -> StoredModel:
        parts = {
            "network": self.autoencoder.weights,
            "prior": self.prior._asdict(),
            "clusters": self.clusters._asdict(),
            "atlas": {field.name: getattr(self.atlas, field.name) for field in fields(Atlas)},
        }
        return StoredModel(
            self.card,
            {f"{part}.{name}": array for part in parts for name, array in parts[part].items()},
        )


def load_pulse_model(path: Path | None = None) -> PulseModel:
    """From a file, or else the version in use: the shipped one until the user fine-tunes."""
    stored = load_model(path, KIND) if path else ModelStore(KIND).load(NAME)
    source = path or "the pulse model"
    if stored is None:
        raise InputError("no pulse model is installed: make one with `accgui pulses train`")
    if (layout := stored.card.settings.get("layout")) != LAYOUT:
        raise InputError(f"{source} has layout {layout}, and this accgui reads layout {LAYOUT}")
    try:
        model = PulseModel(
            stored.card,
            Autoencoder(_part(stored.weights, "network")),
            Mixture(**_part(stored.weights, "prior")),
            Mixture(**_part(stored.weights, "clusters")),
            Atlas(**_part(stored.weights, "atlas")),
        )
        model.autoencoder.encode(model.autoencoder.decode(model.atlas.centre))
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{source} lacks some of a pulse model's arrays") from None
    return model


def put_into_use(model: PulseModel) -> int:
    """Store it as a new version for the panel and the commands, and return its number."""
    store = ModelStore(KIND)
    number = store.add(NAME, model.stored())
    store.use(NAME, number)
    return number


def use_shipped() -> None:
    ModelStore(KIND).use(NAME, SHIPPED)


def _part(weights: Mapping[str, np.ndarray], part: str) -> dict[str, np.ndarray]:
    prefix = f"{part}."
    return {key.removeprefix(prefix): weights[key] for key in weights if key.startswith(prefix)}
