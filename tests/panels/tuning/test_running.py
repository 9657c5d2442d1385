"""Starting, steering and ending runs. The numbered faults are Badger's."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from accgui.documents import write_yaml
from accgui.records.archive import Archive
from accgui.records.runs import Ending, Status
from accgui.shell.widgets import Table
from accgui.tuning.catalogue import HAND_OVER
from tests.support.windows import find_button


def test_one_click_tunes_and_the_moves_show_a_preview(sit_down, rig):
    me = sit_down(**rig(budget=14))
    news = []
    me.console.archive_changed.connect(lambda: news.append(me.session.runner is not None))
    me.press("Start")
    record = me.until_ended()
    best = record.evaluations[record.best]
    assert (record.ending, len(record.evaluations)) == (Ending.FINISHED, 14)
    assert best["cost"] < 4 and me.knobs("a", "b") == {"a": best["a"], "b": best["b"]}
    assert me.panel.headline.answer.text().startswith("cost 14.0 → ")
    assert me.panel.headline.answer.text().endswith(", as modelled")
    assert news == [True, False]
    area = me.window.docks["tuning"].widget()
    assert not area.verticalScrollBar().isVisible() and not area.horizontalScrollBar().isVisible()

    me.press("Restore start")
    assert me.dialog().findChild(Table).item(0, 3).text() == "0.000 A"
    assert me.knobs("a")["a"] == best["a"]
    me.move()
    assert me.knobs("a", "b") == {"a": 0, "b": 0}

    me.click_cell(me.tab("Evaluations").table, 2, 1)
    me.move("Dial in no. 3")
    third = {name: record.evaluations[2][name] for name in "ab"}
    assert me.knobs("a", "b") == third
    me.press("Snapshots")
    me.type(me.dialog()._name, "third")
    me.move("Go to best")
    assert me.knobs("a")["a"] == best["a"]
    me.move("Snapshots", "Restore…")
    assert me.knobs("a", "b") == third


def test_fault_11_beta_ranges_knobs_and_budget_change_without_losing_the_run(sit_down, rig):
    me = sit_down(**rig())
    me.press("Start")
    me.until_rows(3)
    me.pause()
    before, written = me.rows, me.writes
    me.qtbot.keyClick(me.panel.steering.beta, Qt.Key.Key_PageUp)
    me.wait(lambda: me.session.state.routine.generator.beta == 2.5)
    knobs = me.tab("Knobs")
    me.type(knobs.editor.high, "-1")
    me.click_cell(knobs.table, 1, 0, on_tick=True)
    me.click_cell(knobs.table, 2, 0, on_tick=True)
    me.type(me.panel.steering.budget, str(len(before) + 4))
    assert me.writes == written
    me.press("Resume")
    record = me.until_ended()

    assert [row.time for row in record.evaluations[: len(before)]] == [row.time for row in before]
    later = record.evaluations[len(before) :]
    assert len(later) == 4
    assert all(r["a"] <= -1 and r["b"] == before[-1]["b"] and abs(r["c"]) <= 2 for r in later)
    marks = {mark.text for mark in record.marks}
    assert {"β 2 → 2.5", "a range -8 … -1", "b frozen", "c range -2 … 2"} <= marks
    plot = me.tab("Progress").objective
    me.wait(lambda: [line.value() for line in plot.marks] == [len(before) + 0.5])
    assert me.session.draft.routine.vocs.variables["a"] == (-8, -1)  # the next run keeps to it too


def test_fault_12_a_late_click_or_key_never_starts_a_run(sit_down, rig):
    me = sit_down(**rig(generator="random"))
    me.wait(lambda: not me.panel.toolbar.start.visibleRegion().isEmpty())
    me.qtbot.keyClick(me.panel, Qt.Key.Key_F5)
    me.until_rows(2)
    toolbar = me.panel.toolbar
    me.click(toolbar.start)
    me.press("Finish")
    assert me.until_ended().reason == "finished by the operator"
    written = me.writes
    for late in (toolbar.finish, toolbar.pause, toolbar.resume):
        me.click(late)
    me.qtbot.keyClick(me.window.focusWidget() or me.panel, Qt.Key.Key_F8)
    me.settle()
    assert me.session.runner is None and me.writes == written
    assert len(me.console.archive.summaries()) == 1


def test_fault_15_a_hold_says_why_and_stays_out_of_the_model(sit_down, rig):
    me = sit_down(**rig(settle=0.2))
    me.press("Start")
    me.until_rows(2)
    me.console.station.faults.set_fault("beam loss", True)
    me.until_said("Holding: permit beam_on (BEAM) is not met")
    me.wait(lambda: "Tuning is holding" in me.window.docks["tuning"].alarm)
    count = len(me.rows)
    me.console.station.faults.set_fault("beam loss", False)
    me.until_rows(count + 2)
    me.press("Finish")
    record = me.until_ended()
    modelled = me.session.state.assessment.modelled
    assert [e is not None for e in modelled] == [r.status is Status.OK for r in record.evaluations]
    assert me.window.docks["tuning"].alarm == ""


def test_fault_15_assist_takes_own_points_but_never_beyond_the_limits(sit_down, rig):
    me = sit_down(**rig())
    me.press("STOP", "Manual assist", "Start", "Measure here")
    me.until_rows(2)
    card = me.panel.next
    me.wait(card.accept.isEnabled)
    skipped = me.session.state.suggestion.setting
    me.press("Skip")
    me.wait(lambda: card.accept.isEnabled() and me.session.state.suggestion.setting != skipped)
    assert me.writes == [] and not me.console.station.gate.is_armed

    offered = me.session.state.suggestion.setting
    me.press("Accept")
    me.click(card.accept)  # the second half of a double click
    me.until_rows(3)
    me.wait(card.accept.isEnabled)
    assert len(me.rows) == 3 and me.knobs("a", "b") == offered
    assert card.expected.text().startswith("Expect cost ") and " to " in card.expected.text()

    me.press("My own point")
    me.click_cell(card.table, 0, 3)
    me.qtbot.keyClicks(me.window.focusWidget(), "99")
    me.click(card.accept)  # with the editor still open
    me.wait(lambda: "a needs a number from -10 to 10" in card.expected.text())
    assert not card.accept.isEnabled() and me.knobs("a", "b") == offered
    me.click_cell(card.table, 0, 3)
    me.type(me.window.focusWidget(), "9")
    me.wait(lambda: card.expected.text().startswith("Expect cost "))
    me.press("Try my point")
    me.until_rows(4)
    assert (me.rows[3].origin, me.rows[3]["a"], me.rows[3]["b"]) == ("operator", 9, offered["b"])


@pytest.mark.parametrize("event", ["the panel fails", "another machine is opened"])
def test_no_run_goes_on_unseen(sit_down, rig, monkeypatch, event):
    me = sit_down(**rig(generator="random"))
    station = me.console.station
    me.press("Start")
    me.until_rows(2)
    assert find_button(me.window.status, "Cancel") is None
    if event == "the panel fails":
        monkeypatch.setattr(me.panel.tabs, "draw", lambda: 1 / 0)
    else:
        me.pause()
        me.console.open_machine(rig("other", knobs=["x"])["machine"])
        me.wait(lambda: me.session.subject.name == "New routine")
    me.wait(lambda: me.console.archive.run(1).ending is Ending.STOPPED)
    assert not station.gate.is_armed


def test_an_interrupted_run_is_offered_for_restoring_and_continuing(sit_down, rig, archived):
    rows = [{"a": 1.0, "b": 1.0, "cost": 14.0}, {"a": 0.0, "b": 0.0, "cost": 14.0}]
    archived(Archive(), rows, ending=Ending.RUNNING)
    me = sit_down(**rig())
    me.until_said("Run 1 was interrupted")
    assert me.writes == []
    me.move("Restore its start")
    assert me.knobs("a", "b") == {"a": 1, "b": 1}
    me.press("Continue this run")
    me.until_said("Finished")
    assert (me.session.state.record.id, len(me.rows)) == (1, 3)


def test_an_imported_run_continues_as_a_new_one_from_a_proposed_point(sit_down, rig, archived):
    me = sit_down(**rig())
    rows = [{"a": a, "b": -a, "cost": 20.0 - a} for a in (0.0, 1.0, 2.0)]
    record = archived(me.console.archive, rows, machine="elsewhere", ending=Ending.IMPORTED)
    me.console.run_requested.emit(record.id, True)
    me.until_said("Finished")
    state = me.session.state
    assert (state.record.id, state.routine.warm_start, len(state.earlier)) == (2, [1], 3)

    me.console.start_proposed.emit({"a": 2.5, "b": -1.5})
    me.until_said("a = 2.500 A, b = −1.500 A is tried first")
    me.press("Start")
    me.until_ended()
    assert (me.rows[1]["a"], me.rows[1]["b"]) == (2.5, -1.5)


def test_a_sequence_is_stopped_and_continued(sit_down, rig, tmp_path):
    def section(knob, budget):
        vocs = {"variables": {knob: [0, 1]}, "objectives": {"transmission": "MAXIMIZE"}}
        steps = {"initial": {"points": [{knob: 0.9}]}, "budget": budget, "settle": 0.01}
        return {"name": knob, "vocs": vocs, "formulas": {"transmission": knob}} | steps

    me, path = sit_down(**rig()), tmp_path / "line.yaml"
    sections = [section("a", 2), section("b", 500)]
    write_yaml(path, {"machine": "bench.yaml", "good_tune": {"a": 0.1}, "sections": sections})
    me.window.open_file(path)
    me.wait(lambda: me.session.sections)
    me.press("Start")
    me.wait(lambda: me.session.state and me.session.state.record.id == 2 and len(me.rows) >= 2)
    me.press("STOP")
    me.until_said("1 of 2 sections are tuned")
    me.press("Continue the sequence")
    me.wait(lambda: me.session.state and me.session.state.record.ending is Ending.RUNNING)
    me.press("Finish")
    me.until_ended()
    view = me.tab("Sections")
    assert [cell.text for cell in view.table.content.cells(0)[-2:]] == ["10.0 %", "90.0 %"]
    assert view.overall.text().startswith("2 of 2 sections tuned · overall transmission")
    assert len(me.console.archive.summaries()) == 2


def test_the_twins_hand_over_is_said_until_after_the_run(sit_down, rig, advisor, monkeypatch):
    notice, suggest = f"{HAND_OVER} (it misses), so the default tuner took over", advisor.suggest
    monkeypatch.setattr(
        advisor, "suggest", lambda *a, **k: replace(suggest(*a, **k), notice=notice)
    )
    me = sit_down(**rig())
    me.press("Start")
    me.until_said(f"▲ {notice}")
    me.type(me.panel.steering.budget, "400")
    me.wait(lambda: "400" in me.session.state.record.marks[-1].text)
    me.panel.refresh()
    assert notice in me.panel.strip.text.text()
    me.press("Finish")
    assert [mark.text for mark in me.until_ended().marks].count(notice) == 1
    assert me.panel.strip.text.text().startswith(f"Finished by the operator · {notice}")
