"""Picking, building and saving routines. The numbered faults are Badger's."""

from pathlib import Path

from PySide6.QtCore import QPoint, Qt

from accgui.documents import write_yaml
from accgui.tuning.routine import load_routine


def add_row(me, title, *entries):
    editor = me.tab("Set-up").lists[title]
    me.click(editor.add)
    me.qtbot.wait(1)
    for each, entry in zip(list(editor.rows.values())[-1], entries, strict=False):
        if each.field.is_tick:
            me.click(each.widget, QPoint(6, each.widget.height() // 2))
        elif each.field.choices:
            me.choose(each.widget, entry)
        else:
            me.type(each.widget, entry)


def test_fault_8_a_routine_is_built_saved_and_run_with_no_yaml(sit_down, rig, home):
    me = sit_down(machine=rig()["machine"])
    assert "Tick the knobs" in me.panel.headline.detail.text()
    me.click_cell(me.tab("Knobs").table, 0, 0, on_tick=True)
    add_row(me, "Readings by channel", "a:GET", "seen", "A")
    add_row(me, "Formulas", "miss", "abs(sen - 2)")
    add_row(me, "Objectives", "miss")
    setup = me.tab("Set-up")
    assert "unknown reading 'sen'; did you mean 'seen'?" in setup.verdict.text()
    assert not me.panel.toolbar.start.isEnabled()
    me.type(next(iter(setup.lists["Formulas"].rows.values()))[1].widget, "abs(seen - 2)")
    add_row(me, "Constraints", "seen", "below", "9", True)
    add_row(me, "Constraints", "seen", "above", "-9")
    assert "seen appears twice" in setup.verdict.text()
    me.type(list(setup.lists["Constraints"].rows.values())[1][0].widget, "miss")
    me.choose(setup.inputs["generator.name"].widget, "Xopt: random")
    for key, text in {"name": "mine", "settle": "0", "shots": "2", "max_travel": "5"}.items():
        me.type(setup.inputs[key].widget, text)
    me.type(me.panel.steering.budget, "3")
    me.press("Save")
    me.settle()

    saved = load_routine(home / "routines" / "mine.yaml")
    assert saved.vocs.constraints == {"seen": ("LESS_THAN", 9), "miss": ("GREATER_THAN", -9)}
    assert (saved.critical, saved.shots, saved.max_travel) == (["seen"], 2, 0.05)
    me.choose(me.panel.toolbar.picker, "New routine")
    me.choose(me.panel.toolbar.picker, "mine")
    me.press("Start")
    assert me.until_ended().evaluations[0]["miss"] == 2 and len(me.rows) == 3


def test_the_form_loses_no_key(sit_down, rig):
    files = rig(
        vocs={
            "variables": {"a": [-1.23456789, 8], "b": [-8, 8]},
            "objectives": {"cost": "MAXIMIZE"},
            "constraints": {"rate": ["LESS_THAN", 1.5e-9]},
            "constants": {"k": 2},
            "observables": ["rate_net"],
        },
        critical=["rate"],
        generator={"name": "ucb", "beta": 1.234, "n_interpolate_points": 3, "custom": {"x": "1"}},
        readings={"rate": {"channel": "c:GET", "unit": "1/s", "on_change": True}},
        around_now={"a": {"delta": 0.123456789}},
        frozen=["b"],
        initial={"points": [{"a": 0.123456789012, "b": -1}], "nearby": 2, "spread": 0.07},
        stop={"seconds": 30, "target": 0, "converged": 9},
        background={"rate": {"half_lives": [1.8, 14.5], "shutter": "c", "closed": 1, "samples": 5}},
        **{"shots": 2, "finish": "stay", "hold_limit": 9, "max_travel": 0.29, "warm_start": [4, 7]},
    )
    before = load_routine(files["routine"])
    me = sit_down(**files)
    me.tab("Knobs")
    setup = me.tab("Set-up")
    me.click(setup.more.toggle)
    for editor in setup.lists.values():  # a row added and removed makes it write all its rows
        me.click(editor.add)
        me.click(list(editor.rows)[-1].layout().itemAt(len(editor.listing.columns)).widget())
    for each in setup.inputs.values():
        me.qtbot.keyClick(each.widget, Qt.Key.Key_Return)
    Path(files["routine"]).unlink()
    me.press("Save")
    me.settle()
    assert load_routine(files["routine"]).document() == before.document()


def test_faults_9_and_10_a_relative_range_has_width_and_holds_the_start(sit_down, rig):
    start = {"a": 0, "b": 7.99999951}
    vocs = {"variables": {"a": [-8, 8], "b": [-8, start["b"]]}, "objectives": {"cost": "MINIMIZE"}}
    me = sit_down(**rig(start=start, vocs=vocs, budget=3, generator="random"))
    knobs = me.tab("Knobs")
    me.choose(knobs.editor.kind, "Now ± % of its value")
    assert [cell.text for cell in knobs.table.content.cells(0)[6:8]] == ["−0.800", "0.800"]
    me.click_cell(knobs.table, 1, 2)
    me.type(knobs.editor.low, "7")
    me.press("Start")
    assert me.until_ended().start == start
    assert me.session.state.routine.vocs.variables == {"a": (-0.8, 0.8), "b": (7, start["b"])}


def test_two_hundred_knobs_are_filtered_and_kept_inside_their_limits(sit_down, rig):
    me = sit_down(**rig(knobs=["a", "b", *(f"Q{n}" for n in range(198))]))
    knobs = me.tab("Knobs")
    me.qtbot.keyClicks(knobs.filter, "q19")
    me.press("Tick all shown")
    me.panel.refresh()
    assert (knobs.table.model().rowCount(), knobs.count.text()) == (9, "11 of 200 knobs tuned")

    slider, middle = knobs.editor.slider, knobs.editor.slider.height() // 2
    me.qtbot.mousePress(slider, Qt.MouseButton.LeftButton, pos=QPoint(6, middle))
    me.qtbot.mouseMove(slider, QPoint(slider.width() // 2, middle))
    me.qtbot.mouseRelease(
        slider, Qt.MouseButton.LeftButton, pos=QPoint(slider.width() // 2, middle)
    )
    me.panel.refresh()
    me.type(knobs.editor.high, "50")
    low, high = me.session.draft.routine.vocs.variables["Q19"]
    assert -1 < low < 1 and high <= 10

    me.console.station.faults.set_fault("disconnect", True)
    me.wait(lambda: knobs.table.content.cells(0)[3].tone == "alarm")
    assert "disconnected" in knobs.table.content.cells(0)[3].text


def test_only_a_simulator_is_opened_unasked(sit_down, rig, tmp_path):
    me, other = sit_down(**rig()), rig("other")
    me.console.routine_requested.emit(Path(other["routine"]))
    me.wait(lambda: me.console.station.spec.name == "other" and me.console.is_ready)
    assert me.session.subject.name == "other bowl"

    live = rig("live")
    write_yaml(Path(live["machine"]), {"name": "live", "backend": "epics"})
    me.window.open_file(Path(live["routine"]))
    me.until_said("live bowl was written for live.yaml")
    me.settle()
    assert me.console.station.spec.name == "other" and not me.panel.toolbar.start.isEnabled()


def test_foreign_files_are_left_to_history_and_bad_ones_name_their_key(sit_down, rig, tmp_path):
    files = rig()
    me, path = sit_down(**files), tmp_path / "dropped.yaml"
    for foreign in ({"environment": {"name": "lcls"}}, {"evaluator": {"function": "f"}}):
        write_yaml(path, {"vocs": {"variables": {"a": [0, 1]}}, **foreign})
        assert not me.panel.open_file(path)
    assert not me.panel.open_file(Path(files["machine"]))
    assert me.panel.open_file(Path(rig("typo", budgt=3)["routine"]))
    me.wait(lambda: "did you mean 'budget'" in me.window.messages.strip.text.text())
    assert me.panel.toolbar.start.isEnabled() and me.session.subject.name == "bench bowl"


def test_a_second_objective_brings_a_tuner_that_takes_two(sit_down, rig):
    me = sit_down(**rig())
    add_row(me, "Objectives", "c", "maximise")
    routine = me.session.draft.routine
    assert (routine.generator.name, routine.vocs.objectives["c"]) == ("mobo", "MAXIMIZE")
    me.press("Revert")
    me.wait(lambda: me.session.draft.routine.generator.name == "default")


def test_the_twin_cannot_be_chosen_without_a_model(sit_down, rig):
    menu = sit_down(**rig()).tab("Set-up").inputs["generator.name"].widget
    twin, default = (menu.model().item(menu.findText(text)) for text in ("Digital twin", "Default"))
    assert default.isEnabled() and not twin.isEnabled()
    assert "the machine file has no model block" in twin.toolTip()
