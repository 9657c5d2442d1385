"""The machine file: which channels exist, and how far they may go."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from accgui.documents import (
    Interval,
    NonNegative,
    Number,
    Positive,
    RelativePath,
    Section,
    read_yaml,
    unknown,
    validate,
    write_yaml,
)
from accgui.machine.waveforms import WaveformSpec
from accgui.paths import locate

RESERVED_NAMES = ("time", "status")  # columns of every run


class KnobSpec(Section):
    channel: str = Field(min_length=1)
    """The set-point."""
    readback: str | None = None
    """The measured value. Without it, the set-point is read back."""
    limits: Interval
    tolerance: Positive | None = None
    """How close the read-back must come."""
    max_step: Positive | None = None
    """No single write moves further; longer moves are ramped."""
    unit: str = ""

    @model_validator(mode="after")
    def _check_tolerance(self) -> Self:
        if self.readback and self.tolerance is None:
            raise ValueError("tolerance is required with a readback")
        return self


class ReadingSpec(Section):
    channel: str = Field(min_length=1)
    unit: str = ""
    on_change: bool = False
    """The channel updates only when its value changes, so an old stamp is not stale."""


class PermitSpec(Section):
    channel: str = Field(min_length=1)
    above: Number | None = None
    below: Number | None = None

    @model_validator(mode="after")
    def _check_condition(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("needs 'above' or 'below'")
        return self

    def is_met(self, value: float) -> bool:
        return (self.above is None or value > self.above) and (
            self.below is None or value < self.below
        )


class ModelKnob(Section):
    """attribute = scale × knob"""

    element: str
    attribute: str
    scale: Number = 1


class ModelReading(Section):
    """reading = scale × quantity, in SI, at the element's exit"""

    element: str
    quantity: str
    scale: Number = 1


class Priors(Section):
    """How far the twin expects the machine to be from its design. 0 takes the design on trust."""

    beam_offset: NonNegative = 5e-4
    """In m."""
    beam_angle: NonNegative = 1e-4
    """In rad."""
    beam_size: NonNegative = Field(default=0.7, le=3)
    """In its natural logarithm: 0.7 is a factor of 2."""
    beam_divergence: NonNegative = Field(default=0.7, le=3)
    """In its natural logarithm."""
    beam_correlation: NonNegative = 0.3
    """Of angle with position, in divergences for each size."""
    beam_momentum: NonNegative = Field(default=0.005, le=0.1)
    """As a share. It weakens all magnets alike."""
    misalignment: NonNegative = 2e-4
    """Of magnets and apertures, in m."""
    monitor_misalignment: NonNegative = 3e-4
    """Of screens and position monitors, in m."""
    scale: NonNegative = 0.02
    """Of each magnet, as a share of its strength."""
    zero: NonNegative = 0.001
    """Each knob's offset, such as a remanent field, as a share of its range."""
    gain: NonNegative = Field(default=0.1, le=3)
    """Of readings of transmission, charge and energy, in its natural logarithm."""
    each: dict[str, NonNegative] = {}
    """For single errors, such as `Q1.scale` or `SCREEN.monitor_x`."""


class LatticeSpec(Section):
    lattice: RelativePath
    """A Cheetah JSON, Elegant or Bmad file."""
    beam: dict[str, Any]
    """`species`, and Cheetah's parameter or Twiss names, in SI and eV."""
    particles: int | None = Field(default=None, ge=10, le=10_000_000)
    """Track this many particles in place of the beam's moments."""
    knobs: dict[str, ModelKnob] = {}
    readings: dict[str, ModelReading] = {}
    priors: Priors = Priors()


class CounterSpec(Section):
    """A simulated detector that counts the β decays of the ions implanted in it."""

    half_lives: tuple[Positive, Positive]
    """Of the parent and the daughter, in s."""
    dark_rate: NonNegative = 0
    """In 1/s."""
    counting_time: Positive = 10
    """In s."""


