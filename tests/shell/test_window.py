import shutil
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
import yaml
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QSlider, QTableWidget

from accgui.machine import load_machine
from accgui.shell import Panel
from accgui.shell import window as window_module
from accgui.shell.help import FOLDER, show_help
from accgui.shell.new_machine import NewMachineDialog
from accgui.shell.theme import LIGHT, theme
from accgui.shell.widgets import box, guard_wheel, row
from tests.support.windows import PATIENCE_MS, click

EXAMPLE = Path(__file__).parents[2] / "examples" / "accgui-example"


def cells(parent):
    table = parent.findChild(QTableWidget)
    rows, columns = range(table.rowCount()), range(table.columnCount())
    return [[table.item(r, c).text() for c in columns] for r in rows]


def dialog_of(qtbot, window):
    def shown():
        return [dialog for dialog in window.findChildren(QDialog) if dialog.isVisible()]

    qtbot.waitUntil(lambda: bool(shown()), timeout=PATIENCE_MS)
    return shown()[-1]


def says(qtbot, label, text):
    qtbot.waitUntil(lambda: text in label.text(), timeout=PATIENCE_MS)


@pytest.fixture
def live(open_console, ioc, tmp_path):
    (tmp_path / "m.yaml").write_text(yaml.safe_dump(ioc.machine(timeout=5)))
    return open_console(machine=tmp_path / "m.yaml")


def test_arming_shows_the_limits_and_a_move_shows_old_and_new(qtbot, live, ioc):
    says(qtbot, live.banner.mode, "LIVE · READ-ONLY")
    live.console.request_move({"b": 2.5}, "Go to best")
    arming = cells(dialog_of(qtbot, live))
    assert [line[2].strip() for line in arming] == ["-5 … 5", "-10 … 10"]
    click(qtbot, live, "Arm 2 knobs")
    says(qtbot, live.banner.mode, "LIVE · ARMED")
    assert cells(dialog_of(qtbot, live)) == [["b", "0.000", "→", "2.500", "+2.500"]]
    assert ioc.writes == []
    click(qtbot, live, "Move")
    qtbot.waitUntil(lambda: ioc.writes == [("B", 2.5)])


def test_stop_works_with_a_dialog_open_and_that_dialog_then_moves_nothing(qtbot, live, ioc):
    live.console.station.gate.arm()
    live.console.request_move({"b": 1}, "Go to best")
    dialog = dialog_of(qtbot, live)
    assert QApplication.activeModalWidget() is None
    assert dialog.y() > live.banner.stop.mapToGlobal(QPoint(0, live.banner.stop.height())).y()
    dialog.activateWindow()
    qtbot.waitUntil(dialog.isActiveWindow)
    qtbot.keyClick(dialog, Qt.Key.Key_F12)
    assert not live.console.station.gate.is_armed
    click(qtbot, live, "Move")
    says(qtbot, live.messages.strip.text, "read-only")
    assert ioc.writes == []


def test_a_lost_ioc_or_a_bad_file_is_named_and_the_window_goes_on(qtbot, live, ioc, tmp_path):
    live.console.station.gate.arm()
    ioc.process.kill()
    says(qtbot, live.banner.detail, f"cannot reach {ioc.prefix}A")
    says(qtbot, live.banner.mode, "READ-ONLY")
    (tmp_path / "bad.yaml").write_text("name: <b>x</b>\nbackend: epics\nknob: {}")
    live.console.open_machine(tmp_path / "bad.yaml")
    says(qtbot, live.messages.strip.text, "unknown key 'knob'; did you mean 'knobs'?")
    assert live.banner.name.text() == "awkward"


def test_a_machine_file_is_made_from_pasted_names(qtbot, open_console, ioc, tmp_path):
    window = open_console()
    dialog = NewMachineDialog(window, window.console)
    dialog.show()
    dialog.pasted.setPlainText(", ".join(ioc.prefix + n for n in ("A", "A:GET", "B", "SIZE", "NO")))
    click(qtbot, dialog, "Connect")
    says(qtbot, dialog.hint, "4 of 5 connected")
    dialog.table.cellWidget(1, 2).setCurrentText("read-back of the knob above")
    click(qtbot, dialog, "Save and open")
    assert "has no drive limits" in dialog.hint.text()
    dialog.table.item(2, 5).setText("-1")
    dialog.table.item(2, 6).setText("2")
    click(qtbot, dialog, "Save and open")
    dialog.findChild(QFileDialog).fileSelected.emit(str(tmp_path / "new.yaml"))
    a, b = load_machine(tmp_path / "new.yaml").knobs.values()
    assert (a.limits, a.unit, a.readback, b.limits) == ((-5, 5), "A", ioc.prefix + "A:GET", (-1, 2))
    says(qtbot, window.banner.mode, "LIVE · READ-ONLY")
    assert ioc.writes == []


