"""The panels' actions, for the speed sweep. Each is timed until its result is painted."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication

from accgui.shell.app import open_window, prepare
from accgui.shell.panel import Panel
from benchmarks.sweep import Timing, stopwatch
from benchmarks.sweep_site import Sizes
from scripts.driving import live_button, press, wait_ms, wait_until

# What grows for each, and when its view is complete.
_TUNING_TABS = {
    "Knobs": ("knobs", lambda view: view.table.content.count),
    "Set-up": ("knobs", lambda view: view.verdict.text()),
    "Evaluations": ("evaluations", lambda view: view.table.content.count),
    "Sensitivity": ("evaluations", lambda view: view.relevance.view.isVisible()),
    "Model": ("evaluations", lambda view: view.image.image is not None),
    "3-D": ("evaluations", lambda view: len(view.dots.data)),
}


class Sweep:
    def __init__(self, folder: Path, sizes: Sizes) -> None:
        self.timings: dict[str, Timing] = {}
        self._folder, self._sizes = folder, sizes
        self.window = open_window(str(folder / "site.yaml"))
        self.window.setGeometry(0, 0, 1366, 768)
        docks = self.window.docks.values()
        wait_until(lambda: self.window.console.is_ready and all(dock.panel for dock in docks))
        self._front("tuning").session.advisor.worker.call("__repr__")  # until it is warm

    def history(self) -> None:
        panel = self.window.docks["history"].panel

        def shows(*run_ids: int) -> Callable[[], bool]:
            return lambda: tuple(each.record.id for each in panel.outlines) == run_ids

        with self._timed("History: open (runs)", shows(self._sizes.runs)):
            self.window.docks["history"].bring_forward()
        with self._timed("History: search (runs)", shows(78)):
            panel.runs.search.setText("number-77.")
        with self._timed("History: select a run (evaluations)", shows(1)):
            panel.runs.select([1])
        with self._timed("History: compare eight (evaluations)", shows(*range(1, 9))):
            panel.runs.select(list(range(1, 9)))

    def tuning(self) -> None:
        panel = self._front("tuning")
        session = panel.session
        panel.tabs.open("Progress")
        with self._timed("Tuning: open a run (evaluations)", lambda: session.state):
            self.window.console.run_requested.emit(1, False)
        with self._timed(
            "Tuning: model it (evaluations)", lambda: session.state.assessment.modelled
        ):
            pass
        for tab, (size, is_drawn) in _TUNING_TABS.items():
            with self._timed(f"Tuning: the {tab} tab ({size})"):
                wait_until(functools.partial(is_drawn, panel.tabs.open(tab)), poll_ms=5)
        with self._timed(
            "Tuning: preview a move", lambda: live_button(self.window, "Move doublet")
        ):
            press(panel, "Go to best…")
        press(self.window, "Cancel")

    def rf(self) -> None:
        panel = self._front("rf")
        wait_until(lambda: panel.session.status and panel.session.status.model)
        with self._timed("RF watch: list the events (events)"):
            panel.tabs.setCurrentIndex(1)
        with self._timed("RF watch: label an event (events)"):
            press(panel, "Save and acknowledge")
        with self._timed("RF watch: replay an event", lambda: panel.replay_bar.replay):
            panel.replay_event(1)
        panel.show_replay(None)
        with self._timed("RF watch: open a recording (rf_pulses)", lambda: panel.replay_bar.replay):
            panel.open_file(self._folder / "rf.npy")
        with self._timed("RF watch: step through it (rf_pulses)"):
            panel.replay_bar.slider.setValue(100)
            panel.refresh()

    def whatif(self) -> None:
        panel = self._front("whatif")
        wait_until(lambda: panel.answer)
        explorer = panel.explorer
        for setting in np.linspace([-10, 10], [10, -10], self._sizes.pins):
            explorer.choose(setting)
            explorer.pin()

        def is_drawn() -> bool:
            return panel.answer.scene is explorer.scene

        for tab in ("Map", "Why", "Quality", "Scenarios", "Explore"):
            with self._timed(f"What-if: the {tab} tab (pins)", is_drawn):
                explorer.tabs.open(tab)
            with self._timed(f"What-if: a slider under {tab} (pins)", is_drawn):
                explorer.choose(explorer.scene.setting * 0.9)
        press(panel, "Find settings…")
        with self._timed("What-if: find settings", panel.buttons.remark.isVisible):
            press(panel, "Find")

    def pulses(self) -> None:
        dock = self.window.docks["pulses"]
        with self._timed("Pulse shapes: open", lambda: dock.panel.bench):
            dock.bring_forward()
        bench = dock.panel.bench
        session = bench.session
        with self._timed("Pulse shapes: load (profiles)", lambda: session.measured):
            bench.load_profiles(self._folder / "profiles.npy")
        with self._timed("Pulse shapes: set a target (profiles)"):
            press(bench, "Set as target")
        bench.tabs.setCurrentWidget(bench.morph)
        press(bench, "Set A")
        before = session.current
        with self._timed("Pulse shapes: pick (profiles)", lambda: session.current is not before):
            session.pick_place(2, 0)
        with self._timed("Pulse shapes: morph", lambda: bench.morph.morph):
            press(bench, "Set B")
        bench.tabs.setCurrentWidget(bench.export)
        wait_ms(300)
        drawn = bench.export.histogram.path()
        with self._timed(
            "Pulse shapes: draw times (times)", lambda: bench.export.histogram.path() != drawn
        ):
            bench.export.count.setValue(self._sizes.times)

    def shell(self) -> None:
        with self._timed("Switch the theme"):
            self.window.switch_theme()

    def _front(self, name: str) -> Panel:
        self.window.docks[name].bring_forward()
        wait_ms(500)
        return self.window.docks[name].panel

    @contextlib.contextmanager
    def _timed(self, what: str, is_done: Callable[[], object] = lambda: True) -> Iterator[None]:
        stop, began = stopwatch(), time.thread_time()
        yield
        wait_until(lambda: is_done() and not self.window.console.bridge.jobs, poll_ms=5)
        for _ in range(3):  # a change, its layout and its painting each take a turn
            QApplication.processEvents()
        qt_thread_s = time.thread_time() - began
        self.timings[what] = stop()._replace(qt_thread_s=qt_thread_s)


def time_panels(folder: Path, sizes: Sizes) -> dict[str, Timing]:
    prepare(QApplication([]))
    sweep = Sweep(folder, sizes)
    with contextlib.closing(sweep.window):
        for part in (
            sweep.history,
            sweep.tuning,
            sweep.rf,
            sweep.whatif,
            sweep.pulses,
            sweep.shell,
        ):
            part()
    return sweep.timings
