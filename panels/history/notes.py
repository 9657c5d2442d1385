"""A run's notes, saved as they are typed."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPlainTextEdit

from accgui.records.runs import RunRecord
from accgui.shell import Console

_PAUSE_MS = 500


class NotesEditor(QPlainTextEdit):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self.setPlaceholderText(
            "Notes on this run. They are saved as you type, and go into its report."
        )
        self._console = console
        self._run_id = 0
        self._unsaved: dict[int, str] = {}
        """By run. It outlives a change of run and a failed save, so nothing typed is lost."""
        self._is_saving = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._save)
        self.textChanged.connect(self._note_typing)

    def show_run(self, record: RunRecord | None) -> None:
        run_id = record.id if record else 0
        if run_id == self._run_id and self.hasFocus():
            return  # the record may have been read before the latest save
        self._run_id = run_id
        text = self._unsaved.get(run_id, record.notes if record else "")
        self.setEnabled(record is not None)
        if text != self.toPlainText():
            self.blockSignals(True)
            self.setPlainText(text)
            self.blockSignals(False)

    def flush(self) -> None:
        """Save at once, in this thread."""
        self._pause.stop()
        self._store(self._unsaved)
        self._unsaved = {}

    def _note_typing(self) -> None:
        self._unsaved[self._run_id] = self.toPlainText()
        self._pause.start()

    def _store(self, notes: dict[int, str]) -> None:
        for run_id, text in notes.items():
            self._console.archive.annotate(run_id, notes=text)

    def _save(self) -> None:
        if self._is_saving:  # one at a time, so that the older text cannot land last
            self._pause.start()
            return
        self._is_saving, sent = True, dict(self._unsaved)

        def saved(_: object) -> None:
            self._is_saving = False
            self._unsaved = {k: text for k, text in self._unsaved.items() if sent.get(k) != text}
            self._console.archive_changed.emit()

        def failed(_: object) -> None:
            self._is_saving = False

        self._console.bridge.run("Saving the notes", lambda _: self._store(sent), saved, failed)