class Failing(Panel):
    def refresh(self):
        raise RuntimeError("it broke")


def test_an_installed_package_adds_a_backend_and_a_panel_and_broken_ones_are_skipped(
    qtbot, qapp, tmp_path, monkeypatch
):
    import tomllib

    groups = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    groups["accgui.panels"] |= {"absent": "no_such_module:Panel", "failing": f"{__name__}:Failing"}
    shutil.copy(EXAMPLE / "accgui_example.py", tmp_path)
    (tmp_path / "example-1.dist-info").mkdir()
    (tmp_path / "example-1.dist-info/METADATA").write_text("Name: example\nVersion: 1\n")
    lines = [f"[{g}]\n" + "".join(f"{k} = {v}\n" for k, v in e.items()) for g, e in groups.items()]
    (tmp_path / "example-1.dist-info/entry_points.txt").write_text("".join(lines))
    (tmp_path / "m.yaml").write_text(
        "{name: m, backend: memory, knobs: {k: {channel: K, limits: [0, 2]}}}"
    )
    monkeypatch.syspath_prepend(tmp_path)
    entries = [e for e in window_module.panel_entry_points() if e.name in groups["accgui.panels"]]
    window = window_module.MainWindow(window_module.Console(), entries)
    qtbot.addWidget(window)
    window.show()
    window.console.open_machine(tmp_path / "m.yaml")
    window.docks["failing"].bring_forward()
    qtbot.waitUntil(lambda: "it broke" in window.messages.lines.toPlainText())
    qtbot.waitUntil(lambda: "no_such_module" in window.messages.lines.toPlainText())
    window.docks["knobs"].bring_forward()
    qtbot.waitUntil(lambda: window.console.is_ready)
    for text in ("All to zero", "Arm 1 knob", "Move"):
        click(qtbot, window, text)
    says(qtbot, window.docks["knobs"].panel.headline.answer, "k = 0")


def test_the_layout_and_theme_are_kept_and_can_be_reset(qtbot, qapp):
    def open_window():
        entries = [EntryPoint(name, "accgui.shell:Panel", "accgui.panels") for name in "abcde"]
        window = window_module.MainWindow(window_module.Console(), entries)
        qtbot.addWidget(window)
        window.show()
        qtbot.waitUntil(lambda: all(dock.panel for dock in window.docks.values()))
        return window

    def shown(window):
        return [name for name, dock in window.docks.items() if dock.is_in_view]

    first = open_window()
    assert shown(first) == ["a"]
    first.arrange(side_by_side=True)
    first.switch_theme()
    first.close()
    second = open_window()
    assert shown(second) == list("abcd") and theme.tokens is LIGHT
    second.reset_layout()
    qtbot.waitUntil(lambda: shown(second) == ["a"])


def test_a_damaged_layout_is_set_aside(qtbot, open_console, home):
    (home / "window.json").write_text("{broken")
    says(qtbot, open_console().messages.strip.text, "set aside")
    assert (home / "window.json.damaged-1").read_text() == "{broken"


def test_long_work_shows_progress_and_can_be_cancelled(qtbot, open_console):
    window, endings = open_console(), []

    def work(progress):
        while True:
            progress(0.5, "halfway")

    window.console.bridge.run("Working", work, failed=endings.append)
    click(qtbot, window.status, "Cancel")
    qtbot.waitUntil(lambda: bool(endings))
    assert not window.messages.strip.isVisible()


def test_the_wheel_does_not_move_a_control_without_focus(qtbot):
    slider = QSlider()
    page = box(row(slider))
    qtbot.addWidget(page)
    guard_wheel(page)
    none = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(QPointF(), QPointF(), QPoint(), QPoint(0, 120), *none, False)
    QApplication.sendEvent(slider, wheel)
    assert slider.value() == 0


def test_help_opens_and_its_links_lead_somewhere(open_console):
    import re

    from PySide6.QtWidgets import QTextBrowser

    dialog = show_help(open_console(), "safety")
    assert "machine-protection" in dialog.findChild(QTextBrowser).toPlainText()
    for page in [*FOLDER.rglob("*.md"), EXAMPLE.parents[1] / "README.md"]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.resolve().parent / target).exists(), f"{page.name} links to {target}"
