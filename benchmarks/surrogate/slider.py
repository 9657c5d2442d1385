"""From a slider's move until its numbers and sweeps are painted, in the real window.

xvfb-run -a -s "-screen 0 1920x1080x24" python -m benchmarks.surrogate.slider
"""

import os
import tempfile
import time
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from accgui.shell import Console
from accgui.shell.app import prepare
from accgui.shell.docks import panel_entry_points
from accgui.shell.window import MainWindow

MOVES = 150


def wait_for(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def drag(window: MainWindow, model: str) -> None:
    panel = window.docks["whatif"].panel
    before = panel.explorer
    panel.models.choose(model)
    wait_for(lambda: panel.explorer is not before and panel.answer)
    times = []
    for position in 1000 + 700 * np.sin(np.arange(1, MOVES + 1) / 15):
        cpu, wall = time.process_time(), time.perf_counter()
        panel.explorer.knobs.rows[0].slider.setValue(round(position))
        wait_for(lambda: panel.answer.scene is panel.explorer.scene)
        for _ in range(3):  # a scene's change, its layout and its painting each take a turn
            QApplication.processEvents()
        times.append((time.process_time() - cpu, time.perf_counter() - wall))
    median, late = 1e3 * np.quantile(times[5:], [0.5, 0.95], axis=0)
    print(
        f"{model} at {window.width()}×{window.height()}: median and 95th percentile "
        f"{median[0]:.1f} and {late[0]:.1f} ms of CPU, {median[1]:.1f} and {late[1]:.1f} ms of wall"
    )


def main() -> None:
    prepare(QApplication([]))
    window = MainWindow(Console(), [e for e in panel_entry_points() if e.name == "whatif"])
    window.show()
    wait_for(lambda: window.docks["whatif"].panel)
    for size in ((1366, 768), (1920, 1080)):
        window.resize(*size)
        for model in ("doublet", "spacecharge", "matching"):
            drag(window, model)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ACCGUI_HOME"] = scratch
        main()
