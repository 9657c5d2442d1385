"""The twin in the What-if panel, by clicks, on the ARES demo."""

import numpy as np
import psutil
import pytest

from accgui.machine import load_machine
from accgui.panels.whatif.twin import wording
from accgui.plugins.simulator.optics import Optics
from accgui.records.archive import Archive
from accgui.records.runs import Ending, Evaluation, RunRecord
from accgui.twin.calibration.evidence import NO_RUN
from accgui.twin.calibration.report import Report
from tests.support.windows import PATIENCE_MS, click


def archive_a_run():
    spec, rng = load_machine("ares"), np.random.default_rng(0)
    optics = Optics(spec.model, spec.simulator)
    settings = [{n: rng.uniform(*k.limits) / 2 for n, k in spec.knobs.items()} for _ in range(12)]
    rows = tuple(Evaluation(setting | optics.readings(setting)) for setting in settings)
    Archive().add_run(RunRecord("scan", "ares", {}, evaluations=rows, ending=Ending.FINISHED))
    return optics


def pick(menu, number):
    menu.setCurrentIndex(number)
    menu.activated.emit(number)
    menu.textActivated.emit(menu.currentText())


def test_the_twin_learns_from_a_run_and_live_and_its_process_ends(qtbot, open_console):
    def wait(condition):
        qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    optics = archive_a_run()
    window = open_console("whatif", machine="ares")
    panel = window.docks["whatif"].panel
    wait(lambda: panel.models.names.findText("Digital twin") >= 0)
    assert panel.keeper.twin is None  # no process until it is asked for
    pick(panel.models.names, panel.models.names.findText("Digital twin"))
    wait(lambda: panel.answer and panel.keeper.twin.report.shots > 12)
    twin, line = panel.keeper.twin, panel.explorer.tabs.view()
    wait(lambda: "at 13 settings" in line.verdict.text())
    assert line.strip.names == ["Q1", "Q2", "CV", "Q3", "CH", "SCREEN"]
    low, high = line.plots["x"].measured.getData()[1]
    assert 500 * (high - low) == pytest.approx(optics.readings(optics.design())["sigma_x"], 0.03)

    number = panel.explorer.knobs.rows[0].number
    number.selectAll()
    qtbot.keyClicks(number, "4\r")
    wait(lambda: panel.answer.scene.setting[0] == 4)
    truth = optics.readings(optics.design() | {"Q1": 4})
    assert panel.answer.here.mean == pytest.approx(list(truth.values()), abs=10)
    assert not line.plots["x"].measured.scatter.isVisible()  # nothing was measured there
    assert window.console.station.monitor["Q1"].value == 10

    errors = panel.explorer.tabs.open("Errors")
    wait(errors.table.rowCount)
    cells = [
        [errors.table.item(r, c).text() for c in range(4)] for r in range(len(twin.report.errors))
    ]
    rows = {title: rest for title, *rest in cells}
    assert rows["Beam size x"][0].startswith("+5") and rows["Beam size x"][0].endswith("%")
    assert rows["Beam offset x"][2].startswith("Cannot be told from")

    click(qtbot, errors, "and live")
    wait(lambda: "12 shots" in errors.verdict.text())
    assert not twin.update({})  # with nothing new, nothing is fitted or drawn
    pick(errors.runs, errors.runs.findData(NO_RUN))
    wait(lambda: "No readings yet" in errors.verdict.text())

    process = twin.worker.pid
    panel.models.chosen.emit(None)
    assert not psutil.pid_exists(process)


def test_a_twin_that_predicts_badly_says_so():
    text, tone = wording.verdict(Report(20, 20, (), 0.9, 0.31, ("size_x", 0.31)))
    assert "misses size_x by 31 %" in text and tone == "warning"


def test_the_tuning_panel_preselects_the_twin_until_the_operator_chooses(qtbot, open_console):
    window = open_console("tuning", machine="matching", routine="matching", connect=False)
    session = window.docks["tuning"].panel.session
    qtbot.waitUntil(lambda: session.draft is not None, timeout=PATIENCE_MS)

    def tuner():
        assert "twin" not in session.problem
        return session.draft.routine.generator.name

    assert tuner() == "twin" and not session.subject.is_edited
    session.edit(lambda draft: draft.set("formulas", {"size": "Q1"}))
    assert tuner() == "default"
