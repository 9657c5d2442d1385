"""Time until the console can be used, beside an empty window: python -m benchmarks.startup"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

REPEATS = 7
EMPTY = """
from PySide6.QtWidgets import QApplication, QMainWindow
import pyqtgraph
app = QApplication([])
window = QMainWindow()
window.setCentralWidget(pyqtgraph.PlotWidget())
window.showMaximized()
app.processEvents()
print("painted", flush=True)
"""
CONSOLE = """
import accgui.cli
from accgui.workers import limit_threads
limit_threads()
from PySide6.QtWidgets import QApplication
from PySide6.QtCore import QEventLoop
from accgui.shell.app import open_window, prepare
app = QApplication([])
prepare(app)
window = open_window()
for name, is_reached in {
    "the front panel is painted, and answers": lambda: window.docks["tuning"].panel,
    "all panels are built": lambda: all(dock.panel for dock in window.docks.values()),
    "the simulator is ready": lambda: window.console.is_ready,
}.items():
    while not is_reached():
        app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    window.repaint()
    print(name, flush=True)
window.close()
"""


def milestones_s(*arguments: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home:
        began, environment = time.perf_counter(), os.environ | {"ACCGUI_HOME": home}
        command = [sys.executable, *arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as child:
            return {line.strip(): time.perf_counter() - began for line in child.stdout}


if __name__ == "__main__":
    rounds = [(milestones_s("-c", EMPTY), milestones_s("-c", CONSOLE)) for _ in range(REPEATS)]
    empty_s = statistics.median(empty["painted"] for empty, _ in rounds)
    print(f"an empty PySide6 + pyqtgraph window: {empty_s:.2f} s")
    for name in rounds[0][1]:
        ours_s = statistics.median(console[name] for _, console in rounds)
        print(f"{name}: {ours_s:.2f} s ({ours_s / empty_s:.1f}×)")
    helps = [max(milestones_s("main.py", "--help").values()) for _ in range(REPEATS)]
    print(f"accgui --help: {statistics.median(helps):.2f} s")
