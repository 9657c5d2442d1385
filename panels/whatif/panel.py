"""The what-if panel."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from accgui.errors import InputError
from accgui.panels.whatif import summary
from accgui.panels.whatif.actions import Actions
from accgui.panels.whatif.explorer import Explorer
from accgui.panels.whatif.live import LiveWatch
from accgui.panels.whatif.models import TWIN, ModelChooser
from accgui.panels.whatif.scene import Answer, Subject, View
from accgui.panels.whatif.twin.keeper import TwinKeeper
from accgui.records.models import SUFFIX, load_model
from accgui.shell import Console, Panel
from accgui.shell.widgets import (
    GAP,
    STRETCH,
    Headline,
    box,
    column,
    label,
    row,
    scrolling,
    set_look,
)
from accgui.twin.calibration.model import has_twin
from accgui.twin.surrogate.link import Link
from accgui.twin.surrogate.predictor import KIND, Predictor

_SIDE_PX = 330
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_WITH_TWIN = f"Choose “{TWIN}” under Model: it needs no training.\n\n"
_NO_MODEL = (
    "Press Train… to learn this machine from its lattice, from archived runs or from a table. "
    "Or choose a stored model."
)


class WhatIfPanel(Panel):
    title = "What-if"

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self.explorer: Explorer | None = None
        self.buttons: Actions | None = None
        self.answer: Answer | None = None
        """The one on show."""
        self.headline = Headline()
        self.models = ModelChooser(console)
        self.watch = LiveWatch(console, self)
        self.keeper = TwinKeeper(console, self)
        self.drift = label(wrap=True)
        self._predict = console.bridge.latest_only("Predicting", self._draw)
        self._lay_out()
        self.headline.say("Loading the model…")
        self.models.chosen.connect(self.show_model)
        self.watch.shot_added.connect(self._show_drift)
        self.watch.measured.connect(self.keeper.add_shot)
        self.keeper.calibrated.connect(self._redraw)
        console.machine_changed.connect(self._change_machine)
        self.models.choose_for_machine()

    def show_model(self, model: Predictor | None) -> None:
        before = self.explorer.scene if self.explorer else None
        self._clear()
        if model is None:
            station = self.console.station
            name = station.spec.name if station else ""
            self.headline.say(f"No model of {name} yet" if name else "No machine is open")
            self._empty.setText(
                _WITH_TWIN * has_twin(station.spec if station else None) + _NO_MODEL
            )
            self._empty.show()
            return
        subject = Subject(model, Link.between(model, self.console.station))
        self.watch.follow(subject)
        self.keeper.keep(model, subject.link)
        self.explorer = Explorer(self.console, subject, self.watch, before)
        self.explorer.changed.connect(self.refresh)
        self.buttons = Actions(self.console, self.explorer)
        self._sliders.setWidget(self.explorer.knobs)
        self._sliders.setMaximumHeight(self.explorer.knobs.sizeHint().height() + GAP)
        self._side.insertWidget(2, self.buttons)
        self._body.addWidget(self.explorer.tabs, 1)
        self._empty.hide()

    def refresh(self) -> None:
        self.keeper.refresh()
        if self.explorer and self.explorer.is_stale:
            self._predict(self.explorer.work())

    def open_file(self, path: Path) -> bool:
        if path.suffix == SUFFIX and _is_surrogate(path):
            self.models.open_file(path)
        elif path.suffix.lower() in _TABLE_SUFFIXES and not self.visibleRegion().isEmpty():
            self.models.ask_to_train(path)  # a table could be any panel's: only when in front
        else:
            return False
        return True

    def shut_down(self) -> None:
        self.watch.follow(None)
        self.keeper.keep(None, None)

    def _lay_out(self) -> None:
        set_look(self.drift, tone="warning")
        self.drift.hide()
        self._empty = label(_NO_MODEL, "hint", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._empty.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._empty.hide()
        self._sliders = scrolling(QWidget())
        self._side = column(self.models, (self._sliders, 1000), STRETCH)
        self._side.setSpacing(GAP + 4)
        side = box(self._side)
        side.setFixedWidth(_SIDE_PX)
        self._body = row(side, (self._empty, 1))
        self._body.setSpacing(2 * GAP)
        self._body.setAlignment(Qt.AlignmentFlag.AlignLeft)
        # Above the sliders, a warning that comes or goes would move them under the user's drag.
        self.setLayout(column(self.headline, (self._body, 1), self.drift))

    def _change_machine(self) -> None:
        self._clear()  # at once, so that no button acts on the new machine with the old model
        self.headline.say("Loading the model…")
        self.models.choose_for_machine()

    def _clear(self) -> None:
        if self.explorer and self.buttons:
            self.explorer.close()
            self.buttons.hide()
            self.buttons.deleteLater()
        self.explorer = self.buttons = self.answer = None
        self.watch.follow(None)
        self.keeper.keep(None, None)
        self.drift.hide()

    def _redraw(self) -> None:
        if self.explorer:
            self.explorer.is_stale = True

    def _draw(self, result: tuple[Answer, View, Any]) -> None:
        answer, view, computed = result
        if self.explorer and self.buttons and answer.scene.subject is self.explorer.scene.subject:
            self.answer = answer
            tone = "" if answer.here.in_domain else "warning"
            self.headline.say(summary.predictions(answer), summary.detail(answer), tone)
            self.buttons.draw(answer.scene)
            view.draw(answer, computed)

    def _show_drift(self) -> None:
        self.drift.setText(warning := self.watch.warning())
        self.drift.setVisible(bool(warning))


def _is_surrogate(path: Path) -> bool:
    try:
        return load_model(path).card.kind == KIND
    except InputError:
        return False
