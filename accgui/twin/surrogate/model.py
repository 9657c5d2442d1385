"""A trained surrogate, which predicts with numpy alone."""

import hashlib
from dataclasses import asdict
from pathlib import Path

import numpy as np

from accgui.errors import InputError
from accgui.machine.spec import LatticeSpec, MachineSpec
from accgui.records.models import Card, DamagedModelError, StoredModel, load_model
from accgui.twin.surrogate.domain import Box, domain_from
from accgui.twin.surrogate.estimate import estimate
from accgui.twin.surrogate.predictor import KIND, HeldOut, Prediction, Variable

LAYOUT = 1
_ROWS_AT_ONCE = 128  # so that the hidden layers stay in the processor's cache


class Surrogate:
    def __init__(self, stored: StoredModel) -> None:
        settings = stored.card.settings
        if settings.get("layout") != LAYOUT:
            raise InputError(f"its layout is {settings.get('layout')}: it needs another accgui")
        try:
            self.stored = stored
            self.inputs = tuple(Variable(**fields) for fields in settings["inputs"])
            self.outputs = tuple(Variable(**fields) for fields in settings["outputs"])
            self.lattice: str = settings["lattice"]
            """The fingerprint of the lattice that it was trained on, if it was."""
            self.notes = tuple(stored.card.notes)
            self.arrays = _section(stored, "model")
            self.examples = stored.weights["examples"]
            self.held_out = HeldOut(**_section(stored, "held_out"))
            self.domain = domain_from(_section(stored, "domain"))
        except (KeyError, TypeError, ValueError):
            raise DamagedModelError("not a whole surrogate") from None

    @classmethod
    def load(cls, path: Path) -> "Surrogate":
        stored = load_model(path, KIND)
        try:
            return cls(stored)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def predict(self, settings: np.ndarray) -> Prediction:
        settings = np.asarray(settings, dtype=float).reshape(-1, len(self.inputs))
        parts = np.empty((3, len(settings), len(self.outputs)))
        for first in range(0, len(settings), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            parts[:, rows] = estimate(self.arrays, settings[rows], np)
        return Prediction(parts[0], parts[1], parts[2], self.domain.contains(settings))

    def describes(self, machine: MachineSpec) -> bool:
        if self.lattice:
            return machine.model is not None and self.lattice == fingerprint(machine.model)
        return self.stored.card.settings["measured_on"] in ("", machine.name)


def fingerprint(lattice: LatticeSpec) -> str:
    """The same for the same optics and beam, wherever the file lies and whatever its line ends."""
    words = lattice.lattice.read_bytes().split() if lattice.lattice.is_file() else []
    block = lattice.model_dump_json(exclude={"lattice"}, exclude_defaults=True)
    return hashlib.sha256(b" ".join([block.encode(), *words])).hexdigest()


def pack(
    card: Card,
    arrays: dict[str, np.ndarray],
    domain: Box,
    held_out: HeldOut,
    examples: np.ndarray,
) -> StoredModel:
    sections = {"model": arrays, "domain": domain.arrays, "held_out": asdict(held_out)}
    weights = {
        f"{section}.{name}": array
        for section, content in sections.items()
        for name, array in content.items()
    }
    return StoredModel(card, weights | {"examples": examples})


def _section(stored: StoredModel, section: str) -> dict[str, np.ndarray]:
    return {
        name.removeprefix(f"{section}."): array
        for name, array in stored.weights.items()
        if name.startswith(f"{section}.")
    }
