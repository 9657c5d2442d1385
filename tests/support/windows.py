"""The real main window, with the panels that a test asks for."""

import pytest

PATIENCE_MS = 120_000


@pytest.fixture
def open_console(qtbot, qapp):
    """open_console("rf", machine="doublet") gives the window, with its panels loaded."""
    from accgui.shell import Console
    from accgui.shell.app import prepare
    from accgui.shell.docks import panel_entry_points
    from accgui.shell.window import MainWindow

    windows = []

    def open_console(*panels, machine=None, routine=None, connect=True):
        prepare(qapp)
        entries = [entry for entry in panel_entry_points() if entry.name in panels]
        window = MainWindow(Console(routine), entries)
        windows.append(window)
        window.resize(1366, 768)
        window.show()
        if machine:
            window.console.open_machine(machine)
            qtbot.waitUntil(lambda: window.console.station is not None, timeout=PATIENCE_MS)
            qtbot.waitUntil(lambda: window.console.is_ready or not connect, timeout=PATIENCE_MS)
        qtbot.waitUntil(lambda: all(d.panel for d in window.docks.values()), timeout=30_000)
        return window

    yield open_console
    for window in windows:
        window.close()
        window.deleteLater()


def find_button(parent, text):
    """The one visible button whose text begins so."""
    from PySide6.QtWidgets import QAbstractButton

    buttons = parent.findChildren(QAbstractButton)
    found = [button for button in buttons if button.isVisible() and button.text().startswith(text)]
    return min(found, key=lambda button: len(button.text()), default=None)


def click(qtbot, parent, text):
    """Wait for a button, in a dialog too, and click it with the mouse."""
    from PySide6.QtCore import Qt

    def is_ready():
        button = find_button(parent, text)
        return button is not None and button.isEnabled()

    qtbot.waitUntil(is_ready, timeout=PATIENCE_MS)
    qtbot.mouseClick(find_button(parent, text), Qt.MouseButton.LeftButton)
