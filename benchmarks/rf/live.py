"""Eight cavities from the real IOC, with the window open: python -m benchmarks.rf.live [SECONDS]

It needs a display, or xvfb-run. Its archive is a scratch one.
"""

import os
import subprocess
import sys
import tempfile

import psutil

from accgui.workers import limit_threads
from tests.support.commands import COMMAND

_REPORTS = 10


def run(machine: str, seconds: float) -> None:
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    from accgui.shell import Console
    from accgui.shell.app import prepare
    from accgui.shell.docks import panel_entry_points
    from accgui.shell.window import MainWindow

    def wait(duration_s: float) -> None:
        loop = QEventLoop()
        QTimer.singleShot(int(1000 * duration_s), loop.quit)
        loop.exec()

    app = QApplication([])
    prepare(app)
    window = MainWindow(Console(), [e for e in panel_entry_points() if e.name == "rf"])
    window.setGeometry(0, 0, 1366, 768)
    window.show()
    window.console.open_machine(machine)
    dock = window.docks["rf"]
    while not (dock.panel and dock.panel.session.status and dock.panel.session.status.scored):
        wait(0.2)
    session = dock.panel.session
    processes = {"window": psutil.Process(), "watch": psutil.Process(session.link.pid)}
    used = {name: sum(process.cpu_times()[:2]) for name, process in processes.items()}
    for report in range(1, _REPORTS + 1):
        wait(seconds / _REPORTS)
        elapsed, cavities = report * seconds / _REPORTS, session.snapshot.cavities
        loads = (
            f"{name} {process.memory_full_info().pss / 1e6:.0f} MB, "
            f"{(sum(process.cpu_times()[:2]) - used[name]) / elapsed:.0%} CPU"
            for name, process in processes.items()
        )
        print(
            f"{elapsed:4.0f} s: {sum(c.scored for c in cavities):,} scored",
            f"{sum(c.lost for c in cavities)} lost, {len(session.events)} events",
            *loads,
            f"load {os.getloadavg()[0]:.1f}",
            sep="; ",
            flush=True,
        )
    window.close()


def main(seconds: str = "600") -> None:
    limit_threads()
    with tempfile.TemporaryDirectory() as home:
        os.environ["ACCGUI_HOME"] = home
        # In a session of its own, as an IOC is: Linux shares the processor out by session.
        serving = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
        with subprocess.Popen([*COMMAND, "ioc"], **serving) as ioc:
            try:
                lines = (line.strip() for line in ioc.stdout)
                run(next(line for line in lines if line.endswith(".yaml")), float(seconds))
            finally:
                ioc.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
