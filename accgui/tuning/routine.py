"""The routine file: what to tune, for what, and with which tuner."""

import os
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from accgui.documents import (
    NonNegative,
    Number,
    Positive,
    Section,
    read_yaml,
    unknown,
    validate,
    write_yaml,
)
from accgui.errors import InputError
from accgui.machine.spec import RESERVED_NAMES, ReadingSpec
from accgui.paths import RESOURCES, locate
from accgui.tuning.catalogue import GENERATORS, canonical_name
from accgui.tuning.formulas import Formulas
from accgui.tuning.vocs import Vocs

MAX_BUDGET = 100_000
Share = Annotated[Number, Field(gt=0, le=1)]


class GeneratorSpec(Section):
    """Any further key is a setting of that Xopt generator."""

    model_config = ConfigDict(extra="allow")

    name: str = "default"
    beta: NonNegative = 2
    """Always in μ + β·σ."""

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if canonical_name(name) not in GENERATORS:
            raise ValueError(unknown("generator", name, GENERATORS))
        return canonical_name(name)


class AroundNow(Section):
    """A range around the knob's value at the start. Give one half-width."""

    delta: Positive | None = None
    share_of_now: Positive | None = None
    share_of_range: Share | None = None

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("needs exactly one of delta, share_of_now and share_of_range")
        return self


class InitialPoints(Section):
    """Evaluated after the machine as found, before the tuner's first point."""

    points: list[dict[str, Number]] = []
    nearby: int = Field(default=0, ge=0, le=MAX_BUDGET)
    """How many random points around the start."""
    spread: Share = 0.1
    """How far they go, as a share of each range."""


class StopRules(Section):
    seconds: Positive | None = None
    target: Number | None = None
    """Stop once the objective is this good, with the constraints met."""
    converged: int | None = Field(default=None, ge=1)
    """Stop after this many evaluations without a gain."""


class Background(Section):
    """Makes `<reading>_net` and `<reading>_background` from a detector's count rate."""

    half_lives: tuple[Positive, Positive]
    """Of the parent and the daughter, in s."""
    shutter: str
    """The knob that turns the beam off."""
    closed: Number = 0
    """Its set-point with the beam off."""
    samples: int = Field(default=8, ge=4, le=1000)
    """Readings in the beam-off measurement."""


def _named(entry: Any) -> Any:
    return {"name": entry} if isinstance(entry, str) else entry


class Routine(Section):
    version: Literal[1] = 1
    name: str = Field(default="routine", min_length=1)
    machine: str | None = None
    vocs: Vocs
    formulas: dict[str, str] = {}
    critical: list[str] = []
    """Constraints whose violation ends the run and restores the start."""
    generator: Annotated[
        GeneratorSpec, BeforeValidator(_named, json_schema_input_type=GeneratorSpec | str)
    ] = GeneratorSpec()
    budget: int = Field(default=60, ge=1, le=MAX_BUDGET)
    settle: NonNegative = 0.5
    """In s, after the read-backs arrive."""
    shots: int = Field(default=1, ge=1, le=10_000)
    finish: Literal["best", "start", "stay"] = "best"
    hold_limit: Positive = 600
    """In s."""
    readings: dict[str, ReadingSpec] = {}
    """Beyond the machine file's."""
    around_now: dict[str, AroundNow] = {}
    """Ranges relative to the start, inside those of `vocs.variables`."""
    frozen: list[str] = []
    """Variables that the tuner leaves where they are."""
    initial: InitialPoints = InitialPoints()
    max_travel: Share | None = None
    """Between evaluations, as a share of each range."""
    stop: StopRules = StopRules()
    warm_start: list[int] = []
    """Archived runs whose data the tuner starts with."""
    background: dict[str, Background] = {}

    @cached_property
    def parsed_formulas(self) -> Formulas:
        return Formulas(self.formulas)

    @property
    def active(self) -> list[str]:
        return [name for name in self.vocs.variables if name not in self.frozen]

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        variables = self.vocs.variables
        references: list[tuple[str, Any, str, Any]] = [
            ("critical", self.critical, "constraint", self.vocs.constraints),
            ("frozen", self.frozen, "variable", variables),
            ("around_now", self.around_now, "variable", variables),
            *(("initial.points", point, "variable", variables) for point in self.initial.points),
        ]
        for key, names, what, known in references:
            for name in names:
                if name not in known:
                    raise ValueError(f"{key}: {unknown(what, name, known)}")
        if not self.active:
            raise ValueError("frozen: at least one variable must stay active")
        for name in (*self.parsed_formulas.by_name, *self.readings):
            if name in RESERVED_NAMES or name in variables or name in self.vocs.constants:
                raise ValueError(f"the name '{name}' is already in use; choose another")
        return self

    @model_validator(mode="after")
    def _check_generator(self) -> Self:
        name, kind = self.generator.name, GENERATORS[self.generator.name]
        if len(self.vocs.objectives) > 1 and not kind.many_objectives:
            raise ValueError(f"generator: {name} takes one objective; mobo takes several")
        if len(self.vocs.objectives) == 1 and not kind.one_objective:
            raise ValueError(f"generator: {name} needs at least two objectives")
        if set(self.vocs.constraints) - set(self.critical) and not kind.constraints:
            raise ValueError(f"generator: {name} cannot steer by constraints")
        return self

    def document(self) -> dict[str, Any]:
        """As it stands in a file, and in the archive."""
        document = {"version": 1, **self.model_dump(mode="json", exclude_defaults=True)}
        # Named even if it is the default, which would else give way to the twin on reopening.
        return document | {
            "generator": {"name": self.generator.name} | document.get("generator", {})
        }

    def changed(self, **changes: Any) -> "Routine":
        """A checked copy. `variables` and `beta` may be given without their enclosing block."""
        document = self.model_dump(mode="json")
        if "variables" in changes:
            document["vocs"]["variables"] = changes.pop("variables")
        if "beta" in changes:
            document["generator"]["beta"] = changes.pop("beta")
        return parse_routine(document | changes, self.name)


def parse_routine(document: Any, source: object) -> Routine:
    return validate(Routine, document, source)


def load_routine(name_or_path: str | Path) -> Routine:
    """Read a routine file, given its path or a built-in name."""
    path = locate("routine", name_or_path)
    return parse_routine(read_with_machine(path), path)


def read_with_machine(path: Path) -> dict[str, Any]:
    """A routine's or sequence's document, with its machine found from the file's folder."""
    document = {"name": path.stem} | read_yaml(path)
    machine = document.get("machine")
    if isinstance(machine, str):
        beside = path.parent / Path(machine).expanduser()
        if beside.is_file() or beside.suffix:  # else a built-in name
            document["machine"] = str(beside)
    return document


def save_routine(routine: Routine, path: Path) -> None:
    """A machine file below the routine's folder is named by a relative path, so both can move."""
    document = routine.document()
    if routine.machine and (machine := Path(routine.machine)).is_file():
        machine, folder = machine.absolute(), path.absolute().parent
        if machine.is_relative_to(RESOURCES):
            document["machine"] = machine.stem
        else:
            is_below = machine.is_relative_to(folder)
            document["machine"] = os.path.relpath(machine, folder) if is_below else str(machine)
    write_yaml(path, document)


class _NamesMachine(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def machine(self) -> str | None: ...


def machine_of(routine: _NamesMachine) -> str:
    if routine.machine is None:
        raise InputError(f"{routine.name}: machine: is required, unless --machine is given")
    return routine.machine
