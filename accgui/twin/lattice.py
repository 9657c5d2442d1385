"""The machine file's `model` block as a function from knobs to readings, tracked by Cheetah."""

import inspect
from collections.abc import Mapping
from typing import Any

import cheetah
import numpy as np
import torch
from numpy.typing import ArrayLike

from accgui.documents import unknown
from accgui.errors import InputError
from accgui.machine.spec import LatticeSpec
from accgui.twin.apertures import clip_gaussian
from accgui.twin.lattice_files import needs_particles, read_lattice

_FALLBACK_PARTICLES = 2000
_COORDINATES = ("x", "px", "y", "py", "tau", "p")
QUANTITIES = (
    *(f"{moment}_{axis}" for moment in ("mu", "sigma") for axis in _COORDINATES),
    *(f"{twiss}_{plane}" for twiss in ("beta", "alpha", "emittance") for plane in "xy"),
    "normalized_emittance_x",
    "normalized_emittance_y",
    "energy",
    "total_charge",
    "transmission",
)


def as_tensor(value: Any) -> torch.Tensor:
    return torch.as_tensor(value, dtype=torch.float64)


def make_beam(parameters: Mapping[str, Any], particles: int | None = None) -> cheetah.Beam:
    """A Cheetah beam from parameter or Twiss names. Particles are always the same draw."""
    kind = cheetah.ParticleBeam if particles else cheetah.ParameterBeam
    is_twiss = any(name.startswith(("beta_", "alpha_", "emittance_")) for name in parameters)
    build = kind.from_twiss if is_twiss else kind.from_parameters
    known = set(inspect.signature(build).parameters) - {"device", "dtype", "num_particles"}
    arguments: dict[str, Any] = {"num_particles": particles} if particles else {}
    for name, value in parameters.items():
        if name not in known:
            raise InputError(f"model.beam: {unknown('key', name, sorted(known))}")
        try:
            arguments[name] = _beam_argument(name, value)
        except (ValueError, TypeError, AssertionError):
            raise InputError(f"model.beam.{name}: Cheetah cannot use '{value}'") from None
    with torch.random.fork_rng():
        torch.manual_seed(0)
        try:
            return build(**arguments, dtype=torch.float64)
        except (ValueError, AssertionError) as error:
            raise InputError(f"model.beam: {error}") from None


def _beam_argument(name: str, value: Any) -> Any:
    if name == "species":
        return cheetah.Species(str(value).lower(), dtype=torch.float64)
    return as_tensor(float(value) if isinstance(value, str) else value)  # YAML reads 1e8 as text


class Lattice:
    """Knobs in, readings out, both in the machine file's units. Not for concurrent calls."""

    def __init__(self, spec: LatticeSpec, segment: cheetah.Segment | None = None) -> None:
        self.spec = spec
        segment = segment or read_lattice(spec.lattice)
        self.elements = list(segment.double().flattened().elements)
        least_particles = _FALLBACK_PARTICLES if needs_particles(self.elements) else None
        self.beam = make_beam(spec.beam, spec.particles or least_particles)
        self._check_references()
        self.design = {
            name: float(getattr(self.named(knob.element)[0], knob.attribute)) / knob.scale
            for name, knob in spec.knobs.items()
        }
        self._stretches = self._cut_into_stretches()

    def named(self, name: str) -> list[cheetah.Element]:
        """Every element of that name: a lattice may use one magnet several times."""
        return [element for element in self.elements if element.name == name]

    def evaluate(self, settings: Mapping[str, ArrayLike]) -> dict[str, np.ndarray]:
        """Noise-free readings. Arrays of settings are tracked together."""
        tensors = {name: as_tensor(np.array(values)) for name, values in settings.items()}
        shape = np.broadcast_shapes(*(tensor.shape for tensor in tensors.values()))
        with torch.no_grad():
            readings = self.track(tensors)
        return {name: np.broadcast_to(value.numpy(), shape) for name, value in readings.items()}

    def track(
        self, settings: Mapping[str, torch.Tensor], beam: cheetah.Beam | None = None
    ) -> dict[str, torch.Tensor]:
        """The differentiable form of `evaluate`. Knobs left out have their design value."""
        for name, knob in self.spec.knobs.items():
            value = knob.scale * as_tensor(settings.get(name, self.design[name]))
            for element in self.named(knob.element):
                if not _is_same_number(getattr(element, knob.attribute), value):
                    setattr(element, knob.attribute, value)  # this drops Cheetah's cached map
        beam = beam or self.beam
        transmission = as_tensor(1.0)
        readings = {}
        for stretch, last in self._stretches:
            beam = stretch.track(beam)
            if isinstance(beam, cheetah.ParticleBeam):
                if last is not None:
                    beam = last.track(beam)
                transmission = beam.survival_probabilities.mean(-1)
            elif isinstance(last, cheetah.Aperture) and last.is_active:
                beam, passed = clip_gaussian(beam, last)
                transmission = transmission * passed
            element = last or stretch.elements[-1]
            for name, reading in self.spec.readings.items():
                if reading.element == element.name and name not in readings:
                    value = _observe(beam, element, reading.quantity, transmission)
                    readings[name] = reading.scale * value
        return readings

    def _cut_into_stretches(self) -> list[tuple[cheetah.Segment, cheetah.Aperture | None]]:
        """Pieces that Cheetah tracks in one go, each up to an aperture or an observed element."""
        unseen = {reading.element for reading in self.spec.readings.values()}
        stretches = []
        pending: list[cheetah.Element] = []
        for element in self.elements:
            if not unseen:
                break
            if isinstance(element, cheetah.Aperture):
                stretches.append((cheetah.Segment(pending or [cheetah.Marker()]), element))
                pending = []
            elif element.name in unseen:
                stretches.append((cheetah.Segment([*pending, element]), None))
                pending = []
            else:
                pending.append(element)
            unseen.discard(element.name)
        return stretches

    def _check_references(self) -> None:
        names = [element.name for element in self.elements]
        for section, links in (("knobs", self.spec.knobs), ("readings", self.spec.readings)):
            for name, link in links.items():
                if link.element not in names:
                    problem = unknown("element", link.element, names)
                    raise InputError(f"model.{section}.{name}: {problem}")
        for name, knob in self.spec.knobs.items():
            element = self.named(knob.element)[0]
            scalars = [
                feature
                for feature in element.defining_features
                if getattr(getattr(element, feature), "ndim", None) == 0
            ]
            if knob.attribute not in scalars:
                problem = unknown("attribute", knob.attribute, scalars)
                raise InputError(f"model.knobs.{name}: {problem}")
            if knob.scale == 0:
                raise InputError(f"model.knobs.{name}.scale: must not be 0")
        for name, reading in self.spec.readings.items():
            if reading.quantity not in QUANTITIES:
                problem = unknown("quantity", reading.quantity, QUANTITIES)
                raise InputError(f"model.readings.{name}: {problem}")


def _is_same_number(a: torch.Tensor, b: torch.Tensor) -> bool:
    return a.ndim == b.ndim == 0 and not (a.requires_grad or b.requires_grad) and bool(a == b)


def _observe(
    beam: cheetah.Beam, element: cheetah.Element, quantity: str, transmission: torch.Tensor
) -> torch.Tensor:
    if quantity == "transmission":
        return transmission
    value: torch.Tensor = getattr(beam, quantity)
    if quantity in ("mu_x", "mu_y") and isinstance(element, cheetah.Screen | cheetah.BPM):
        return value - element.misalignment[..., "xy".index(quantity[-1])]
    return value