class SimulatorSpec(Section):
    noise: NonNegative = 0.01
    """Of each shot, as a share of the reading."""
    settling_time: NonNegative = 0.02
    """The supplies' time constant, in s."""
    drift: NonNegative = 0
    """Slow wander of each magnet, as a share of its range."""
    start: dict[str, Number] = {}
    """Set-points at start-up, where they differ from the lattice's."""
    offsets: dict[str, Number] = {}
    """Hidden errors added to knobs, in each knob's unit."""
    scales: dict[str, Number] = {}
    """Hidden factors on knobs."""
    misalignments: dict[str, tuple[Number, Number]] = {}
    """Hidden offsets of elements, as [x, y] in m."""
    beam: dict[str, Any] = {}
    """The hidden true beam, where it differs from `model.beam`."""
    counters: dict[str, CounterSpec] = {}
    """Readings that are count rates; the model gives their implantation rate."""
    clock_speed: Positive = 1
    """Seconds of decay for each real second."""
    seed: int | None = None


class BadgerSpec(Section):
    plugins: RelativePath
    """The folder that holds `environments` and `interfaces`. Its code is run."""
    environment: str
    params: dict[str, Any] = {}
    """The environment's parameters."""


class MachineSpec(Section):
    version: Literal[1] = 1
    name: str = Field(min_length=1)
    backend: Annotated[str, StringConstraints(to_lower=True)]
    timeout: Positive = 5
    """In s, for a connection, one step of a move, or a fresh reading."""
    knobs: dict[str, KnobSpec] = {}
    readings: dict[str, ReadingSpec] = {}
    permits: dict[str, PermitSpec] = {}
    waveforms: dict[str, WaveformSpec] = {}
    model: LatticeSpec | None = None
    simulator: SimulatorSpec = SimulatorSpec()
    badger: BadgerSpec | None = None
    options: dict[str, Any] = {}
    """Settings of a plugin backend."""

    @property
    def is_simulator(self) -> bool:
        return self.backend == "simulator"

    def unit(self, name: str) -> str:
        """The unit of a knob or reading, or "" for any other name."""
        described = self.knobs.get(name) or self.readings.get(name)
        return described.unit if described else ""

    def channels(self) -> list[str]:
        """Every scalar channel, once."""
        channels = [c for knob in self.knobs.values() for c in (knob.channel, knob.readback) if c]
        channels += [reading.channel for reading in self.readings.values()]
        channels += [permit.channel for permit in self.permits.values()]
        return list(dict.fromkeys(channels))

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        taken = set(RESERVED_NAMES)
        for name in [*self.knobs, *self.readings]:
            if name in taken:
                raise ValueError(f"the name '{name}' is already in use; choose another")
            taken.add(name)
        owners: dict[str, str] = {}
        for name, knob in self.knobs.items():
            if owners.setdefault(knob.channel, name) != name:
                raise ValueError(f"knobs {owners[knob.channel]} and {name} share {knob.channel}")
        return self

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        references: list[tuple[str, Any, str, Any]] = [
            ("simulator.start", self.simulator.start, "knob", self.knobs),
            ("simulator.offsets", self.simulator.offsets, "knob", self.knobs),
            ("simulator.scales", self.simulator.scales, "knob", self.knobs),
            ("simulator.counters", self.simulator.counters, "reading", self.readings),
        ]
        if self.model:
            references.append(("model.knobs", self.model.knobs, "knob", self.knobs))
            references.append(("model.readings", self.model.readings, "reading", self.readings))
        for key, names, what, known in references:
            for name in names:
                if name not in known:
                    raise ValueError(f"{key}: {unknown(what, name, known)}")
        return self


def load_machine(name_or_path: str | Path) -> MachineSpec:
    """Read a machine file, given its path or a built-in name."""
    path = locate("machine", name_or_path)
    return validate(MachineSpec, read_yaml(path), path, path.parent)


def save_machine(spec: MachineSpec, path: Path) -> None:
    write_yaml(path, {"version": 1, **spec.model_dump(mode="json", exclude_defaults=True)})
