"""The panel, by clicks, on the simulator with the shipped models."""

import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog

from accgui.panels.whatif.target_dialog import TargetDialog
from accgui.panels.whatif.train_dialog import TrainDialog
from accgui.records.models import ModelStore
from accgui.records.tables import read_table
from tests.support.windows import PATIENCE_MS, click, find_button

FOCUSED = [-5.0, 11.5]


def drawn(qtbot, panel):
    """Waits until the panel shows its present scene."""

    def is_current():
        explorer, answer = panel.explorer, panel.answer
        return bool(explorer and answer and answer.scene is explorer.scene)

    qtbot.waitUntil(is_current, timeout=PATIENCE_MS)
    return panel.answer


def open_panel(qtbot, open_console, machine):
    panel = open_console("whatif", machine=machine).docks["whatif"].panel
    if machine:
        qtbot.waitUntil(lambda: drawn(qtbot, panel).now is not None, timeout=PATIENCE_MS)
    return panel


def type_setting(qtbot, panel, setting):
    for knob, value in zip(panel.explorer.knobs.rows, setting, strict=True):
        knob.number.selectAll()
        qtbot.keyClicks(knob.number, f"{value}\r")
    return drawn(qtbot, panel)


def open_tab(qtbot, panel, title):
    view = panel.explorer.tabs.open(title)
    drawn(qtbot, panel)
    return view


def train_on(qtbot, panel, path, inputs, outputs):
    assert panel.open_file(path)
    dialog = panel.findChild(TrainDialog)
    qtbot.waitUntil(lambda: dialog.inputs.count() > 0, timeout=PATIENCE_MS)
    assert not dialog.action.isEnabled()
    for ticks, names in ((dialog.inputs, inputs), (dialog.outputs, outputs)):
        for name in names:
            ticks.findItems(name, Qt.MatchFlag.MatchExactly)[0].setCheckState(Qt.CheckState.Checked)
    dialog.effort.setValue(0.2)
    qtbot.mouseClick(dialog.action, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: panel.models.names.currentText() == path.stem, timeout=PATIENCE_MS)
    return drawn(qtbot, panel)


def test_a_what_if_from_the_present_setting_to_the_machine(qtbot, open_console):
    panel = open_panel(qtbot, open_console, "doublet")
    console = panel.console
    assert panel.answer.here.mean.sum() == pytest.approx(13.19, abs=0.02)
    assert "present setting" in panel.headline.detail.text()
    assert not find_button(panel, "Move machine").isEnabled()

    assert type_setting(qtbot, panel, FOCUSED).here.mean.sum() == pytest.approx(0.80, abs=0.01)
    assert "From now: size_x −6." in panel.headline.detail.text()
    explore = panel.explorer.tabs.view()
    assert explore.spot.ring.path().boundingRect().right() == pytest.approx(
        panel.answer.here.mean[0]
    )
    assert console.station.monitor["Q1"].value == 0

    click(qtbot, panel, "Check by tracking")
    qtbot.waitUntil(lambda: "tracking gives" in panel.buttons.remark.text(), timeout=PATIENCE_MS)
    tracked = [float(line.split()[1]) for line in panel.buttons.remark.text().splitlines()[1:]]
    assert sum(tracked) == pytest.approx(0.80, abs=0.005)

    with qtbot.waitSignal(console.start_proposed) as sent:
        click(qtbot, panel, "Send to Tuning")
    assert sent.args == [{"Q1": -5, "Q2": 11.5}]

    click(qtbot, panel, "Move machine")
    qtbot.waitUntil(lambda: bool(find_button(console.window, "Move doublet")), timeout=PATIENCE_MS)
    assert console.station.machine.setpoints(["Q1"]) == {"Q1": 0}
    click(qtbot, console.window, "Move doublet")
    qtbot.waitUntil(lambda: drawn(qtbot, panel).scene.is_at_now, timeout=PATIENCE_MS)
    assert console.station.machine.setpoints(["Q1", "Q2"]) == {"Q1": -5, "Q2": 11.5}

    console.station.move({"Q1": -4.0}, "someone else")
    qtbot.waitUntil(lambda: panel.explorer.knobs.rows[0].number.value() == -4, timeout=PATIENCE_MS)

    panel.models.choose("matching")
    qtbot.waitUntil(lambda: len(drawn(qtbot, panel).scene.setting) == 6, timeout=PATIENCE_MS)
    assert "Not a model of the open machine" in panel.headline.detail.text()
    assert not find_button(panel, "Send to Tuning").isEnabled()


