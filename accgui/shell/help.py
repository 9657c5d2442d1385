"""The manual, as shipped in the package."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QTextBrowser, QWidget

from accgui import __version__
from accgui.paths import RESOURCES
from accgui.shell.dialogs import Dialog, present
from accgui.shell.widgets import button

FOLDER = RESOURCES.with_name("docs")
_WIDEST_PICTURE_PX = 820


class _Browser(QTextBrowser):
    def open_page(self, name: str) -> None:
        self.setSource(QUrl.fromLocalFile(FOLDER / f"{name}.md"))

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        picture = QImage(self.source().resolved(name).toLocalFile())
        width = min(picture.width(), _WIDEST_PICTURE_PX)
        return picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)


def show_help(parent: QWidget, page: str) -> Dialog:
    browser = _Browser()
    browser.document().setDocumentMargin(16)
    browser.open_page(page if (FOLDER / f"{page}.md").is_file() else "index")
    dialog = Dialog(parent, f"accgui {__version__} manual", (browser, 1))
    dialog.buttons.insertWidget(0, button("Contents", lambda: browser.open_page("index")))
    dialog.resize(920, max(400, parent.height() - 170))
    present(dialog)
    return dialog
