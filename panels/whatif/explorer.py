"""Everything that belongs to one model: its sliders, its tabs and what can be done with them."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from accgui.panels.whatif.knobs import Knobs
from accgui.panels.whatif.live import LiveView, LiveWatch
from accgui.panels.whatif.scene import Answer, Pin, Scene, Subject, View
from accgui.panels.whatif.tabs import Tabs
from accgui.shell import Console


class Explorer(QObject):
    changed = Signal()
    """The user changed the scene: it should be drawn at once."""

    def __init__(
        self, console: Console, subject: Subject, watch: LiveWatch, before: Scene | None
    ) -> None:
        super().__init__()
        self._watch = watch
        self.is_open = True
        self.knobs, self.tabs = Knobs(subject.inputs), Tabs(console, subject)
        self.scene = Scene(subject, _central_example(subject))
        self.is_stale = True
        self._follows_machine = True
        if before and _names(before.subject) == _names(subject):
            self.scene = replace(self.scene, pins=before.pins)
            if subject.link and before.subject.link and not before.is_at_now:
                self.scene = replace(self.scene, setting=before.setting)
                self._follows_machine = False
        self.knobs.moved.connect(self._move_knob)
        self.tabs.view_built.connect(self._connect_view)
        self.tabs.currentChanged.connect(lambda _: self._change())
        self.tabs.output.currentIndexChanged.connect(lambda number: self._change(focus=number))
        watch.polled.connect(self._follow_machine)
        self._follow_machine()

    def choose(self, setting: np.ndarray) -> None:
        self._follows_machine = False
        self._change(setting=np.array(setting, dtype=float))

    def back_to_now(self) -> None:
        if self.scene.now is not None:
            self._follows_machine = True
            self._change(setting=self.scene.now)

    def pin(self) -> str:
        taken = {pin.name for pin in self.scene.pins}
        name = next(name for n in itertools.count(1) if (name := f"Pin {n}") not in taken)
        self._change(pins=(*self.scene.pins, Pin(name, self.scene.setting)))
        return name

    def work(self) -> Any:
        """For the worker thread: the answer, and what the tab in front needs."""
        scene, view = self.scene, self.tabs.view()
        compute = view.work(scene)
        self.is_stale = False
        self.knobs.show_setting(scene.setting, scene.now)
        return lambda: (Answer.to(scene), view, compute())

    def close(self) -> None:
        self.is_open = False
        self._watch.polled.disconnect(self._follow_machine)
        for part in (self.knobs, self.tabs):
            part.hide()
            part.deleteLater()

    def _change(self, **fields: Any) -> None:
        self.scene = replace(self.scene, **fields)
        self.is_stale = True
        self.changed.emit()

    def _move_knob(self, number: int, value: float) -> None:
        setting = self.scene.setting.copy()
        setting[number] = value
        self.choose(setting)

    def _connect_view(self, view: View) -> None:
        def redraw_if_seen() -> None:
            self.is_stale |= view.isVisible()

        view.changed.connect(redraw_if_seen)
        view.setting_chosen.connect(self._choose_within_sliders)
        view.pins_changed.connect(lambda pins: self._change(pins=pins))
        if isinstance(view, LiveView):
            view.attach(self._watch)

    def _choose_within_sliders(self, setting: np.ndarray) -> None:
        link = self.scene.subject.link
        self.choose(setting.clip(*link.limits.T) if link else setting)

    def _follow_machine(self) -> None:
        """The sliders follow the machine until the user moves one."""
        link, scene = self.scene.subject.link, self.scene
        now = link.present_setting() if link else None
        if not np.array_equal(now, scene.now):  # type: ignore[arg-type]
            self._follows_machine |= now is not None and np.array_equal(now, scene.setting)
            setting = now if self._follows_machine and now is not None else scene.setting
            self.scene = replace(scene, now=now, setting=setting)
            self.is_stale = True


def _names(subject: Subject) -> list[str]:
    return [variable.name for variable in subject.inputs]


def _central_example(subject: Subject) -> np.ndarray:
    """Where the sliders start without a machine. The middle of the box may be a hole."""
    examples = subject.model.examples
    spans = np.array([variable.span for variable in subject.inputs])
    return examples[(((examples - np.median(examples, axis=0)) / spans) ** 2).sum(1).argmin()]
