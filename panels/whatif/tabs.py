"""The tabs, each built only when it is first shown."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QTabWidget

from accgui.panels.whatif.causes import CausesView
from accgui.panels.whatif.explore import ExploreView
from accgui.panels.whatif.live import LiveView
from accgui.panels.whatif.maps import MapView
from accgui.panels.whatif.quality import QualityView
from accgui.panels.whatif.scenarios import ScenariosView
from accgui.panels.whatif.scene import Subject, View
from accgui.panels.whatif.twin.beam_line import BeamLineView
from accgui.panels.whatif.twin.errors import ErrorsView
from accgui.records.wording import shortened
from accgui.shell import Console
from accgui.shell.widgets import box, guard_wheel, label, row, tab_page

VIEWS: list[type[View]] = [
    BeamLineView,
    ErrorsView,
    ExploreView,
    MapView,
    ScenariosView,
    CausesView,
    QualityView,
    LiveView,
]


class Tabs(QTabWidget):
    view_built = Signal(object)

    def __init__(self, console: Console, subject: Subject) -> None:
        super().__init__()
        self._console, self._subject = console, subject
        self._kinds = [kind for kind in VIEWS if kind.suits(subject.model)]
        self._views: dict[int, View] = {}
        self._pages = [tab_page() for _ in self._kinds]
        for kind, page in zip(self._kinds, self._pages, strict=True):
            self.addTab(box(page), kind.title)
        self.output = QComboBox()
        self.output.addItems([shortened(output.name, 30) for output in subject.outputs])
        self.setCornerWidget(box(row(label("Show"), self.output)), Qt.Corner.TopRightCorner)
        guard_wheel(self)

    def view(self) -> View:
        """The one in front."""
        number = self.currentIndex()
        if number not in self._views:
            view = self._views[number] = self._kinds[number](self._console, self._subject)
            self._pages[number].addWidget(view)
            guard_wheel(view)
            self.view_built.emit(view)
        return self._views[number]

    def open(self, title: str) -> View:
        self.setCurrentIndex([kind.title for kind in self._kinds].index(title))
        return self.view()
