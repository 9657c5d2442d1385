"""Reads the lattice formats that Cheetah knows."""

from pathlib import Path

import cheetah
import torch

from accgui.errors import InputError, describe


def read_lattice(path: Path) -> cheetah.Segment:
    if not path.is_file():
        raise InputError(f"model.lattice: {path}: no such file")
    try:
        return _read(path)
    except Exception as error:  # Cheetah's parsers raise whatever they run into
        raise InputError(f"{path}: Cheetah cannot read it ({describe(error)})") from None


def _read(path: Path) -> cheetah.Segment:
    if path.suffix.lower() == ".lte":
        return cheetah.Segment.from_elegant(str(path), path.stem, dtype=torch.float64)
    if path.suffix.lower() == ".bmad":
        return cheetah.Segment.from_bmad(str(path), dtype=torch.float64)
    return cheetah.Segment.from_lattice_json(str(path), dtype=torch.float64)
