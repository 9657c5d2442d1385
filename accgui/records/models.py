"""Trained models. Each is one safetensors file with its card inside, so opening it runs no code."""

import contextlib
import hashlib
import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import filelock
import numpy as np
import pydantic
import safetensors
import safetensors.numpy

from accgui.errors import InputError
from accgui.paths import RESOURCES, home, set_aside, write_atomically
from accgui.records.text import check_size

FORMAT = 1
MAX_BYTES = 1_000_000_000
SUFFIX = ".safetensors"
SHIPPED = 0
"""The version number of a model that comes with the package."""

log = logging.getLogger(__name__)


class DamagedModelError(InputError):
    """The file is not a whole model."""


def _software_versions() -> dict[str, str]:
    return {name: version(name) for name in ("accgui", "torch", "numpy", "cheetah-accelerator")}


class Card(pydantic.BaseModel):
    """Where a model came from, and how well it did."""

    model_config = pydantic.ConfigDict(frozen=True, ser_json_inf_nan="constants")

    kind: str
    data_hash: str
    seed: int
    settings: dict[str, Any] = {}
    validation: dict[str, Any] = {}
    notes: list[str] = []
    software: dict[str, str] = pydantic.Field(default_factory=_software_versions)
    created: float = pydantic.Field(default_factory=time.time)
    format: int = FORMAT


@dataclass(frozen=True)
class StoredModel:
    card: Card
    weights: Mapping[str, np.ndarray]


def hash_data(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def save_model(model: StoredModel, path: Path) -> None:
    weights = {name: np.asarray(array, order="C") for name, array in model.weights.items()}
    card = model.card.model_dump_json()
    as_read = safetensors.numpy.load(safetensors.numpy.save(weights))  # byte order may change
    metadata = {"card": card, "checksum": _checksum(card, as_read)}
    write_atomically(path, safetensors.numpy.save(weights, metadata))


def _checksum(card: str, weights: Mapping[str, np.ndarray]) -> str:
    names = sorted(weights)
    text = "\n".join([card, *names]).encode()
    return hash_data(np.frombuffer(text, np.uint8), *(weights[name] for name in names))


def load_model(path: Path, kind: str | None = None) -> StoredModel:
    if not path.is_file():
        raise InputError(f"{path}: no such model file")
    check_size(path, MAX_BYTES)
    damaged = DamagedModelError(f"{path}: not an accgui model, or damaged")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            card = Card.model_validate_json(metadata.get("card", ""))
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, ValueError, TypeError, AttributeError):
        raise damaged from None  # the last two are for a type that numpy lacks
    if card.format > FORMAT:
        raise InputError(f"{path} has format {card.format}: open it with a newer accgui")
    if "checksum" in metadata and metadata["checksum"] != _checksum(metadata["card"], weights):
        raise damaged
    if kind not in (None, card.kind):
        raise InputError(f"{path} is a model of kind '{card.kind}', and '{kind}' is needed")
    return StoredModel(card, weights)


class ModelStore:
    """Numbered versions of the named models of one kind. No version is ever overwritten."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._root = home() / "models" / kind
        self._shipped = RESOURCES / "models" / kind

    def names(self) -> list[str]:
        own = (unquote(path.parent.name) for path in self._root.glob(f"*/v*{SUFFIX}"))
        return sorted({*own, *(path.stem for path in self._shipped.glob(f"*{SUFFIX}"))})

    def versions(self, name: str) -> list[int]:
        own = sorted(int(path.stem[1:]) for path in self._folder(name).glob(f"v[0-9]*{SUFFIX}"))
        return [SHIPPED, *own] if self.path(name, SHIPPED).is_file() else own

    def path(self, name: str, number: int) -> Path:
        if number == SHIPPED:
            return self._shipped / f"{self._folder(name).name}{SUFFIX}"
        return self._folder(name) / f"v{number}{SUFFIX}"

    def add(self, name: str, model: StoredModel) -> int:
        """Store a new version, which is not in use until `use` says so."""
        with filelock.FileLock(self._folder(name) / "lock"):
            taken = (path.name[1:].partition(".")[0] for path in self._folder(name).glob("v*"))
            number = max((int(text) for text in taken if text.isdigit()), default=SHIPPED) + 1
            save_model(model, self.path(name, number))
        return number

    def use(self, name: str, number: int) -> None:
        """Put a version into use. An earlier number rolls back."""
        if number not in self.versions(name):
            raise InputError(f"the {self.kind} model '{name}' has no version {number}")
        with filelock.FileLock(self._folder(name) / "lock"):
            chosen = [*self._choices(name), number]
            write_atomically(self._folder(name) / "used", " ".join(map(str, chosen)).encode())

    def in_use(self, name: str) -> int | None:
        """The latest choice that still exists, else the shipped version, else None."""
        versions = self.versions(name)
        return next((n for n in reversed([SHIPPED, *self._choices(name)]) if n in versions), None)

    def load(self, name: str) -> StoredModel | None:
        """The version in use. A damaged one is set aside, and the one used before it returns."""
        while (number := self.in_use(name)) is not None:
            path = self.path(name, number)
            try:
                return load_model(path, self.kind)
            except DamagedModelError as error:
                if number == SHIPPED:
                    raise
                with contextlib.suppress(FileNotFoundError):
                    log.error("%s. It was set aside as %s", error, set_aside(path))
            except (InputError, FileNotFoundError):
                if path.exists():  # else another process has just set it aside
                    raise
        return None

    def _folder(self, name: str) -> Path:
        return self._root / quote(name, safe=" ").replace(".", "%2E")

    def _choices(self, name: str) -> list[int]:
        path = self._folder(name) / "used"
        words = path.read_bytes().split() if path.is_file() else []
        return [int(word) for word in words if word.isdigit()]
