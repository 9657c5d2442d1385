"""The plots and tables, on archived runs. The numbered faults are Badger's."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtWidgets import QWidget

from accgui.panels.tuning.views.sensitivity import cell_colour


def bowl(count, seed, scale=1.0, noise=0.0):
    rng = np.random.default_rng(seed)
    return [
        {"a": a, "b": b, "cost": scale * (20 + (a - 3) ** 2 + (b + 2) ** 2) + rng.normal(0, noise)}
        for a, b in rng.uniform(-8, 8, (count, 2)).tolist()
    ]


def pixel(plot, x, y):
    return plot.view.mapFromScene(plot.item.getViewBox().mapViewToScene(QPointF(x, y)))


def test_fault_13_every_view_follows_the_run_on_show_with_no_machine(sit_down, archived):
    me = sit_down()
    for rows in (bowl(12, 1), bowl(9, 2, scale=1000)):
        me.show_run(archived(me.console.archive, rows))
        costs = [row["cost"] for row in rows]
        assert me.session.cursor is None and not me.panel.best.go.isEnabled()
        assert me.tab("Progress").objective.measured.yData.tolist() == costs
        correlation = np.corrcoef([row["a"] for row in rows], costs)[0, 1]
        assert me.tab("Sensitivity").heatmap.matrix[0, 2] == pytest.approx(correlation)
        assert len(me.tab("3-D").dots.data) == len(rows)
        model = me.tab("Model")
        me.wait(model.wish.isVisible)
        assert min(costs) / 2 < model.mean.yData.min() < 2 * min(costs)
        assert model.image.image.ndim == 2 and model.acquisition.yData.max() <= 1
        table = me.tab("Evaluations").table
        assert table.model().rowCount() == len(rows)
        me.click_cell(table, 4, 1)


def test_fault_14_best_shows_measured_and_modelled_apart(sit_down, archived):
    me = sit_down()
    repeats = [{"a": 3.0, "b": -2.0, "cost": cost} for cost in (22.0, 18.0, 21.0, 12.0, 23.0)]
    me.show_run(archived(me.console.archive, bowl(15, 3, noise=3) + repeats))
    card = me.panel.best
    me.wait(lambda: " to " in card.modelled.text())
    assert card.measured.text() == "12.0"
    assert float(card.modelled.text().split()[0]) > 14
    assert me.tab("Progress").objective.star.yData.tolist() == [12]


def test_one_cursor_links_the_plots_and_the_table(sit_down, archived):
    me, rows = sit_down(), bowl(12, 4)
    me.show_run(archived(me.console.archive, rows))
    progress = me.tab("Progress")
    me.qtbot.wait(50)
    me.click(progress.knobs.view.viewport(), pixel(progress.knobs, 7, 50))
    me.panel.refresh()
    assert progress.objective.ring.xData.tolist() == [7]
    assert me.tab("Evaluations").table.selectionModel().selectedRows()[0].row() == 6

    cloud = me.tab("3-D")
    before, canvas = cloud.plot.ring.xData.copy(), cloud.plot.view.viewport()
    me.qtbot.mousePress(canvas, Qt.MouseButton.LeftButton, pos=QPoint(100, 100))
    for x in (130, 160):
        me.qtbot.wait(30)
        me.qtbot.mouseMove(canvas, QPoint(x, 100))
    me.qtbot.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=QPoint(160, 100))
    me.panel.refresh()
    assert cloud.plot.ring.xData != before and me.session.cursor == 6


def test_the_heatmap_copes_with_many_knobs_and_a_constant_one(sit_down, archived):
    me, names = sit_down(), [f"K{n}" for n in range(15)]
    table = np.random.default_rng(0).uniform(-8, 8, (30, 15)) * ([1] * 14 + [0])
    rows = [dict(zip(names, r, strict=True)) | {"cost": r[0] - r[1]} for r in table.tolist()]
    me.show_run(archived(me.console.archive, rows, variables=names))
    view = me.tab("Sensitivity")
    me.wait(lambda: len(view.bars.opts["width"]) == 15)
    with_cost = view.heatmap.matrix[view.heatmap.names.index("cost")]
    rising, falling = cell_colour(with_cost[0]), cell_colour(with_cost[1])
    assert rising.red() > rising.blue() and falling.blue() > falling.red()
    assert np.isnan(with_cost[14]) and np.isfinite(with_cost[:14]).all()
    ticks = view.relevance.item.getAxis("left")._tickLevels[0]
    assert {name for _, name in ticks[:2]} == {"K0", "K1"}


def test_the_front_leaves_out_beaten_and_infeasible_points(sit_down, archived):
    me = sit_down()
    points = [(1, 5, 0), (2, 3, 0), (3, 4, 0), (0.5, 1, 9)]
    rows = [{"a": c, "b": s, "cost": c, "spread": s, "loss": loss} for c, s, loss in points]
    vocs = {
        "variables": {"a": [-8, 8], "b": [-8, 8]},
        "objectives": {"cost": "MINIMIZE", "spread": "MINIMIZE"},
        "constraints": {"loss": ["LESS_THAN", 2]},
    }
    routine = {"vocs": vocs, "generator": "mobo"}
    me.show_run(archived(me.console.archive, rows, routine=routine, best=None))
    assert me.tab("Pareto").front.xData.tolist() == [1, 2]
    assert me.tab("Progress").other.limit.value() == 2


def test_an_idle_panel_paints_nothing_and_asks_nothing(sit_down, rig, archived, monkeypatch):
    class Paints(QObject):
        def eventFilter(self, watched, event):
            painted.extend([watched] * (event.type() == QEvent.Type.Paint))
            return False

    me, painted, watcher = sit_down(**rig()), [], Paints()
    monkeypatch.setattr(me.session.advisor, "insight", lambda *_: painted.append("insight"))
    me.show_run(archived(me.console.archive, bowl(8, 5)))
    me.wait(lambda: " to " in me.panel.best.modelled.text())
    me.wait(lambda: all(choice.isEnabled() for choice in me.panel.strip._buttons))
    me.qtbot.wait(300)
    for widget in me.panel.findChildren(QWidget):
        widget.installEventFilter(watcher)
    polled = me.console.station.monitor.latest
    me.wait(lambda: me.console.station.monitor.latest is not polled)
    me.qtbot.wait(100)
    assert painted == []
