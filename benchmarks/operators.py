"""Scripted operators for the soak, one to a panel. Each yields how many seconds it rests."""

import itertools
import math
import random
import time
from collections.abc import Callable, Iterator

from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from accgui.shell.window import MainWindow
from scripts.driving import PATIENCE_S, live_button

Script = Iterator[float]

MOUSE_PERIOD_S = 1 / 60
SETTLE_S = 0.5
"""A routine's default. The demo's own is ten times shorter than any magnet needs."""
_LEFT = Qt.MouseButton.LeftButton
_TUNING_TABS = ("Progress", "Knobs", "Sensitivity", "Progress", "Model", "3-D", "Evaluations")
_FAULTS = ("quench", "detuning", "multipacting")


def perform(script: Script, window: MainWindow, failed: Callable[[Exception], object]) -> QTimer:
    """Runs a script in the Qt thread, until the timer that it returns is stopped."""
    timer = QTimer(window, singleShot=True, timerType=Qt.TimerType.PreciseTimer)

    def step() -> None:
        try:
            timer.start(round(1000 * next(script)))
        except Exception as error:
            failed(error)

    timer.timeout.connect(step)
    timer.start(0)
    return timer


def until(condition: Callable[[], object]) -> Script:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        yield 0.1


def click(parent: QWidget, text: str) -> Script:
    yield from until(lambda: live_button(parent, text))
    live_button(parent, text).click()
    yield 0.7


def strokes(seconds: float) -> Iterator[float]:
    """The phase of a hand that goes to and fro, at each report of the mouse."""
    began = time.monotonic()
    while (elapsed := time.monotonic() - began) < seconds:
        yield 2.5 * elapsed


def tune(window: MainWindow, rng: random.Random, stops_s: list[float]) -> Script:
    """One run after another, each from the bad start. Every other one is stopped part-way."""
    panel, gate = window.docks["tuning"].panel, window.console.station.gate
    session, tabs = panel.session, itertools.cycle(_TUNING_TABS)
    yield from until(panel.toolbar.start.isEnabled)
    session.edit(lambda draft: draft.set("settle", SETTLE_S))
    for number in itertools.count():
        tuner = ("twin", "default", "default")[number % 3]
        session.subject.draft.is_tuner_open = False
        session.edit(lambda draft, tuner=tuner: draft.set("generator.name", tuner))
        yield from click(panel, "Start")
        yield from until(lambda: session.runner and session.state and session.state.record.id)
        stop_at = math.inf if number % 2 else time.monotonic() + rng.uniform(8, 30)
        while session.runner and time.monotonic() < stop_at:
            panel.tabs.open(next(tabs))
            yield rng.uniform(2, 4)
        if session.runner:
            # The press is due at a set moment, so the wait for a busy Qt thread counts.
            due = time.monotonic() + 0.5
            yield 0.5
            QTest.mouseClick(window.banner.stop, _LEFT)
            stops_s.append(math.inf if gate.is_armed else max(0, time.monotonic() - due))
            yield from until(lambda: session.runner is None)
        yield from click(panel, "Restore start…")
        yield from click(window, f"Move {window.console.station.spec.name}")
        yield from until(lambda: not gate.writer)


def watch_rf(window: MainWindow, rng: random.Random) -> Script:
    """A fault about twice a minute, which is looked at, labelled and acknowledged."""
    dock, faults = window.docks["rf"], window.console.station.faults
    panel = dock.panel
    yield from until(lambda: panel.session.status and panel.session.status.scored)
    for fault in itertools.cycle(_FAULTS):
        yield rng.uniform(8, 20)
        faults.set_fault(fault, True)
        yield from until(lambda: dock.alarm)
        yield rng.uniform(1, 3)
        faults.set_fault(fault, False)
        yield 3
        yield from click(panel, "Show the event")
        yield from click(panel, "Play")
        yield 3
        panel.replay_bar.kind.setCurrentText(fault)
        yield from click(panel, "Save and acknowledge")
        panel.tabs.setCurrentIndex(1)
        yield 2
        if everything := live_button(panel, "Acknowledge"):
            everything.click()
        panel.tabs.setCurrentIndex(0)


def explore(window: MainWindow, rng: random.Random, model: str) -> Script:
    """Drags a slider for 2 s in every 7, under each tab in turn."""
    panel = window.docks["whatif"].panel
    yield from until(lambda: panel.answer)
    if model:
        before = panel.explorer
        panel.models.choose(model)
        yield from until(lambda: panel.explorer is not before and panel.answer)
    tabs = panel.explorer.tabs
    for number in itertools.count():
        tabs.setCurrentIndex(0 if number % 2 else number // 2 % tabs.count())
        yield rng.uniform(3, 7)
        slider = rng.choice(panel.explorer.knobs.rows).slider
        for phase in strokes(2):
            slider.setValue(round(slider.maximum() * (0.5 + 0.35 * math.sin(phase))))
            yield MOUSE_PERIOD_S


def shape_pulses(window: MainWindow, rng: random.Random) -> Script:
    """Drags on the map for 2 s in every 7, under each tab in turn, and morphs between drags."""
    panel = window.docks["pulses"].panel
    yield from until(lambda: panel.bench)
    bench = panel.bench
    surface, box = bench.map.view.viewport(), bench.map.item.getViewBox()

    def drag() -> Script:
        yield rng.uniform(3, 7)
        start, radius = rng.uniform(0, math.tau), rng.uniform(0.4, 1.1)

        def at(phase: float) -> QPoint:
            x, y = radius * math.cos(start + phase), radius * math.sin(start + phase) - 0.5
            return box.mapViewToScene(QPointF(x, y)).toPoint()

        QTest.mousePress(surface, _LEFT, pos=at(0))
        for phase in strokes(2):
            QTest.mouseMove(surface, at(phase))
            yield MOUSE_PERIOD_S
        QTest.mouseRelease(surface, _LEFT, pos=at(phase))

    for tool in itertools.cycle((bench.shape, bench.export, bench.clusters)):
        bench.tabs.setCurrentWidget(tool)
        yield from drag()
        bench.tabs.setCurrentWidget(bench.morph)
        yield from click(bench, "Set A")
        yield from drag()
        yield from click(bench, "Set B")
        yield from until(lambda: bench.morph.morph)
        for phase in strokes(2):
            bench.morph.scrubber.setValue(
                round(bench.morph.scrubber.maximum() * math.sin(phase) ** 2)
            )
            yield MOUSE_PERIOD_S
