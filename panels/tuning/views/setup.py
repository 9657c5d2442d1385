"""Builds a routine by a form."""

import functools

from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QWidget

from accgui.panels.tuning import form
from accgui.panels.tuning.commands import attempt
from accgui.panels.tuning.draft import Draft
from accgui.panels.tuning.listings import LISTINGS, Listing, Row
from accgui.panels.tuning.polling import Seen
from accgui.panels.tuning.saver import Saver
from accgui.panels.tuning.session import Session
from accgui.panels.tuning.views.inputs import Input, ListingEditor
from accgui.shell.widgets import (
    GAP,
    STRETCH,
    Fold,
    box,
    button,
    column,
    label,
    row,
    scrolling,
    set_look,
    set_tip,
)
from accgui.tuning import plan


class SetupView(QWidget):
    def __init__(self, session: Session, saver: Saver) -> None:
        super().__init__()
        self._session = session
        self._loaded, self._tuner, self._edited = Seen(), Seen(), Seen()
        self.inputs: dict[str, Input] = {}
        self.lists = {each.title: ListingEditor(each, self._store_rows) for each in LISTINGS}
        self.verdict = label()
        self.verdict.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._revert = button("Revert", saver.revert, tip="Drop the edits, and read the file again")
        self._saving = (
            button("Save", saver.save, tip="Keep it among your own routines, under its name"),
            button("Save as…", saver.save_as, tip="Write it to a file of your choice"),
        )
        common = [each for each in self.lists.values() if each.listing.is_common]
        rare = box(column(*(each for each in self.lists.values() if each not in common)))
        self.more = Fold("Backgrounds, initial points and more", rare)
        aims = column(*common, self.more, STRETCH)
        aims.setSpacing(GAP + 4)
        self._body = box(row((box(aims, card=True), 5), (self._build_fields(), 3)))
        name = self._input("name", form.NAME)
        foot = row((self.verdict, 3), label("Name"), (name, 1), *self._saving, self._revert)
        self.setLayout(column((scrolling(self._body), 1), foot))

    def draw(self) -> None:
        session = self._session
        draft = session.subject.draft if session.subject else None
        self._body.setEnabled(draft is not None)
        if draft is None:
            return
        is_other = self._loaded.is_new(draft)
        if is_other:
            draft.forget_mistakes()
        is_other_tuner = self._tuner.is_new(draft.get("generator.name"))
        for title, editor in self.lists.items():
            if is_other or (is_other_tuner and title == "Tuner settings"):
                editor.load(editor.listing.rows(draft))
        inputs = (session.runner, session.can_edit, session.problem, session.station)
        if self._edited.is_new(draft, draft.revision, *inputs):
            self._draw_fields(draft, is_other)
            self._draw_lists(draft)
            self._draw_foot(draft)

    def _build_fields(self) -> QFrame:
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        for title, fields in form.FIELDS.items():
            grid.addWidget(label(title, "heading"), grid.rowCount(), 0, 1, 3)
            for key, field in fields.items():
                line = grid.rowCount()
                grid.addWidget(label(field.title, tip=field.tip), line, 0)
                grid.addWidget(self._input(key, field), line, 1, 1, 1 if field.unit else 2)
                if field.unit:
                    grid.addWidget(label(field.unit, "hint"), line, 2)
        grid.setColumnStretch(1, 1)
        return box(column(grid, STRETCH), card=True)

    def _input(self, key: str, field: form.Field) -> QWidget:
        self.inputs[key] = Input(field, functools.partial(self._store_field, key), is_eager=False)
        return self.inputs[key].widget

    def _draw_fields(self, draft: Draft, is_other: bool) -> None:
        session = self._session
        for key, each in self.inputs.items():
            each.widget.setEnabled(session.can_edit and (not session.runner or key in form.MID_RUN))
            if is_other or not each.widget.hasFocus():
                each.show(draft.get(key))
        self.inputs["generator.name"].withhold("twin", self._why_no_twin(draft))

    def _why_no_twin(self, draft: Draft) -> str:
        model = self._session.station.spec.model if self._session.station else None
        if draft.routine is None:
            return "" if model else "The twin needs a model block in the machine file"
        obstacle = plan.twin_obstacle(draft.routine, model)
        return obstacle and f"The twin cannot tune this routine: {obstacle}"

    def _draw_lists(self, draft: Draft) -> None:
        spec = self._session.station.spec if self._session.station else None
        nets = [plan.net_names(counter)[0] for counter in draft.get("background")]
        outputs = [*draft.get("formulas"), *nets, *draft.get("readings")]
        names = {
            "outputs": list(dict.fromkeys([*outputs, *(spec.readings if spec else ())])),
            "knobs": list(spec.knobs if spec else ()),
        }
        for editor in self.lists.values():
            editor.setEnabled(self._session.runner is None)
            for each in (each for inputs in editor.rows.values() for each in inputs):
                if each.field.suggests:
                    each.suggest(names[each.field.suggests])

    def _draw_foot(self, draft: Draft) -> None:
        session, subject = self._session, self._session.subject
        ready = "Greyed settings wait for the next run." if session.runner else "Ready to start."
        self.verdict.setText(f"▲ {session.problem}" if session.problem else ready)
        set_tip(self.verdict, session.problem)
        set_look(self.verdict, tone="warning" if session.problem else "muted")
        self._revert.setEnabled(
            bool(subject and subject.path and subject.is_edited) and not session.runner
        )
        for each in self._saving:
            each.setEnabled(draft.routine is not None)

    def _store_field(self, key: str) -> None:
        session, each = self._session, self.inputs[key]
        value, draft = each.value(), session.subject.draft if session.subject else None
        if draft and each.field.show(value) != each.field.show(draft.get(key)):
            draft.is_tuner_open &= key != "generator.name"
            attempt(lambda: session.edit(lambda edited: form.set_field(edited, key, value)))
            each.show(draft.get(key))

    def _store_rows(self, listing: Listing, rows: list[Row]) -> None:
        attempt(lambda: self._session.edit(lambda draft: listing.write(draft, rows)))
