"""Reads the lattice formats that Cheetah knows, and says what Cheetah drops from them."""

import inspect
import itertools
import json
import logging
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cheetah
import torch
from cheetah.latticejson import parse_element

from accgui.errors import InputError, describe
from accgui.records.text import read_text
from accgui.records.wording import listed
from accgui.twin.lattice_decks import MAX_BYTES, Deck, read_deck
from accgui.twin.lattice_elements import BMAD, ELEGANT, Dialect, convert
from accgui.twin.lattice_lines import Lines

_DIALECTS = {".lte": ELEGANT, ".bmad": BMAD, ".lat": BMAD}
SUFFIXES = (".json", *_DIALECTS)

log = logging.getLogger(__name__)


@dataclass
class LatticeFile:
    segment: cheetah.Segment
    """Flat: it holds no other segment."""
    notices: list[str]
    screens: set[str] = field(default_factory=set)
    """Elements that observe the beam in the file, and are mere markers or drifts in Cheetah."""
    start: dict[str, Any] = field(default_factory=dict)
    """What a Bmad file says of the beam: its `parameter` and `beginning` attributes."""


def read_lattice(path: Path) -> cheetah.Segment:
    if not path.is_file():
        raise InputError(f"model.lattice: {path}: no such file")
    lattice = open_lattice(path)
    if lattice.notices:
        log.warning("%s: %s", path.name, " ".join(lattice.notices))
    return lattice.segment


def needs_particles(elements: Iterable[cheetah.Element]) -> bool:
    """Whether Cheetah refuses to track a beam of moments through them."""
    return any(
        isinstance(element, cheetah.SpaceChargeKick)
        or getattr(element, "tracking_method", "linear") in ("second_order", "drift_kick_drift")
        for element in elements
    )


def open_lattice(path: Path) -> LatticeFile:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(
            f"{path}: a lattice file must be Cheetah's .json, Elegant's .lte or Bmad's .bmad"
        )
    content = read_text(path, MAX_BYTES) if suffix == ".json" else read_deck(path)
    try:
        with warnings.catch_warnings(action="ignore"):  # of names that are no Python identifiers
            if isinstance(content, str):
                return _from_json(content)
            return _from_deck(content, _DIALECTS[suffix], path.stem.lower())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:  # Cheetah raises whatever it runs into
        raise InputError(f"{path}: Cheetah cannot read it ({describe(error)})") from None


def _assemble(
    root: str, names: list[str], build: Callable[[str], tuple[cheetah.Element, str]]
) -> LatticeFile:
    """Elements that lost the same thing share a notice."""
    elements = []
    losers: dict[str, dict[str, None]] = {}
    for name in names:
        element, loss = build(name)
        elements.append(element)
        if loss:
            losers.setdefault(loss, {})[name] = None
    if not elements:
        raise InputError(f"the line {root} is empty")
    notices = [f"{loss}: {listed(names)}." for loss, names in losers.items()]
    return LatticeFile(cheetah.Segment(elements, name=root).flattened(), notices)


def _from_deck(deck: Deck, dialect: Dialect, stem: str) -> LatticeFile:
    root = _choose_line(deck, stem)
    names = Lines(deck.lines).expand(root)
    for name in names:
        if not (isinstance(deck.context.get(name), dict) and "element_type" in deck.context[name]):
            raise InputError(f"the line {root} uses {name}, which is not defined")
    lattice = _assemble(root, names, lambda name: convert(name, deck.context[name], dialect))
    lattice.notices[:0] = deck.notices
    kinds = {name: dialect.spelling(deck.context[name]["element_type"]) for name in names}
    lattice.screens = {name for name, kind in kinds.items() if kind in dialect.screens}
    for block in map(deck.context.get, ("parameter", "beginning")):
        lattice.start |= block if isinstance(block, dict) else {}
    return lattice


def _choose_line(deck: Deck, stem: str) -> str:
    """The one that `use` names, else the one named as the file, else the last, as in Elegant."""
    if not deck.lines:
        raise InputError("it defines no line, such as 'name: line = (a, b)'")
    root = deck.used or (stem if stem in deck.lines else list(deck.lines)[-1])
    if root not in deck.lines:
        raise InputError(f"'use' names {root}, and the lines are {listed(deck.lines)}")
    if not deck.used and len(deck.lines) > 1:
        deck.notices.append(f"The line {root} was taken; add 'use, NAME' to the file for another.")
    pairs = (pair for line in deck.lines.values() for pair in itertools.pairwise(line))
    if repeats := [count + name for count, name in pairs if count.endswith("*")]:
        deck.notices.append(
            f"Cheetah cannot read repetitions, so they were written out: {listed(repeats)}."
        )
    return root


def _from_json(text: str) -> LatticeFile:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    for key in ("root", "elements", "lattices"):
        if not isinstance(document, dict) or key not in document:
            raise InputError(f"not a Cheetah lattice: it has no '{key}'")
    # Quoted, so that no name is taken for a bracket or a sign.
    lines = {line: [f'"{name}"' for name in names] for line, names in document["lattices"].items()}
    names = Lines(lines).expand(document["root"])
    for name, (kind, _) in document["elements"].items():
        found = getattr(cheetah, kind, None)
        if not (isinstance(found, type) and issubclass(found, cheetah.Element)):
            raise InputError(f"Cheetah has no {kind}, which the element {name} is")
    return _assemble(document["root"], names, lambda name: _json_element(name, document))


def _json_element(name: str, document: dict[str, Any]) -> tuple[cheetah.Element, str]:
    """Parameters that another version of Cheetah wrote are left out."""
    if name not in document["elements"]:
        raise InputError(f"it uses {name}, which is not defined")
    kind, given = document["elements"][name]
    known = inspect.signature(getattr(cheetah, kind)).parameters
    taken = {key: value for key, value in given.items() if key in known and key != "name"}
    try:
        elements = document["elements"] | {name: (kind, taken)}
        element = parse_element(name, {"elements": elements}, dtype=torch.float64)
    except Exception as error:
        raise InputError(f"Cheetah cannot build {name} ({describe(error)})") from None
    ignored = ", ".join(key for key in given if key not in known)
    return element, f"Cheetah ignores {ignored} of a {kind}" if ignored else ""
