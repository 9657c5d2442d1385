from dataclasses import replace

import pyqtgraph as pg
import pytest
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QPlainTextEdit, QWidget

from accgui.records.journal import Write
from accgui.records.runs import Ending, RunRecord
from accgui.tuning.routine import load_routine
from tests.support.windows import PATIENCE_MS, click, find_button
from tests.tuning.exchange.samples import badger_data, badger_file, own_run


@pytest.fixture
def window(open_console):
    return open_console("history")


@pytest.fixture
def panel(window, qtbot):
    """With run 1, "morning", and the newer run 2, "evening", on show."""
    archive, panel = window.console.archive, window.docks["history"].panel
    first = archive.add_run(replace(own_run("morning"), notes="after the access"))
    archive.add_run(replace(own_run("<b>evening</b>", scale=10), marks=()))
    archive.journal.announce([Write("doublet", "Q1", "PV", 0, 1, "me", "run", first.id)])
    archive.journal.announce([Write("doublet", "Q2", "PV", 1, 2, "me", "dial in")])
    window.console.archive_changed.emit()
    wait_for(qtbot, panel, [2])
    return panel


def wait_for(qtbot, panel, run_ids):
    qtbot.waitUntil(lambda: [o.record.id for o in panel.outlines] == run_ids, timeout=PATIENCE_MS)


def click_row(qtbot, panel, row, modifier=Qt.KeyboardModifier.NoModifier):
    table = panel.runs.table
    centre = table.visualRect(table.model().index(row, 1)).center()
    qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, modifier, centre)


def cells(table, column):
    return [table.model().index(row, column).data() for row in range(table.model().rowCount())]


def plotted(plot):
    return [item.yData.tolist() for item in plot.item.listDataItems()]


def test_every_view_follows_the_selected_run_and_runs_have_names(panel, qtbot):
    """In Badger, views stay stale after another run is selected, and history shows file names."""
    assert cells(panel.runs.table, 1) == ["<b>evening</b>", "morning"]
    assert cells(panel.runs.table, 3) == ["20.0 mm", "2.00 mm"]
    assert plotted(panel.plots.progress) == [[90, 40, 20], [10], [90, 40, 40, 40, 20], [20]]
    panel.plots.progress.item.setYRange(500, 600)
    click_row(qtbot, panel, 1)
    wait_for(qtbot, panel, [1])
    details = panel.details
    assert panel.headline.answer.text() == "morning: size 9.00 → 2.00 mm, as measured"
    assert plotted(panel.plots.progress) == [[9, 4, 2], [1], [9, 4, 4, 4, 2], [2]]
    assert panel.plots.progress.item.getAxis("left").logMode
    qtbot.waitUntil(lambda: 9 < 10 ** panel.plots.progress.item.viewRange()[1][1] < 12)
    assert cells(details.settings, 2) == ["2.000 mm", "0", "0.3000 A", "4.000 A"]
    assert cells(details.evaluations, 3) == ["9.00000", "4.00000", "1.00000", "–", "2.00000"]
    assert (cells(details.events, 2), cells(details.writes, 7)) == (["β 2 → 3"], ["run"])
    assert details.notes.toPlainText() == "after the access"
    click_row(qtbot, panel, 0)
    wait_for(qtbot, panel, [2])
    assert not any(isinstance(item, pg.InfiniteLine) for item in panel.plots.progress.item.items)
    assert (cells(details.writes, 7), details.notes.toPlainText()) == ([], "")
    details.all_writes.click()
    qtbot.waitUntil(lambda: cells(details.writes, 7) == ["dial in", "run"])


