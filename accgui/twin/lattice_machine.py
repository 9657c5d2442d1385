"""Makes a simulated machine of a lattice file: its magnets are knobs, its screens readings."""

import math
import tempfile
import warnings
from pathlib import Path
from typing import Any

import cheetah

from accgui.documents import validate
from accgui.errors import InputError, describe
from accgui.machine.spec import LatticeSpec
from accgui.paths import home
from accgui.records.new_files import write_new, write_new_yaml
from accgui.records.wording import listed
from accgui.twin.lattice import Lattice
from accgui.twin.lattice_files import LatticeFile, needs_particles, open_lattice
from accgui.twin.lattice_knobs import find_knobs, free_name
from accgui.workers import Progress, silent

PARTICLES = 2000
MAX_OBSERVERS = 200
_BEAM = {
    "species": "electron", "energy": 1e8,
    "beta_x": 5.0, "beta_y": 5.0, "emittance_x": 1e-8, "emittance_y": 1e-8,
}  # fmt: skip
_BMAD_BEAM = {
    "e_tot": "energy", "beta_a": "beta_x", "beta_b": "beta_y",
    "alpha_a": "alpha_x", "alpha_b": "alpha_y",
}  # fmt: skip
_POSITION = {"x": "mu_x", "y": "mu_y"}
_SIZE = {"size_x": "sigma_x", "size_y": "sigma_y"}


def machine_from_lattice(path: Path, progress: Progress = silent) -> tuple[Path, list[str]]:
    """The machine file that was written, and what was dropped or assumed.

    The lattice is saved beside it as Cheetah read it, so the original may move or change.
    """
    progress(0.1, f"Reading {path.name}")
    lattice = open_lattice(path)
    segment, notices = _with_end_marker(lattice.segment), lattice.notices
    knobs, links = find_knobs(segment, notices)
    model = {
        "lattice": path,
        "beam": _beam(lattice.start, notices),
        **({"particles": PARTICLES} if needs_particles(segment.elements) else {}),
        "knobs": links,
        "readings": _readings(lattice, segment.elements[-1].name, set(knobs)),
    }
    progress(0.6, "Tracking the beam")
    _drop_undefined_readings(model, segment, path, notices)
    target = home() / "machines" / f"{path.stem}.yaml"
    model["lattice"] = write_new(target.with_suffix(".json"), _as_json(segment)).name
    machine = _machine(path.stem, knobs, model)
    return write_new_yaml(target, [f"From {path.name}.", *notices], machine), notices


def _with_end_marker(segment: cheetah.Segment) -> cheetah.Segment:
    """The last element may be used earlier too, so the end needs a name of its own."""
    names = set(segment.element_names)
    end = cheetah.Marker(name=free_name("END", names))
    with warnings.catch_warnings(action="ignore"):  # of names that are no Python identifiers
        return cheetah.Segment([*segment.elements, end], name=free_name("line", names))


def _machine(name: str, knobs: dict[str, Any], model: dict[str, Any]) -> dict[str, Any]:
    readings = {
        name: {
            "channel": f"SIM:{name}",
            "unit": "%" if link["quantity"] == "transmission" else "mm",
        }
        for name, link in model["readings"].items()
    }
    identity = {"version": 1, "name": name, "backend": "simulator"}
    return identity | {"knobs": knobs, "readings": readings, "model": model}


def _readings(lattice: LatticeFile, end: str, taken: set[str]) -> dict[str, Any]:
    observers = {}
    for element in lattice.segment.elements:
        if isinstance(element, cheetah.Screen) or element.name in lattice.screens:
            observers[element.name] = _SIZE | _POSITION
        elif isinstance(element, cheetah.BPM):
            observers[element.name] = _POSITION
    if len(observers) > MAX_OBSERVERS:
        lattice.notices.append(
            f"Only the first {MAX_OBSERVERS} of {len(observers):,} monitors are read."
        )
    readings: dict[str, Any] = {}
    for name, quantities in [*list(observers.items())[:MAX_OBSERVERS], (end, _SIZE | _POSITION)]:
        for suffix, quantity in quantities.items():
            reading = free_name(f"{name}_{suffix}", {*taken, *readings})
            readings[reading] = {"element": name, "quantity": quantity, "scale": 1000}
    if any(isinstance(element, cheetah.Aperture) for element in lattice.segment.elements):
        link = {"element": end, "quantity": "transmission", "scale": 100}
        readings[free_name("transmission", taken)] = link
    return readings


def _beam(start: dict[str, Any], notices: list[str]) -> dict[str, Any]:
    numbers = {key: float(value) for key, value in start.items() if isinstance(value, int | float)}
    given: dict[str, Any] = {
        ours: numbers[key] for key, ours in _BMAD_BEAM.items() if key in numbers
    }
    if str(start.get("particle")) in cheetah.Species.known:
        given["species"] = start["particle"]
    elif "particle" in start:
        notices.append(f"Cheetah does not know the particle {start['particle']}.")
    if "p0c" in numbers:
        mass_ev = float(cheetah.Species((_BEAM | given)["species"]).mass_eV)
        given.setdefault("energy", math.hypot(numbers["p0c"], mass_ev))
    assumed = [
        f"{key} {value}" if isinstance(value, str) else f"{key} {value:g}"
        for key, value in _BEAM.items()
        if key not in given
    ]
    notices.append(
        f"Assumed for the beam, in eV and m: {', '.join(assumed)}. Set yours under model.beam."
    )
    return _BEAM | given


def _drop_undefined_readings(
    model: dict[str, Any], segment: cheetah.Segment, path: Path, notices: list[str]
) -> None:
    """Tracks once, which also proves that the machine works."""
    try:
        with warnings.catch_warnings(action="ignore"):
            values = Lattice(validate(LatticeSpec, model, "model"), segment.clone()).evaluate({})
    except Exception as error:  # Cheetah raises whatever it runs into
        raise InputError(
            f"{path}: Cheetah cannot track a beam through it ({describe(error)})"
        ) from None
    undefined = [name for name, value in values.items() if not math.isfinite(value)]
    if len(undefined) == len(values):
        raise InputError(
            f"{path}: Cheetah's tracking gives no finite reading at the design setting"
        )
    if undefined:
        notices.append(
            f"Dropped readings that are not finite at the design setting: {listed(undefined)}."
        )
    model["readings"] = {k: link for k, link in model["readings"].items() if k not in undefined}


def _as_json(segment: cheetah.Segment) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        segment.to_lattice_json(str(file := Path(folder, "lattice.json")))
        return file.read_bytes()
