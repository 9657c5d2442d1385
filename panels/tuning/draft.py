"""A routine being edited. It may be incomplete, and keeps every key that nobody touched."""

from typing import Any

from accgui.errors import InputError
from accgui.machine import MachineSpec
from accgui.tuning import plan
from accgui.tuning.routine import Routine, parse_routine

Interval = tuple[float, float]


class Draft:
    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self.revision = 0
        """Counts the changes."""
        self.preselections = 0
        """Counts those that the panel made, which are no edits."""
        self.is_tuner_open = False
        """Nobody has named a tuner, so the panel preselects one."""
        self.mistakes: dict[str, str] = {}
        """By part of the form: what was typed there and cannot go into a document at all."""
        self._checked: tuple[int, Routine | None, str] = (-1, None, "")

    @classmethod
    def of(cls, routine: Routine) -> "Draft":
        draft = cls(routine.model_dump(mode="json"))
        draft._checked = (0, routine, "")
        return draft

    @classmethod
    def blank(cls, spec: MachineSpec, machine: str) -> "Draft":
        vocs: dict[str, Any] = {"variables": {}, "objectives": {}, "constraints": {}}
        defaults = Routine.model_construct(name=f"{spec.name} tune", machine=machine)  # type: ignore[call-arg]
        draft = cls(defaults.model_dump(mode="json") | {"vocs": vocs})
        draft.is_tuner_open = True
        return draft

    @property
    def routine(self) -> Routine | None:
        return self._check()[1]

    @property
    def problem(self) -> str:
        """Why there is no `routine` yet, or ""."""
        return self._check()[2]

    @property
    def variables(self) -> dict[str, Interval]:
        return self.get("vocs.variables")

    def get(self, key: str) -> Any:
        """`key` is a dotted path, such as "stop.seconds"."""
        *blocks, last = key.split(".")
        return self._block(blocks).get(last)

    def set(self, key: str, value: Any) -> None:
        *blocks, last = key.split(".")
        self._block(blocks)[last] = value
        self.revision += 1

    def preselect_tuner(self, spec: MachineSpec) -> None:
        if self.is_tuner_open and (routine := self.routine):
            name = plan.default_generator(routine, spec)
            if routine.generator.name in {"default", "twin"} - {name}:
                self.set("generator.name", name)
                self.preselections += 1

    def is_tuned(self, knob: str) -> bool:
        return knob in self.variables and knob not in self.get("frozen")

    def set_range(
        self, knob: str, interval: Interval, around: dict[str, float] | None = None
    ) -> None:
        """`around` makes it relative to the knob's value at the start, inside `interval`."""
        self.set("vocs.variables", self.variables | {knob: interval})
        self.set("around_now", _without(self.get("around_now"), knob))
        if around:
            self.get("around_now")[knob] = around

    def freeze(self, knob: str, is_frozen: bool) -> None:
        others = [name for name in self.get("frozen") if name != knob]
        self.set("frozen", others + [knob] * (is_frozen and knob in self.variables))

    def remove(self, knob: str) -> None:
        self.freeze(knob, False)
        for key in ("vocs.variables", "around_now"):
            self.set(key, _without(self.get(key), knob))
        points = (_without(point, knob) for point in self.get("initial.points"))
        self.set("initial.points", [point for point in points if point])

    def forget_mistakes(self) -> None:
        """For when the form is filled afresh from the document."""
        if self.mistakes:
            self.mistakes.clear()
            self.revision += 1

    def _block(self, path: list[str]) -> dict[str, Any]:
        block = self.document
        for key in path:
            block = block[key]
        return block

    def _check(self) -> tuple[int, Routine | None, str]:
        if self._checked[0] != self.revision:
            try:
                self._checked = (self.revision, self._parse(), "")
            except InputError as error:
                self._checked = (self.revision, None, str(error))
        return self._checked

    def _parse(self) -> Routine:
        if mistake := next(filter(None, self.mistakes.values()), ""):
            raise InputError(mistake)
        if not self.variables:
            raise InputError("Tick the knobs to tune, on the Knobs tab")
        if not self.get("vocs.objectives"):
            raise InputError("Add an objective, on the Set-up tab")
        return parse_routine(self.document, "")


def _without(entries: dict[str, Any], name: str) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if key != name}
