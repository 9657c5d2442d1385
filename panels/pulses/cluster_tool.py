"""The six mixture components: their shapes, and the W2 distances between them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView

from accgui.panels.pulses.pulse_view import INTENSITY
from accgui.panels.pulses.session import Session
from accgui.panels.pulses.tool import Tool
from accgui.pulses.mixture import COMPONENTS
from accgui.pulses.shapes import NOMINAL_STEP_PS, TICKS
from accgui.shell.plots import Plot
from accgui.shell.theme import theme
from accgui.shell.widgets import Table, column, label, row


class ClusterTool(Tool):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        plot = Plot("Mean shapes", "nominal time (ps)", INTENSITY)
        plot.lock_view()
        self._curves = [plot.curve(number, 2, antialias=True) for number in range(COMPONENTS)]
        self.table = Table(["Share", *(str(number + 1) for number in range(COMPONENTS))])
        header = self.table.horizontalHeader()
        header.setMinimumSectionSize(30)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.cellClicked.connect(self._pick)
        heading = label("W2 distances (ps). Click a row to pick it.", "hint", wrap=True)
        self.lay_out(row((plot, 4), (column(heading, self.table), 5)))
        session.model_changed.connect(self._draw)
        plot.themed(self._draw)

    def _draw(self) -> None:
        landmarks, weights = self.session.landmarks, self.session.model.clusters.weights
        for curve, profile in zip(self._curves, landmarks.cluster_profiles, strict=True):
            curve.setData(NOMINAL_STEP_PS * TICKS, profile)
        self.table.set_rows(
            [
                [f"{number + 1}: {100 * weights[number]:.0f} %", *(f"{w2:.2f}" for w2 in row)]
                for number, row in enumerate(landmarks.cluster_w2_ps)
            ]
        )
        for number in range(COMPONENTS):
            if cell := self.table.item(number, 0):
                cell.setForeground(theme.colour(number))

    def _pick(self, number: int) -> None:
        means = self.session.model.clusters.means
        self.session.pick_latent(lambda: means[number], f"Mean of cluster {number + 1}")
