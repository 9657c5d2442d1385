"""A quick machine, one warm tuner for all the tests, and an operator's hands."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog

from accgui.documents import write_yaml
from accgui.records.runs import Ending, Evaluation, RunRecord
from tests.support.windows import PATIENCE_MS, click

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(autouse=True)
def _share_advisor(advisor, monkeypatch):
    """The real compute process. Starting one for each test would take most of their time."""
    monkeypatch.setattr("accgui.panels.tuning.panel.Advisor", lambda: advisor)
    monkeypatch.setattr(advisor, "close", lambda: None)


@pytest.fixture
def rig(tmp_path):
    """rig() writes a simulated machine with no optics, and a routine whose best is a=3, b=-2."""

    def write(name="bench", knobs=("a", "b", "c"), start=None, **changes):
        machine = {
            "name": name,
            "backend": "simulator",
            "knobs": {
                k: {"channel": f"{k}:SET", "readback": f"{k}:GET", "tolerance": 0.01}
                | {"limits": [-10, 10], "unit": "A"}
                for k in knobs
            },
            "permits": {"beam_on": {"channel": "BEAM", "above": 0.5}},
            "simulator": {"settling_time": 0, "start": start or {}},
        }
        routine = {
            "name": f"{name} bowl",
            "machine": f"{name}.yaml",
            "vocs": {"variables": {"a": [-8, 8], "b": [-8, 8]}, "objectives": {"cost": "MINIMIZE"}},
            "formulas": {"cost": "1 + (a - 3)**2 + (b + 2)**2"},
            "budget": 500,
            "settle": 0.02,
        }
        paths = tmp_path / f"{name}.yaml", tmp_path / f"{name}-routine.yaml"
        for path, document in zip(paths, (machine, routine | changes), strict=True):
            write_yaml(path, document)
        return {"machine": str(paths[0]), "routine": str(paths[1])}

    return write


class Operator:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.console = qtbot, window, window.console
        self.panel = window.docks["tuning"].panel
        self.session = self.panel.session

    @property
    def rows(self):
        return self.session.state.record.evaluations if self.session.state else ()

    @property
    def writes(self):
        with self.console.archive.database.transaction() as sql:
            return [tuple(row) for row in sql.execute("SELECT knob, target FROM writes")]

    def knobs(self, *names):
        return self.console.station.machine.setpoints(names)

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        """Until no job is left, and a frame has been drawn."""
        self.wait(lambda: not self.console.bridge.jobs)
        self.panel.refresh()

    def press(self, *texts):
        for text in texts:
            self.panel.refresh()
            click(self.qtbot, self.window, text)

    def click(self, widget, at=None):
        self.qtbot.mouseClick(widget, LEFT, **({"pos": at} if at else {}))

    def click_cell(self, table, row, column, on_tick=False):
        area = table.visualRect(table.model().index(row, column))
        at = area.center()
        if on_tick:
            at.setX(area.left() + 10)
        self.click(table.viewport(), at)
        self.panel.refresh()

    def type(self, widget, text):
        widget = widget.lineEdit() if isinstance(widget, QComboBox) else widget
        widget.setFocus()
        widget.selectAll()
        self.qtbot.keyClicks(widget, text)
        self.qtbot.keyClick(widget, Qt.Key.Key_Return)
        self.panel.refresh()

    def choose(self, menu, text):
        self.wait(lambda: menu.findText(text, Qt.MatchFlag.MatchStartsWith) >= 0)
        menu.showPopup()
        view = menu.view()
        view.setCurrentIndex(
            menu.model().index(menu.findText(text, Qt.MatchFlag.MatchStartsWith), 0)
        )
        self.qtbot.keyClick(view, Qt.Key.Key_Return)
        self.settle()

    def tab(self, title):
        tabs = self.panel.tabs
        index = [tabs.tabText(index) for index in range(tabs.count())].index(title)
        self.click(tabs.tabBar(), tabs.tabBar().tabRect(index).center())
        assert tabs.currentIndex() == index
        self.qtbot.wait(1)
        return tabs.open(title)

    def dialog(self):
        def shown():
            return [each for each in self.window.findChildren(QDialog) if each.isVisible()]

        self.wait(shown)
        return shown()[-1]

    def move(self, *buttons):
        """Press the buttons, and agree to the preview."""
        self.press(*buttons, "Move ")
        self.settle()

    def until_rows(self, count):
        self.wait(lambda: len(self.rows) >= count)

    def until_said(self, words):
        self.wait(lambda: words in self.panel.strip.text.text())

    def until_ended(self):
        self.wait(lambda: self.session.state and not self.session.runner)
        self.panel.refresh()
        return self.session.state.record

    def pause(self):
        self.press("Pause")
        self.wait(lambda: self.session.state.phase == "paused")

    def show_run(self, record):
        self.console.run_requested.emit(record.id, False)
        self.wait(lambda: self.session.state and self.session.state.record.id == record.id)
        self.settle()


@pytest.fixture
def sit_down(qtbot, open_console):
    def sit_down(*other_panels, **what):
        operator = Operator(qtbot, open_console("tuning", *other_panels, **what))
        operator.window.activateWindow()
        operator.wait(operator.window.isActiveWindow)
        operator.settle()
        return operator

    return sit_down


@pytest.fixture
def archived():
    """archived(archive, rows) stores a finished run of the bench."""

    def store(archive, rows, variables=("a", "b"), routine=None, **changes):
        vocs = {"variables": dict.fromkeys(variables, (-8, 8)), "objectives": {"cost": "MINIMIZE"}}
        document = {"vocs": vocs, "formulas": {"cost": "1 + (a - 3)**2 + (b + 2)**2"}, "budget": 3}
        fields = {
            "name": "earlier",
            "machine": "bench",
            "routine": document | {"settle": 0} | (routine or {}),
            "start": {name: rows[0][name] for name in variables},
            "evaluations": tuple(map(Evaluation, rows)),
            "best": min(range(len(rows)), key=lambda index: rows[index]["cost"]),
            "ending": Ending.FINISHED,
        }
        return archive.add_run(RunRecord(**fields | changes))

    return store
