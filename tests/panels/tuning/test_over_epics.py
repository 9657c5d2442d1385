"""The main job, on the real EPICS path."""

from accgui.paths import locate
from accgui.records.runs import Ending
from accgui.shell.widgets import Table


def test_the_doublet_is_tuned_over_channel_access_while_its_rf_is_scored(sit_down, simulator_ioc):
    me = sit_down("rf", machine=simulator_ioc("doublet"))
    live = me.console.station
    me.window.open_file(locate("routine", "doublet"))
    me.until_said("doublet was written for the demo doublet, and this is the live machine")
    me.press("Use it on this machine")
    me.type(me.panel.steering.budget, "25")
    me.press("Start")
    arming = me.dialog().findChild(Table)
    assert [arming.item(row, 0).text() for row in range(arming.rowCount())] == ["Q1", "Q2"]
    assert me.writes == [] and me.session.runner is None

    me.press("Arm 2 knobs")
    record = me.until_ended()
    best = record.evaluations[record.best]
    assert (record.ending, len(record.evaluations)) == (Ending.FINISHED, 25)
    assert best["size"] < record.evaluations[0]["size"] / 2
    assert me.console.station is live and live.spec.backend == "epics"
    assert me.knobs("Q1", "Q2") == {"Q1": best["Q1"], "Q2": best["Q2"]}
    rf = me.window.docks["rf"].panel.session
    me.wait(lambda: rf.snapshot and any(cavity.scored for cavity in rf.snapshot.cavities))
