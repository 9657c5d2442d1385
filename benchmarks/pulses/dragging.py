"""The time from a mouse move on the map to the repainted window. Needs a display.

xvfb-run -s "-screen 0 1920x1080x24" python -m benchmarks.pulses.dragging
"""

import os
import tempfile
import time
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from accgui.shell import Console
from accgui.shell.app import prepare
from accgui.shell.docks import panel_entry_points
from accgui.shell.window import MainWindow
from scripts.driving import wait_ms

MOVES = 200


def wait_until(is_done: Callable[[], object]) -> None:
    while not is_done():
        time.sleep(0.0002)
        QApplication.processEvents()
    for _ in range(3):  # the scene's update, then the paint that it asks for
        QApplication.processEvents()


def drag(bench) -> np.ndarray:
    """Wall and CPU ms for each move, round a circle through the populated region."""
    surface, box = bench.map.view.viewport(), bench.map.item.getViewBox()
    angles = np.linspace(0, 8 * np.pi, MOVES)
    path = [box.mapViewToScene(QPointF(np.cos(a), np.sin(a) - 0.5)).toPoint() for a in angles]
    QTest.mousePress(surface, Qt.MouseButton.LeftButton, pos=path[0])
    spent = []
    for point in path[1:]:
        before, wall, cpu = bench.session.current, time.perf_counter(), time.process_time()
        QTest.mouseMove(surface, point)
        wait_until(lambda before=before: bench.session.current is not before)
        spent.append((time.perf_counter() - wall, time.process_time() - cpu))
    QTest.mouseRelease(surface, Qt.MouseButton.LeftButton, pos=path[-1])
    return 1000 * np.array(spent)


def main() -> None:
    app = QApplication([])
    prepare(app)
    window = MainWindow(Console(), [e for e in panel_entry_points() if e.name == "pulses"])
    window.show()
    dock = window.docks["pulses"]
    wait_until(lambda: dock.panel and dock.panel.bench)
    bench = dock.panel.bench
    print(f"{len(bench.session.model.atlas.places):,} points; median and 99th percentile")
    for size in ((1366, 768), (1920, 1080)):
        window.resize(*size)
        for tab in (bench.shape, bench.export):
            bench.tabs.setCurrentWidget(tab)
            wait_ms(300)
            wall, cpu = np.percentile(drag(bench), (50, 99), axis=0).T.round(1)
            name = bench.tabs.tabText(bench.tabs.currentIndex())
            print(f"{size} {name:6} wall {wall} ms, CPU {cpu} ms")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ACCGUI_HOME"]:
        main()
