"""The map: hover to preview, click to pick, drag to decode."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QGraphicsItem, QLabel

from accgui.panels.pulses.colouring import CHOICES, colouring, picture
from accgui.panels.pulses.session import Session
from accgui.pulses.morphing import Morph
from accgui.shell.plots import Colour, Plot, pen
from accgui.shell.theme import theme
from accgui.shell.widgets import Steady, label, set_tip

_REACH_PX = 6
_MOST_MEASURED_MARKS = 2000
_TRAJECTORY_TIP = (
    "Each family's bare envelope (◆) and its way along the fibre. Dashed: super-Gaussians of "
    "rising order, from the Gaussian to the flat-top."
)


class MapView(Plot):
    hovered = Signal(object)
    """The index of the simulated pulse under the cursor, or None."""

    def __init__(self, session: Session) -> None:
        super().__init__("Map of pulse shapes", "component 1 (σ)", "component 2 (σ)")
        self._session, self._box = session, self.item.getViewBox()
        self._is_stale = True
        self._pressed_at: QPointF | None = None
        self._hovered: int | None = None
        # A fixed width, or the map would shift under the cursor as its tick labels change.
        self.item.getAxis("left").setWidth(4 * self.fontMetrics().height())
        self._add_controls()
        self._add_items()
        self._box.sigRangeChanged.connect(self._invalidate)
        self._box.sigResized.connect(self._invalidate)
        self.view.viewport().installEventFilter(self)
        self.view.viewport().setCursor(Qt.CursorShape.CrossCursor)
        session.changed.connect(self._mark_current)
        session.measured_changed.connect(self._mark_measured)
        session.model_changed.connect(self._restyle)
        self.themed(self._restyle)

    def refresh(self) -> None:
        if self._is_stale and self._box.width() > 2 and self._box.height() > 2:
            self._is_stale = False
            area, size = self._box.viewRect(), (int(self._box.width()), int(self._box.height()))
            image = picture(self._session.model.atlas.places, self._rgb, area, size)
            self.cloud.setImage(image, autoLevels=False, rect=area)

    def show_paths(self, morph: Morph | None) -> None:
        components = self._session.model.atlas.components
        for curve, path in zip(self._paths, morph[:2] if morph else (None, None), strict=True):
            curve.setData(components(path.latents)[:, :2] if path else np.empty((0, 2)))
        self._has_paths = morph is not None
        self._show_landmarks()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The left button is ours. Zooming and panning with the others stay with pyqtgraph."""
        if event.type() == QEvent.Type.Leave:
            self._hover(None)
        if not isinstance(event, QMouseEvent):
            return False
        at, left = event.position(), Qt.MouseButton.LeftButton
        is_inside = self._box.sceneBoundingRect().contains(at)
        if event.button() == left and event.type() == QEvent.Type.MouseButtonRelease:
            was_ours, self._pressed_at = self._pressed_at is not None, None
            return was_ours
        if event.button() == left and is_inside and not self.item.autoBtn.isUnderMouse():
            self._press(at)
            return True
        if self._pressed_at is not None and event.buttons() & left:
            if (at - self._pressed_at).manhattanLength() > 2:
                self._pressed_at = QPointF(-99, -99)  # from now on, every move is a drag
                self._session.pick_place(*self._place(at))
            return True
        self._hover(self._pulse_near(at) if is_inside and not event.buttons() else None)
        return False

    def _press(self, at: QPointF) -> None:
        self._pressed_at = at
        self._hover(None)
        if (index := self._pulse_near(at)) is None:
            self._session.pick_place(*self._place(at))
        else:
            self._session.pick_simulated(index)

    def _place(self, at: QPointF) -> tuple[float, float]:
        area, point = self._box.viewRect(), self._box.mapSceneToView(at)
        x, y = np.clip(point.toTuple(), area.topLeft().toTuple(), area.bottomRight().toTuple())
        return float(x), float(y)

    def _pulse_near(self, at: QPointF) -> int | None:
        offsets = (self._session.model.atlas.places - self._place(at)) / self._box.viewPixelSize()
        squares = np.square(offsets).sum(axis=1)
        return int(squares.argmin()) if squares.min() <= _REACH_PX**2 else None

    def _hover(self, index: int | None) -> None:
        if index != self._hovered:
            self._hovered = index
            self.hovered.emit(index)

    def _add_controls(self) -> None:
        self.colour_by = QComboBox()
        self.colour_by.addItems(CHOICES)
        set_tip(self.colour_by, "Fill is the pulse's energy at a fixed peak and support.")
        self.colour_by.currentIndexChanged.connect(self._restyle)
        self.trajectories = QCheckBox("Trajectories")
        self.trajectories.setChecked(True)
        set_tip(self.trajectories, _TRAJECTORY_TIP)
        self.trajectories.toggled.connect(self._show_landmarks)
        for control in (self.trajectories, label("Colour by", "hint"), self.colour_by):
            self.header.addWidget(control)
        self.legend = QLabel()
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self.legend.setWordWrap(True)
        self.legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = self.layout()
        assert layout is not None
        layout.addWidget(Steady(self.legend, 200))

    def _add_items(self) -> None:
        self.cloud = pg.ImageItem()
        self.item.addItem(self.cloud, ignoreBounds=True)
        landmarks = self._session.landmarks
        self._fibre_paths = [self._outlined(family) for family in range(len(landmarks.fibre_paths))]
        self._order_path = self._outlined("text", dashed=True)
        self._envelopes = self._marks()
        self._numbers = [pg.TextItem(anchor=(0.5, 0.5)) for _ in landmarks.cluster_places]
        for number in self._numbers:
            number.setZValue(1)
            self.item.addItem(number, ignoreBounds=True)
        self._paths = [self._outlined("text", dashed) for dashed in (True, False)]
        self._has_paths = False
        self._measured, self._target, self.cursor_mark = self._marks(), self._marks(), self._marks()
        places = self._session.model.atlas.places
        low, high = np.quantile(places, (0.0005, 0.9995), axis=0)
        self._box.setRange(xRange=(low[0], high[0]), yRange=(low[1], high[1]), padding=0.05)
        self._box.setLimits(xMin=-20, xMax=20, yMin=-20, yMax=20, minXRange=0.01, minYRange=0.01)
        self.item.addItem(pg.PlotCurveItem(*np.array([low, high]).T, pen=None))  # for "view all"

    def _outlined(self, colour: Colour, dashed: bool = False) -> Any:
        """A curve that stays readable over the points."""
        curve = self.curve(colour, 2, dashed, antialias=True)
        self.themed(lambda: curve.setShadowPen(pen("surface", 5)))
        curve.curve.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)  # slow to stroke
        return curve

    def _marks(self) -> Any:
        marks = pg.ScatterPlotItem(antialias=True)
        self.item.addItem(marks, ignoreBounds=True)
        return marks

    def _invalidate(self) -> None:
        self._is_stale = True

    def _restyle(self) -> None:
        self._rgb, key = colouring(self._session.model.atlas, self.colour_by.currentText())
        self.legend.setText(
            " &nbsp; ".join(
                f'<nobr><span style="color:{colour.name()}">●</span> {text}</nobr>'
                for colour, text in key
            )
        )
        self._is_stale = True
        self._draw_landmarks()
        self._show_landmarks()
        self._mark_current()
        self._mark_measured()

    def _draw_landmarks(self) -> None:
        landmarks = self._session.landmarks
        for curve, places in zip(self._fibre_paths, landmarks.fibre_paths, strict=True):
            curve.setData(places)
        self._order_path.setData(landmarks.order_path)
        starts = np.array([places[0] for places in landmarks.fibre_paths])
        brushes = [theme.colour(family) for family in range(len(starts))]
        self._envelopes.setData(
            pos=starts, symbol="d", size=17, brush=brushes, pen=pen("text", 1.5)
        )
        for index, number in enumerate(self._numbers):
            number.setText(f" {index + 1} ", theme.colour("text"))
            number.fill, number.border = pg.mkBrush(theme.colour("surface")), pen(index, 2)
            number.setPos(*landmarks.cluster_places[index])

    def _show_landmarks(self) -> None:
        is_clustered = self.colour_by.currentText() == "Cluster"
        for item in (*self._fibre_paths, self._order_path, self._envelopes):
            item.setVisible(self.trajectories.isChecked() and not (self._has_paths or is_clustered))
        for number in self._numbers:
            number.setVisible(is_clustered)

    def _mark_current(self) -> None:
        current, target = self._session.current, self._session.target
        symbol, ink = ("o", "text") if current.is_populated else ("x", "warning")
        fill = theme.colour("surface", 0.5) if current.is_populated else theme.colour(ink)
        ring = pen(ink, 3 if current.is_populated else 1)
        self.cursor_mark.setData(pos=[current.place], symbol=symbol, size=18, pen=ring, brush=fill)
        places = [target.place] if target else np.empty((0, 2))
        star = theme.colour("good")
        self._target.setData(pos=places, symbol="star", size=22, pen=pen("text"), brush=star)

    def _mark_measured(self) -> None:
        measured = self._session.measured
        thinned = measured[:: len(measured) // _MOST_MEASURED_MARKS + 1]
        places = np.array([placement.place for placement in thinned]).reshape(-1, 2)
        fill = theme.colour("text")
        self._measured.setData(pos=places, symbol="s", size=6, pen=pen("surface"), brush=fill)
