"""Dialogs. None is modal, so Stop can always be pressed, and they open below the banner."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QPushButton, QToolButton, QWidget

from accgui.shell.widgets import GAP, STRETCH, Item, button, column, guard_wheel, label, row

DATA_SUFFIXES = (".npy", ".npz", ".h5", ".hdf5", ".mat", ".csv", ".tsv", ".txt", ".dat", ".xlsx")
DATA_FILES = f"Arrays and tables (*{' *'.join(DATA_SUFFIXES)});;All files (*)"
_BELOW_BANNER_PX = 130
_FILE_DIALOG_ARROWS = {"backButton": "←", "forwardButton": "→", "toParentButton": "↑"}
"""Qt's own are black, even on a dark theme."""


def present(dialog: QDialog) -> None:
    """Show a dialog that deletes itself when closed."""
    dialog.setModal(False)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    guard_wheel(dialog)
    if not dialog.testAttribute(Qt.WidgetAttribute.WA_Resized):
        dialog.adjustSize()
    if parent := dialog.parentWidget():
        window = parent.window()
        left = max(0, (window.width() - dialog.width()) // 2)
        dialog.move(window.mapToGlobal(QPoint(left, _BELOW_BANNER_PX)))
    dialog.show()


class Dialog(QDialog):
    """Content over Cancel and one action. Without an action, over Close."""

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        *content: Item,
        action: str = "",
        on_accept: Callable[[], object] = bool,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(480)
        self.buttons = row(STRETCH, button("Cancel" if action else "Close", self.reject))
        self.action: QPushButton = button(action, self.accept, "primary")
        if action:
            self.buttons.addWidget(self.action)
        self.accepted.connect(lambda: on_accept())
        layout = column(label(title, "headline", wrap=True), *content, self.buttons)
        layout.setContentsMargins(2 * GAP, 2 * GAP, 2 * GAP, 2 * GAP)
        self.setLayout(layout)


def ask_text(
    parent: QWidget, title: str, action: str, then: Callable[[str], object], text: str = ""
) -> Dialog:
    field = QLineEdit(text)
    dialog = Dialog(
        parent, title, field, action=action, on_accept=lambda: then(field.text().strip())
    )
    dialog.action.setEnabled(bool(text))
    field.textChanged.connect(lambda typed: dialog.action.setEnabled(bool(typed.strip())))
    field.returnPressed.connect(dialog.action.click)
    present(dialog)
    return dialog


def choose_file(
    parent: QWidget, title: str, patterns: str, then: Callable[[Path], object], save_as: str = ""
) -> QFileDialog:
    """Choose a file to open or, given a suggested name in `save_as`, to write."""
    dialog = _file_dialog(parent, title, then)
    dialog.setNameFilter(patterns)
    if save_as:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # Qt's own question is modal
        dialog.setDefaultSuffix(Path(save_as).suffix)
        dialog.selectFile(save_as)
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    present(dialog)
    return dialog


def choose_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> QFileDialog:
    dialog = _file_dialog(parent, title, then)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    present(dialog)
    return dialog


def _file_dialog(parent: QWidget, title: str, then: Callable[[Path], object]) -> QFileDialog:
    dialog = QFileDialog(parent, title)
    dialog.setOption(QFileDialog.Option.DontUseNativeDialog)  # native ones block the window
    dialog.resize(820, 480)
    for name, arrow in _FILE_DIALOG_ARROWS.items():
        if control := dialog.findChild(QToolButton, name):
            control.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
            control.setText(arrow)

    def chosen(name: str) -> None:
        path = Path(name)
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave and path.exists():
            question = f"Replace {path.name}?"
            present(Dialog(parent, question, action="Replace", on_accept=lambda: then(path)))
        else:
            then(path)

    dialog.fileSelected.connect(chosen)
    return dialog
