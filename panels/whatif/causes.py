"""Which knobs make the prediction what it is."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QComboBox

from accgui.formatting import quantity, with_unit
from accgui.panels.whatif.drawing import fix_view
from accgui.panels.whatif.scene import Answer, Scene, Subject, View
from accgui.records.wording import shortened
from accgui.shell import Console
from accgui.shell.plots import Plot
from accgui.shell.theme import theme
from accgui.shell.widgets import column, label, row, set_tip
from accgui.twin.surrogate.shapley import Attribution, shapley_values
from accgui.twin.surrogate.wording import signed

_REFERENCES = 32
_MOST_BARS = 16


class CausesView(View):
    title = "Why"

    def __init__(self, console: Console, subject: Subject) -> None:
        super().__init__(console, subject)
        self.reference = QComboBox()
        self.reference.addItems(["a typical setting", *["the machine now"] * bool(subject.link)])
        self.reference.currentIndexChanged.connect(self.changed)
        self.sentence = label(role="hint", wrap=True)
        self.plot = Plot("Each knob's share")
        set_tip(self.plot.title, "Shapley values: they add up to the whole difference.")
        self.plot.set_key([("■", 2, "raises it"), ("■", 1, "lowers it")])
        fix_view(self.plot)
        self.plot.item.invertY()
        self.plot.item.showGrid(y=False)
        self.bars = pg.BarGraphItem(x0=0, width=[], y=[], height=0.6, pen=pg.mkPen(None))
        self.plot.item.addItem(self.bars)
        self.plot.line("muted", vertical=True, dashed=False)
        theme.changed.connect(self.changed)
        controls = row(label("Compared with"), self.reference, (self.sentence, 1))
        self.setLayout(column(controls, (self.plot, 1)))

    def work(self, scene: Scene) -> Callable[[], Any]:
        references = scene.model.examples[:_REFERENCES]
        if self.reference.currentIndex() == 1 and scene.now is not None:
            references = scene.now[None]
        return lambda: shapley_values(scene.model, scene.setting, references)

    def draw(self, answer: Answer, result: Attribution) -> None:
        output, shares = answer.scene.output, result.shares[:, answer.scene.focus]
        order = np.argsort(-np.abs(shares))[:_MOST_BARS]
        order = np.sort(order) if len(shares) <= _MOST_BARS else order
        brushes = [theme.colour(2 if share > 0 else 1) for share in shares[order]]
        self.bars.setOpts(width=shares[order], y=np.arange(len(order)), brushes=brushes)
        ticks = [
            f"{shortened(self.subject.inputs[n].name, 24)}   {signed(shares[n], output.unit)}"
            for n in order
        ]
        self.plot.item.getAxis("left").setTicks([list(enumerate(ticks))])
        reach = 1.1 * np.abs(shares).max() or 1
        spare = max(0.6, (6 - len(order)) / 2)
        self.plot.item.setRange(xRange=(-reach, reach), yRange=(-spare, len(order) - 1 + spare))
        self.plot.set_labels(with_unit(f"Change of {output.name}", output.unit), "Knob")
        before = result.baseline[answer.scene.focus]
        self.sentence.setText(
            f"{output.name} goes from {quantity(before, output.unit)} to "
            f"{quantity(before + shares.sum(), output.unit)}."
            + ("" if result.is_exact else " With so many knobs the shares are estimates.")
            + (" They lean on untrusted settings." if result.untrusted > 0.1 else "")
        )
