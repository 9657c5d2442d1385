"""The tab bar."""

import pkgutil
from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QSizePolicy, QTabWidget

from accgui.panels.tuning.polling import Seen
from accgui.panels.tuning.saver import Saver
from accgui.panels.tuning.session import Session
from accgui.shell.widgets import box, guard_wheel, tab_page

_VIEWS = {
    "Progress": "progress:ProgressView",
    "Sections": "sections:SectionsView",
    "Knobs": "knob_table:KnobsView",
    "Set-up": "setup:SetupView",
    "Sensitivity": "sensitivity:SensitivityView",
    "Model": "slices:SlicesView",
    "3-D": "cloud:CloudView",
    "Pareto": "pareto:ParetoView",
    "Evaluations": "evaluations:EvaluationsView",
}


class Tabs(QTabWidget):
    def __init__(self, session: Session, saver: Saver) -> None:
        super().__init__()
        self._session, self._saver = session, saver
        self._views: dict[str, Any] = {}
        self._subject, self._kinds = Seen(), Seen()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        for title in _VIEWS:
            self.addTab(box(tab_page()), title)
        self.currentChanged.connect(lambda: self._current().draw())

    def open(self, title: str) -> Any:
        """Bring a view to the front, and return it."""
        self.setCurrentIndex(list(_VIEWS).index(title))
        return self._current()

    def show_progress(self) -> None:
        if self.tabText(self.currentIndex()) in ("Set-up", "Knobs"):
            self.open("Progress")

    def draw(self) -> None:
        session = self._session
        subject, state = session.subject, session.state
        is_sequence = subject is not None and subject.sequence is not None
        has_front = state is not None and len(state.routine.vocs.objectives) > 1
        if self._kinds.is_new(is_sequence, has_front):
            shown = {"Sections": is_sequence, "Set-up": not is_sequence, "Pareto": has_front}
            if not shown.get(self.tabText(self.currentIndex()), True):
                self.open("Progress")
            for title, is_shown in shown.items():
                self.setTabVisible(list(_VIEWS).index(title), is_shown)
        if self._subject.is_new(subject) and subject and not session.runner:
            if is_sequence:
                self.open("Sections")
            elif subject.draft and not subject.draft.variables:
                self.open("Knobs")
        if self.isVisible():
            self._current().draw()

    def _current(self) -> Any:
        title = self.tabText(self.currentIndex())
        if title not in self._views:
            build: Callable[..., Any] = pkgutil.resolve_name(f"{__package__}.{_VIEWS[title]}")
            extra = [self._saver] * (title == "Set-up")
            self._views[title] = view = build(self._session, *extra)
            guard_wheel(view)
            layout = self.currentWidget().layout()
            assert layout
            layout.addWidget(view)
        return self._views[title]
