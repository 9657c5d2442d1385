"""What keeps a frame cheap."""

import numpy as np
import pytest

from accgui.shell.plot_items import Canvas
from accgui.shell.plots import Plot
from accgui.shell.widgets import STRETCH, Headline, box, column


@pytest.fixture
def paints(monkeypatch):
    seen, paint = [], Canvas.paintEvent
    monkeypatch.setattr(Canvas, "paintEvent", lambda *a: (seen.append(1), paint(*a))[1])
    return seen


def test_a_plot_is_painted_once_for_new_data_and_not_for_the_same(qtbot, qapp, paints):
    qtbot.addWidget(plot := Plot("Title", "x", "y"))
    plot.item.getAxis("left").setWidth(60)
    curve, x = plot.curve("accent"), np.arange(5.0)
    plot.resize(400, 300)
    plot.show()

    def paints_for(y):
        paints.clear()
        plot.set_labels("x", "y")
        curve.setData(x, y)
        for _ in range(10):
            qapp.processEvents()
        return len(paints)

    paints_for(y := x.copy())
    assert paints_for(y) == 0
    y *= 2  # in place
    assert paints_for(y) == 1
    assert plot.item.viewRange()[1][1] > 8


def test_a_headline_grows_with_its_text_and_shrinks_again(qtbot):
    headline = Headline()
    qtbot.addWidget(page := box(column(headline, STRETCH)))
    page.resize(400, 600)
    page.show()
    headline.say("Short", "One line")
    for _ in range(10):  # each nested layout takes a turn of the event loop to settle
        qtbot.wait(1)
    least = headline.height()
    headline.say("Short", "Many words. " * 30)
    qtbot.waitUntil(lambda: headline.height() > least + 2 * headline.fontMetrics().height())
    assert headline.detail.height() >= headline.detail.heightForWidth(headline.width())
    headline.say("Short", "One line")
    qtbot.waitUntil(lambda: headline.height() == least)
