"""Surrogates in the model store."""

from pathlib import Path

from accgui.documents import unknown
from accgui.errors import InputError
from accgui.records.models import ModelStore, StoredModel
from accgui.twin.surrogate.predictor import KIND


def keep(name: str, model: StoredModel) -> int:
    """Store a new version and put it into use. The earlier ones stay."""
    store = ModelStore(KIND)
    number = store.add(name, model)
    store.use(name, number)
    return number


def locate(path_or_name: str) -> Path:
    """A model file, given its path or its name in the store. A path wins."""
    if Path(path_or_name).is_file():
        return Path(path_or_name)
    store = ModelStore(KIND)
    if path_or_name in store.names():
        store.load(path_or_name)  # sets a damaged version aside
    if path_or_name in store.names() and (number := store.in_use(path_or_name)) is not None:
        return store.path(path_or_name, number)
    raise InputError(f"no such file, and an {unknown('stored model', path_or_name, store.names())}")
