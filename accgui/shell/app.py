"""Starts the console."""

import logging
import logging.handlers
import signal
import sys
from collections.abc import Callable

from PySide6.QtWidgets import QApplication

from accgui.errors import AccguiError
from accgui.paths import home
from accgui.shell.bridge import report
from accgui.shell.console import Console
from accgui.shell.window import MainWindow

DEMO = "doublet"
_SMALLEST_FONT_PT = 10


def prepare(app: QApplication) -> None:
    app.setStyle("Fusion")
    font = app.font()
    font.setPointSize(max(font.pointSize(), _SMALLEST_FONT_PT))
    app.setFont(font)


def open_window(machine: str | None = None, routine: str | None = None) -> MainWindow:
    """With neither a machine nor a routine, the demo."""
    console = Console(routine if machine or routine else DEMO)
    window = MainWindow(console)
    window.show()
    try:
        console.open_machine(machine or _machine_of(routine or DEMO))
    except (AccguiError, OSError) as error:
        report(error)
    return window


def _machine_of(routine: str) -> str:
    from accgui.tuning.routine import load_routine, machine_of

    return machine_of(load_routine(routine))


def run_console(
    machine: str | None,
    routine: str | None,
    on_signals: Callable[[Callable[[int, object], object]], None],
) -> int:
    """Returns the exit status."""
    log_file = logging.handlers.RotatingFileHandler(
        home() / "console.log", maxBytes=2_000_000, backupCount=2, encoding="utf-8"
    )
    log_file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.getLogger("accgui").addHandler(log_file)
    sys.excepthook = lambda kind, error, trace: report(error)
    app = QApplication(sys.argv[:1])
    prepare(app)
    window = open_window(machine, routine)

    def stop_and_quit(number: int, frame: object) -> None:
        window.console.stop(f"stopped by {signal.Signals(number).name}")
        window.console.bridge.post(lambda: (window.close(), app.exit(1)))

    on_signals(stop_and_quit)
    return app.exec()
