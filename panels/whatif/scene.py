"""What the panel shows at one moment, and the base of the tabs that draw it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from accgui.shell import Console
from accgui.twin.surrogate.link import Link
from accgui.twin.surrogate.predictor import Prediction, Predictor, Variable

_BEYOND_TRAINING = 0.15


@dataclass(frozen=True)
class Subject:
    """A model, and the machine that it describes if that is the open one."""

    model: Predictor
    link: Link | None

    @cached_property
    def inputs(self) -> list[Variable]:
        """Each with its slider's range: a little beyond the model's, but within the limits."""
        names = self.link.knobs if self.link else [""] * len(self.model.inputs)
        return [self._widened(*pair) for pair in zip(self.model.inputs, names, strict=True)]

    @cached_property
    def outputs(self) -> list[Variable]:
        if not self.link:
            return list(self.model.outputs)
        return [
            replace(output, unit=output.unit or self.link.station.spec.unit(name))
            for output, name in zip(self.model.outputs, self.link.readings, strict=True)
        ]

    def _widened(self, variable: Variable, knob_name: str) -> Variable:
        margin = _BEYOND_TRAINING * (variable.span or abs(variable.low) or 1)
        low, high, unit = variable.low - margin, variable.high + margin, variable.unit
        if self.link:
            knob = self.link.station.spec.knobs[knob_name]
            low, high, unit = max(low, knob.limits[0]), min(high, knob.limits[1]), unit or knob.unit
            if low >= high:
                low, high = knob.limits
        return replace(variable, low=low, high=high, unit=unit)


@dataclass(frozen=True)
class Pin:
    name: str
    setting: np.ndarray


@dataclass(frozen=True)
class Scene:
    """Immutable, so that a worker thread can read it."""

    subject: Subject
    setting: np.ndarray
    now: np.ndarray | None = None
    """The machine's set-points, if it is linked and connected."""
    pins: tuple[Pin, ...] = ()
    focus: int = 0
    """The number of the output that the plots show."""

    @property
    def model(self) -> Predictor:
        return self.subject.model

    @property
    def output(self) -> Variable:
        return self.subject.outputs[self.focus]

    @property
    def is_at_now(self) -> bool:
        return self.now is not None and np.array_equal(self.now, self.setting)


@dataclass(frozen=True)
class Answer:
    """A scene with its predictions."""

    scene: Scene
    here: Prediction
    now: Prediction | None
    pins: Prediction

    @classmethod
    def to(cls, scene: Scene) -> "Answer":
        now = scene.setting if scene.now is None else scene.now
        rows = scene.model.predict(np.array([scene.setting, now, *(p.setting for p in scene.pins)]))
        return cls(scene, rows[0], None if scene.now is None else rows[1], rows[2:])


class View(QWidget):
    """One tab. It is built when first shown, and again for each new model."""

    title: ClassVar[str]

    changed = Signal()
    """One of its own controls changed, so it wants to be drawn again."""
    setting_chosen = Signal(object)
    pins_changed = Signal(object)

    def __init__(self, console: Console, subject: Subject) -> None:
        super().__init__()
        self.console, self.subject = console, subject

    @classmethod
    def suits(cls, model: Predictor) -> bool:
        return True

    def work(self, scene: Scene) -> Callable[[], Any]:
        """What to compute for `draw`. The function runs in a thread, and must touch no widget."""
        return bool

    def draw(self, answer: Answer, result: Any) -> None:
        raise NotImplementedError
