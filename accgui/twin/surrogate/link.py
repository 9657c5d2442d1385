"""How a model's inputs and outputs stand to a machine's knobs and readings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from accgui.machine import Setting, Station
from accgui.machine.spec import KnobSpec, ReadingSpec
from accgui.twin.surrogate.predictor import Predictor, Variable


@dataclass(frozen=True)
class Link:
    station: Station
    knobs: list[str]
    """The machine's name for each input."""
    readings: list[str]
    """The same for each output, or "" if the machine does not read it."""

    @classmethod
    def between(cls, model: Predictor, station: Station | None) -> "Link | None":
        """None unless every input is a knob, by its name or by its channel's."""
        if station is None or not model.describes(station.spec):
            return None
        knobs = _matched(model.inputs, station.spec.knobs)
        readings = _matched(model.outputs, station.spec.readings)
        return cls(station, knobs, readings) if all(knobs) else None

    @property
    def limits(self) -> np.ndarray:
        return np.array([self.station.spec.knobs[name].limits for name in self.knobs])

    @property
    def can_track(self) -> bool:
        lattice = self.station.spec.model
        return (
            lattice is not None
            and all(name in lattice.knobs for name in self.knobs)
            and any(name in lattice.readings for name in self.readings)
        )

    def present_setting(self) -> np.ndarray | None:
        values = self._latest(self.knobs)
        return values if np.isfinite(values).all() else None

    def present_readings(self) -> np.ndarray:
        return self._latest(self.readings)

    def is_settled(self) -> bool:
        """Every read-back has reached its set-point."""
        latest = self.station.monitor.latest
        for knob in (self.station.spec.knobs[name] for name in self.knobs):
            asked, shown = latest.get(knob.channel), latest.get(knob.readback or "")
            if asked and shown and not abs(asked.value - shown.value) <= (knob.tolerance or 0):
                return False
        return True

    def named(self, setting: np.ndarray) -> Setting:
        return dict(zip(self.knobs, setting.tolist(), strict=True))

    def _latest(self, names: list[str]) -> np.ndarray:
        readings = (self.station.monitor[name] for name in names)
        return np.array([reading.value if reading.is_usable else np.nan for reading in readings])


def _matched(
    variables: Sequence[Variable], known: Mapping[str, KnobSpec | ReadingSpec]
) -> list[str]:
    names = {spec.channel: name for name, spec in known.items()} | {name: name for name in known}
    return [names.get(variable.name, "") for variable in variables]
