"""Drives the real window, for the screenshots and the benchmarks."""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from accgui.shell.app import open_window, prepare
from accgui.shell.window import MainWindow

PATIENCE_S = 300


def wait_ms(duration: int) -> None:
    """Unlike QTest.qWait, this lets Python's other threads run."""
    loop = QEventLoop()
    QTimer.singleShot(duration, loop.quit)
    loop.exec()


def wait_until(condition: Callable[[], object], poll_ms: int = 50) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        wait_ms(poll_ms)


def live_button(parent: QWidget, text: str) -> QAbstractButton | None:
    """The button of that text, if it can be pressed now."""
    found = (b for b in parent.findChildren(QAbstractButton) if b.text() == text)
    return next((b for b in found if b.isVisible() and b.isEnabled()), None)


def press(parent: QWidget, text: str) -> None:
    wait_until(lambda: live_button(parent, text))
    live_button(parent, text).click()


@contextlib.contextmanager
def scratch_home() -> Iterator[None]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as os.environ["ACCGUI_HOME"]:
        yield


@contextlib.contextmanager
def demo_window(routine: str | None = None) -> Iterator[MainWindow]:
    """The demo, connected and with every panel built."""
    prepare(QApplication.instance() or QApplication([]))
    window = open_window(routine=routine)
    try:
        wait_until(lambda: window.console.is_ready and all(d.panel for d in window.docks.values()))
        yield window
    finally:
        window.close()
