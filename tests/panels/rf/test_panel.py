"""The panel in the real window, worked by clicks."""

import os
import signal

import h5py
import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QScrollArea

from accgui.machine import load_machine, save_machine
from accgui.machine.machine import HoldError
from accgui.panels.rf.events_tab import EventsTab
from accgui.panels.rf.model_tab import ModelTab
from accgui.rf.settings import Settings
from tests.rf.support import bells, write_machine
from tests.support.windows import click, find_button

CAVITY = {"channel": "A", "signals": ["I", "Q"], "samples": 256, "pulse_id": True, "rate": 250}


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)


@pytest.fixture
def open_panel(open_console, until):
    def open_panel(machine, answer):
        window = open_console("rf", machine=machine, connect=False)
        panel = window.docks["rf"].panel
        until(lambda: panel.headline.answer.text() == answer)
        return window, panel

    return open_panel


def test_the_demo_opens_scoring_and_fits_a_laptop(open_panel, until, qtbot):
    window, panel = open_panel("doublet", "All 8 cavities normal")
    qtbot.mouseClick(panel.tiles.tiles["cavity4"], Qt.MouseButton.LeftButton)
    until(lambda: panel.detail.facts.title.text().startswith("cavity4, pulse"))
    until(lambda: "Shipped model" in panel.detail.facts.remark.text())
    plot = panel.detail.signals[0]
    np.testing.assert_allclose(plot.reconstruction.yData, plot.measured.yData, atol=0.04)
    (band,) = [item for item in plot.item.items if isinstance(item, pg.FillBetweenItem)]
    assert band.path().boundingRect().height() > 1
    area = window.docks["rf"].findChild(QScrollArea)
    assert not area.verticalScrollBar().isVisible()
    assert not area.horizontalScrollBar().isVisible()
    qtbot.keyClick(panel.detail.choice, Qt.Key.Key_Down)
    assert panel.detail.signals[1].title.text() == "Phase"


def test_a_quench_is_found_held_labelled_replayed_and_exported(open_panel, until, qtbot, tmp_path):
    window, panel = open_panel(write_machine(tmp_path, {"gun": CAVITY}), "gun normal")
    station, dock = window.console.station, window.docks["rf"]
    click(qtbot, panel, "Settings")
    panel.settings.permit.click()
    station.machine.require_permits()
    station.faults.set_fault("quench", True)
    until(lambda: dock.alarm == "gun: fault" and panel.detail.signals[0].span.isVisible())
    station.faults.set_fault("quench", False)
    until(lambda: panel.tiles.tiles["gun"].state.text() == "△ past fault")
    with pytest.raises(HoldError, match="gun has an RF alarm"):
        station.machine.require_permits()

    click(qtbot, panel, "Show the event")
    until(lambda: "I falls by" in panel.detail.facts.finding.text())
    click(qtbot, panel, "Back to live")
    panel.tabs.setCurrentIndex(1)
    events = panel.findChild(EventsTab)
    until(events.table.rowCount)
    events.kind.setCurrentText("quench")
    qtbot.keyClicks(events.note, "<b>seen</b>")
    click(qtbot, panel, "Save and acknowledge")
    until(lambda: dock.alarm == "" and events.table.item(0, 7).text() == "quench")
    station.machine.require_permits()
    click(qtbot, panel, "Export…")
    dialog = panel.findChild(QFileDialog)
    dialog.fileSelected.emit(str(tmp_path / "event.h5"))
    dialog.close()
    until(lambda: not window.console.bridge.jobs)
    with h5py.File(tmp_path / "event.h5") as file:
        assert file.attrs["note"] == "<b>seen</b>"

    station.faults.set_fault("quench", True)
    until(lambda: dock.alarm == "gun: probable quench")
    station.faults.set_fault("quench", False)
    click(qtbot, panel, "Show the event")
    until(lambda: panel.replay_bar.replay)
    panel.replay_bar.kind.setCurrentText("soft quench")
    click(qtbot, panel, "Save and acknowledge")
    labelled = [("soft quench", True), ("quench", True)]
    until(lambda: [(e.label, bool(e.acknowledged)) for e in panel.session.events] == labelled)
    assert panel.replay_bar.replay is None


def test_learning_then_rolling_back(open_panel, until, qtbot, tmp_path):
    Settings(learn_span_s=1).save()
    machine = write_machine(tmp_path, {"gun": CAVITY | {"samples": 64}})
    window, panel = open_panel(machine, "gun: no model")
    until(lambda: panel.session.link.detail and panel.session.link.detail[1].pulse.id > 250)
    click(qtbot, panel, "Learn normal")
    until(lambda: panel.headline.answer.text() == "gun normal")

    window.console.station.faults.set_fault("detuning", True)
    until(lambda: (event := panel.session.status.event) and event.alarms > 300)
    click(qtbot, panel, "Learn normal")
    until(lambda: find_button(panel, "Use the new model"))
    assert panel.session.status.model.number == 1
    click(qtbot, panel, "Use the new model")
    until(lambda: panel.session.status.model.number == 2)

    panel.tabs.setCurrentIndex(2)
    models = panel.findChild(ModelTab)
    until(lambda: models.table.rowCount() == 2)
    assert models.roc.yData[-1] == 100
    models.table.selectRow(1)
    click(qtbot, panel, "Use this version")
    until(lambda: panel.session.status.model.number == 1)


def test_a_killed_process_returns_and_the_stream_switches_off(open_panel, until, tmp_path):
    Settings(is_permit=True).save()
    window, panel = open_panel(write_machine(tmp_path, {"gun": CAVITY}), "gun normal")
    link, first = panel.session.link, panel.session.link.pid
    os.kill(first, signal.SIGKILL)
    until(lambda: link.pid != first and link.snapshot and not link.why_no_permit())
    panel.stream.click()
    until(lambda: panel.headline.answer.text() == "The RF stream is off")
    with pytest.raises(ProcessLookupError):
        os.kill(link.pid, 0)
    with pytest.raises(HoldError, match="stream is off"):
        window.console.station.machine.require_permits()
    assert not Settings.load().stream


def test_a_recording_replays_with_no_machine(open_console, until, qtbot, tmp_path):
    pulses = bells(120, 3)
    pulses[[70, 90], 2, 20:30] += 0.5
    np.save(tmp_path / "run.npy", pulses)
    window = open_console("rf")
    panel = window.docks["rf"].panel
    window.open_file(tmp_path / "run.npy")
    until(lambda: "signal 3 rises" in panel.detail.facts.finding.text())
    assert panel.replay_bar.slider.value() == 70
    click(qtbot, panel, "Next alarm")
    assert panel.replay_bar.slider.value() == 90


def test_a_real_ioc_is_scored_with_the_shipped_model(open_panel, simulator_ioc, until, tmp_path):
    spec = load_machine(simulator_ioc(write_machine(tmp_path, {"gun": CAVITY})))
    spec.waveforms["absent"] = spec.waveforms["gun"].model_copy(update={"channel": "NO:SUCH"})
    save_machine(spec, tmp_path / "client.yaml")
    _, panel = open_panel(tmp_path / "client.yaml", "absent: disconnected")
    until(lambda: panel.tiles.tiles["gun"].state.text() == "● normal")
    assert "NO:SUCH" in panel.headline.detail.text()