def test_search_sort_and_compare(panel, qtbot):
    qtbot.keyClicks(panel.runs.search, "ACCESS q1")
    wait_for(qtbot, panel, [1])
    qtbot.keyClicks(panel.runs.search, "x")
    wait_for(qtbot, panel, [])
    assert (panel.headline.answer.text(), plotted(panel.plots.progress)) == ("No run found", [])
    panel.runs.search.clear()
    panel.runs.table.horizontalHeader().setSortIndicator(3, Qt.SortOrder.AscendingOrder)
    assert cells(panel.runs.table, 0) == ["1", "2"]
    click_row(qtbot, panel, 0, Qt.KeyboardModifier.ControlModifier)
    wait_for(qtbot, panel, [1, 2])
    assert panel.headline.answer.text() == "Best size: 2.00 mm in run 1, morning"
    assert [cells(panel.details.settings, n)[0] for n in (1, 2)] == ["2.000 mm", "20.00 mm"]
    assert not find_button(panel, "Continue").isEnabled()


def test_names_and_notes_reach_the_right_run(window, panel, qtbot):
    archive = window.console.archive
    click(qtbot, panel, "Rename")
    panel.findChild(QDialog).findChild(QLineEdit).setText("night")
    click(qtbot, panel, "Save")
    qtbot.waitUntil(lambda: cells(panel.runs.table, 1) == ["night", "morning"])
    qtbot.keyClicks(panel.details.notes, "Q2 trips")
    click_row(qtbot, panel, 1)
    wait_for(qtbot, panel, [1])
    qtbot.waitUntil(lambda: archive.run(2).notes == "Q2 trips")
    qtbot.keyClicks(panel.details.notes, "Just ")
    window.close()
    assert archive.run(1).notes == "Just after the access"


def test_continue_and_open_ask_the_tuning_panel(window, panel, qtbot):
    for text, is_continued in (("Continue", True), ("Open in Tuning", False)):
        with qtbot.waitSignal(window.console.run_requested) as request:
            click(qtbot, panel, text)
        assert request.args == [2, is_continued]


def test_a_run_stored_elsewhere_appears_even_without_rows(window, panel, qtbot):
    window.console.archive.add_run(RunRecord("starting", "doublet", {}, ending=Ending.RUNNING))
    qtbot.waitUntil(lambda: len(panel.runs.shown) == 3)
    assert panel.runs.selected == [2]
    click_row(qtbot, panel, 0)
    wait_for(qtbot, panel, [3])
    assert panel.headline.answer.text() == "starting: 0 evaluations"
    assert not find_button(panel, "Continue").isEnabled()


def test_a_dropped_run_is_shown_and_exported(window, panel, qtbot, tmp_path):
    window.open_file(badger_file(tmp_path / "run.yaml", data=badger_data()))
    wait_for(qtbot, panel, [3])
    assert find_button(panel, "Continue").isEnabled()
    menu = find_button(panel, "Export").menu()
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if "CSV" in action.text()).trigger()
    dialog = panel.findChild(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "out.csv"))
    dialog.accept()
    qtbot.waitUntil((tmp_path / "out.csv").exists, timeout=PATIENCE_MS)
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 13


def test_a_dropped_template_opens_as_a_routine_with_what_was_dropped(window, qtbot, tmp_path):
    with qtbot.waitSignal(window.console.routine_requested, timeout=PATIENCE_MS) as request:
        window.open_file(badger_file(tmp_path / "template.yaml", script="pass"))
    assert load_routine(*request.args).generator.beta == 3
    dialog = window.findChild(QDialog)
    assert not dialog.isModal()
    assert "Dropped the script" in dialog.findChild(QPlainTextEdit).toPlainText()


def test_it_fits_a_laptop_and_draws_nothing_when_idle(window, panel, qtbot):
    class PaintCounter(QObject):
        count = 0

        def eventFilter(self, watched, event):
            self.count += event.type() == QEvent.Type.Paint
            return False

    area = window.docks["history"].widget()
    assert (area.horizontalScrollBar().maximum(), area.verticalScrollBar().maximum()) == (0, 0)
    panel.runs.table.setFocus()  # a text cursor blinks
    qtbot.wait(300)
    counter = PaintCounter()
    for widget in panel.findChildren(QWidget):
        widget.installEventFilter(counter)
    qtbot.wait(1100)
    assert counter.count == 0
