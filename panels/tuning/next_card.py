"""The tuned knobs at a glance and, in manual assist, the decision on the next move."""

from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QWidget

from accgui.formatting import with_unit
from accgui.panels.tuning.assist import Assist
from accgui.panels.tuning.knobs import Knobs, KnobView, typed_number
from accgui.panels.tuning.polling import Seen
from accgui.panels.tuning.session import Session
from accgui.shell.lazy_table import Cell, LazyTable
from accgui.shell.widgets import GAP, box, button, column, label, row, set_look


class NextCard(QWidget):
    def __init__(self, session: Session, assist: Assist) -> None:
        super().__init__()
        self._session, self._assist = session, assist
        self._inputs, self._shown = Seen(), Seen()
        self.table = LazyTable(shares_width=True)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.table.setMinimumHeight(60)
        self.expected = label(wrap=True, tip="The model's prediction, with its 95 % interval")
        self.accept = button("Accept", self._accept, "primary", "Move, and measure (Ctrl+Return)")
        self._own = button("", self._toggle_own, tip="Or click a value under Next, and type")
        self._skip = button("Skip", assist.skip, tip="Ask for a different suggestion")
        self._measure = button("Measure here", assist.measure_here, tip="Nothing is moved")
        choices = row((self.accept, 1), (self._skip, 1)), row((self._own, 1), (self._measure, 1))
        layout = column(self.expected, *choices)
        layout.setSpacing(GAP - 3)
        self._decision = box(layout, card=True)
        set_look(self._decision, tone="accent")
        self.setLayout(column(self._decision, (self.table, 1)))

    def draw(self) -> None:
        session, assist = self._session, self._assist
        is_manual = session.is_manual and not (session.subject and session.subject.sequence)
        self._decision.setVisible(is_manual)
        if is_manual:
            self._draw_decision()
        station = session.station
        inputs = (*session.settings, assist.offered, assist.own or None, session.cursor)
        if self._inputs.is_new(session.state, station and station.monitor.latest, *inputs):
            view = Knobs(session).view()
            best = session.state and (session.state.record.id, session.state.record.best)
            if self._shown.is_new(view.readings, view.next or None, str(best), *inputs):
                self._draw_table(view)

    def _draw_decision(self) -> None:
        assist = self._assist
        text, tone = assist.expectation()
        self.expected.setText(text)
        set_look(self.expected, tone=tone)
        self.accept.setText("Try my point" if assist.own else "Accept")
        self._own.setText("Undo my edits" if assist.own else "My own point")
        self.accept.setEnabled(assist.offered is not None and not assist.mistakes())
        for choice in (self._own, self._skip, self._measure):
            choice.setEnabled(assist.offered is not None)

    def _draw_table(self, view: KnobView) -> None:
        assist, state, cursor = self._assist, self._session.state, self._session.cursor
        names = list(view.draft.variables) if view.draft else []
        own, mistakes, can_edit = assist.own, assist.mistakes(), assist.offered is not None
        is_picked = state is not None and cursor is not None and not (can_edit or view.next)
        last = state.record.evaluations[cursor or 0].values if state and is_picked else view.next
        units = {view.unit(name) for name in names}
        shared = units.pop() if len(units) == 1 else ""

        def cells(index: int) -> list[Cell]:
            name = names[index]
            return [
                Cell(with_unit(name, "" if shared else view.unit(name))),
                view.now_cell(name),
                Cell(view.text(name, view.best.get(name))),
                Cell(
                    view.text(name, (own or last).get(name)),
                    "alarm" if name in mistakes else "accent" * can_edit,
                    on_edit=(lambda text: assist.edit(name, typed_number(text)))
                    if can_edit
                    else None,
                ),
            ]

        final = f"No. {(cursor or 0) + 1}" if is_picked else "Next ✎" if can_edit else "Next"
        headings = (with_unit("Knob", shared), "Now", "Best", final)
        self.table.follow_rows(names, headings, len(names), cells)
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.table.setColumnWidth(0, self.width() * 3 // 10)

    def _accept(self) -> None:
        self.accept.setFocus()  # a value that is still being typed counts
        self._assist.accept()

    def _toggle_own(self) -> None:
        if self._assist.own:
            self._assist.discard_own()
        else:
            self._assist.start_from_here()
