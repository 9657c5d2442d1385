"""Asks what the outputs should be."""

from collections.abc import Callable

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from accgui.errors import InputError
from accgui.panels.whatif.scene import Subject
from accgui.shell.dialogs import Dialog
from accgui.shell.widgets import box, label, scrolling, set_look
from accgui.twin.surrogate.spot import Spot
from accgui.twin.surrogate.targets import Target, parse_targets

_HELP = "For each output: a value such as 1.5, a limit such as <2 or >80, min, max, or nothing."
_MOST_UNSCROLLED = 8


class TargetDialog(Dialog):
    """`texts` keeps what was typed, for the next time."""

    def __init__(
        self,
        parent: QWidget,
        subject: Subject,
        texts: dict[str, str],
        then: Callable[[list[Target]], object],
    ) -> None:
        self._model, self._texts = subject.model, texts
        if not texts and (spot := Spot.among(subject.outputs)):
            texts.update({subject.outputs[number].name: "min" for number in spot.sizes})
        self.fields = {each.name: QLineEdit(texts.get(each.name, "")) for each in subject.outputs}
        form = QFormLayout()
        for output, field in zip(subject.outputs, self.fields.values(), strict=True):
            field.setPlaceholderText("any")
            form.addRow(label(output.label), field)
        self._problem = label(role="hint", wrap=True)
        super().__init__(
            parent,
            "Find settings for a target",
            label(_HELP, "hint", wrap=True),
            form if len(self.fields) <= _MOST_UNSCROLLED else scrolling(box(form)),
            self._problem,
            action="Find",
            on_accept=lambda: then(parse_targets(self._model, self._texts)),
        )
        for field in self.fields.values():
            field.textChanged.connect(self._check)
            field.returnPressed.connect(self.action.click)
        self._check()

    def _check(self) -> None:
        self._texts.update({name: field.text() for name, field in self.fields.items()})
        try:
            parse_targets(self._model, self._texts)
            problem = ""
        except InputError as error:
            problem = str(error)
        self._problem.setText(problem or "Only the sliders move, and only to trusted settings.")
        set_look(self._problem, tone="warning" if problem else "")
        self.action.setEnabled(not problem)
