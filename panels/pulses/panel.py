"""The dockable panel. It stays empty until first seen, so that the window opens without scipy."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from accgui.errors import describe
from accgui.shell.console import Console
from accgui.shell.dialogs import DATA_SUFFIXES
from accgui.shell.panel import Panel
from accgui.shell.widgets import STRETCH, Headline, box, column, guard_wheel
from accgui.workers import Progress

if TYPE_CHECKING:
    from accgui.panels.pulses.workbench import Workbench


def _load(progress: Progress) -> Any:
    from accgui.pulses.landmarks import find_landmarks
    from accgui.pulses.model import load_pulse_model

    model = load_pulse_model()
    progress(0.5, "Charting the map")
    importlib.import_module("accgui.pulses.live")
    model.atlas.is_populated(model.atlas.centre)  # the first call measures the region
    return model, find_landmarks(model)


class PulsesPanel(Panel):
    title = "Pulse shapes"

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self.bench: Workbench | None = None
        """The map and its tools, once the model is loaded."""
        self._is_wanted = False
        self._is_shut = False
        self._waiting_files: list[Path] = []
        self._notice = Headline()
        self._notice.say("Loading the pulse map…")
        self._content = box(column(self._notice, STRETCH))
        self._layout = column(self._content)
        self.setLayout(self._layout)

    def refresh(self) -> None:
        if self.bench:
            self.bench.refresh()
        elif not self._is_wanted:
            self.reload()

    def reload(self) -> None:
        """Load the version of the model that is in use."""
        self._is_wanted = True
        self.console.bridge.run("Loading the pulse map", _load, self._build, self._give_up)

    def open_file(self, path: Path) -> bool:
        if path.suffix.lower() not in DATA_SUFFIXES:
            return False
        if self.bench:
            self.bench.load_profiles(path)
        else:
            self._waiting_files.append(path)
        return True

    def shut_down(self) -> None:
        self._is_shut = True
        if self.bench:
            self.bench.shut_down()

    def _build(self, loaded: Any) -> None:
        from accgui.panels.pulses.workbench import Workbench

        if self._is_shut:
            return
        if self.bench:
            self.bench.session.adopt(*loaded)
            return
        self.bench = Workbench(self.console, *loaded)
        self.bench.session.model_stored.connect(self.reload)
        self._layout.replaceWidget(self._content, self.bench)
        self._content.hide()
        guard_wheel(self)
        while self._waiting_files:
            self.bench.load_profiles(self._waiting_files.pop(0))

    def _give_up(self, error: BaseException) -> None:
        self._notice.say("The pulse map did not load", describe(error), "warning")
