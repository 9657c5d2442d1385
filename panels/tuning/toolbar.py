"""The routine picker and the run's buttons."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QPushButton, QWidget

from accgui.panels.tuning import wording
from accgui.panels.tuning.chooser import Chooser
from accgui.panels.tuning.commands import Commands
from accgui.panels.tuning.polling import Seen
from accgui.panels.tuning.session import Session
from accgui.shell.widgets import button, row, set_tip
from accgui.tuning.controls import Controls


class Toolbar(QWidget):
    """No button ever changes its meaning, so a late click cannot do the opposite."""

    def __init__(self, session: Session, chooser: Chooser, commands: Commands) -> None:
        super().__init__()
        self._session, self._chooser, self._commands = session, chooser, commands
        self._listed, self._tipped = Seen(), Seen()
        self._extras = {"New routine…": chooser.new, "Open a file…": chooser.browse}
        self.picker = QComboBox()
        self.picker.setFixedWidth(230)
        self.picker.setMaxVisibleItems(25)
        self.picker.setPlaceholderText("Pick a routine")
        self.picker.activated.connect(self._pick)
        set_tip(self.picker, "The routine: which knobs to tune, and for what")
        self.start = button("Start", self._start, "primary", "Begin a new run (F5)")
        self.start.setMinimumWidth(96)
        self.pause = self._steering("Pause", Controls.pause, "Send nothing until Resume (F6)")
        self.resume = self._steering("Resume", Controls.resume, "Go on after a pause (F7)")
        self.finish = self._steering("Finish", Controls.finish, "")
        self.setLayout(row(self.picker, self.start, self.pause, self.resume, self.finish))

    def draw(self) -> None:
        session, controls = self._session, self._session.controls
        subject = session.subject
        if self._listed.is_new(self._chooser.subjects, subject, subject and subject.is_edited):
            self._fill()
        is_sequence = subject is not None and subject.sequence is not None
        is_prepared = not session.problem and (session.sections is not None or not is_sequence)
        self.picker.setEnabled(session.runner is None)
        self.start.setEnabled(session.runner is None and is_prepared)
        self.pause.setEnabled(controls is not None and not controls.is_paused)
        self.resume.setEnabled(controls is not None and controls.is_paused)
        self.finish.setEnabled(controls is not None and not controls.is_finishing)
        finish = controls.routine.finish if controls else "best"
        if self._tipped.is_new(finish, is_sequence):
            what = "this section, go on to the next," if is_sequence else "the run"
            set_tip(self.finish, f"End {what} and leave it {wording.FINISHES[finish]} (F8)")

    def _steering(self, text: str, action: Callable[[Controls], object], tip: str) -> QPushButton:
        return button(text, lambda: self._commands.steer(action), tip=tip)

    def _start(self) -> None:
        if typing := self.window().focusWidget():
            typing.clearFocus()  # what is half typed counts, and Space cannot press Start again
        self._commands.start()

    def _fill(self) -> None:
        subjects, chosen = self._chooser.subjects, self._session.subject
        self.picker.clear()
        self.picker.addItems([subject.title for subject in subjects])
        self.picker.insertSeparator(len(subjects))
        self.picker.addItems(list(self._extras))
        self.picker.setCurrentIndex(subjects.index(chosen) if chosen in subjects else -1)
        self.picker.view().setMinimumWidth(min(500, self.picker.view().sizeHintForColumn(0) + 30))

    def _pick(self, index: int) -> None:
        subjects = self._chooser.subjects
        if index < len(subjects):
            self._chooser.pick(subjects[index])
        else:
            self._extras[self.picker.itemText(index)]()
        self._listed = Seen()  # it shows what is really open, even if the pick fails