def test_targets_pins_maps_and_causes_without_a_machine(qtbot, open_console, tmp_path):
    panel = open_panel(qtbot, open_console, None)
    qtbot.waitUntil(lambda: panel.headline.answer.text() == "No machine is open", timeout=30_000)
    panel.models.choose("doublet")
    drawn(qtbot, panel)
    type_setting(qtbot, panel, [0, 0])
    click(qtbot, panel, "Pin")

    click(qtbot, panel, "Find settings")
    dialog = panel.findChild(TargetDialog)
    dialog.fields["size_x"].setText("small")
    assert not dialog.action.isEnabled()
    dialog.fields["size_x"].setText("min")
    qtbot.mouseClick(dialog.action, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: "Found" in panel.buttons.remark.text(), timeout=PATIENCE_MS)
    assert drawn(qtbot, panel).here.mean.sum() == pytest.approx(0.74, abs=0.01)

    scenarios = open_tab(qtbot, panel, "Scenarios")
    assert [scenarios.table.item(row, 0).text() for row in range(2)] == ["Pin 1", "Sliders"]
    click(qtbot, panel, "Save table")
    panel.findChild(QFileDialog).fileSelected.emit(str(tmp_path / "pins.csv"))
    panel.findChild(QFileDialog).close()
    qtbot.waitUntil((tmp_path / "pins.csv").exists, timeout=PATIENCE_MS)
    assert read_table(tmp_path / "pins.csv").size_x[0] == pytest.approx(6.6, abs=0.02)
    scenarios.table.selectRow(0)
    click(qtbot, panel, "Recall")
    assert list(drawn(qtbot, panel).scene.setting) == [0, 0]
    click(qtbot, panel, "Remove")
    assert drawn(qtbot, panel).scene.pins == ()

    heat_map = open_tab(qtbot, panel, "Map").value
    qtbot.wait(100)
    place = heat_map.view.mapFromScene(heat_map.item.vb.mapViewToScene(QPointF(-8, 4)))
    qtbot.mouseClick(heat_map.view.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert drawn(qtbot, panel).scene.setting == pytest.approx([-8, 4], abs=0.3)
    assert heat_map.hatch.path().contains(QPointF(16.6, 0.1))
    assert not heat_map.hatch.path().contains(QPointF(10, 0.1))

    causes, model = open_tab(qtbot, panel, "Why"), panel.answer.scene.model
    typical = model.predict(model.examples[:32]).mean[:, 0].mean()
    assert causes.bars.opts["width"].sum() == pytest.approx(
        panel.answer.here.mean[0] - typical, abs=1e-3
    )
    quality = open_tab(qtbot, panel, "Quality")
    assert quality.found.getData()[1][-2] == pytest.approx(95, abs=1)

    type_setting(qtbot, panel, [18, 0])
    assert panel.headline.answer.text().startswith("Untrusted")


def test_a_model_from_a_table_warns_when_the_machine_disagrees(
    qtbot, open_console, tmp_path, monkeypatch
):
    monkeypatch.setattr("accgui.machine.monitor.PERIOD_S", 0.05)
    panel = open_panel(qtbot, open_console, "doublet")
    live = open_tab(qtbot, panel, "Live")
    qtbot.waitUntil(lambda: "agrees" in live.verdict.text(), timeout=PATIENCE_MS)
    assert not panel.drift.isVisible()

    q1 = np.linspace(-5, 5, 30)
    table = tmp_path / "last year.csv"
    rows = np.column_stack([q1, 4 - 0.3 * q1])
    np.savetxt(table, rows, delimiter=",", header="DOUBLET:Q1:SET,size_x", comments="")
    answer = train_on(qtbot, panel, table, ["DOUBLET:Q1:SET"], ["size_x"])
    assert answer.here.mean[0] == pytest.approx(4, abs=0.05)
    assert "mm" in panel.headline.answer.text()
    assert ModelStore("surrogate").in_use("last year") == 1
    qtbot.waitUntil(panel.drift.isVisible, timeout=PATIENCE_MS)
    assert panel.drift.text().startswith("Drift: size_x reads +2.")


def test_importing_the_panel_loads_nothing_heavy():
    heavy = "{'torch', 'pandas', 'scipy.spatial', 'scipy.optimize', 'sklearn', 'onnxruntime'}"
    code = f"import sys, accgui.panels.whatif; print(sorted({heavy} & set(sys.modules)))"
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert result.stdout.strip() == "[]"
