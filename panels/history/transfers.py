"""Imports and exports, each in a process of its own so that the window keeps drawing."""

import functools
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QMenu, QPlainTextEdit, QWidget

from accgui.records.runs import RunRecord
from accgui.shell import Console
from accgui.shell.dialogs import Dialog, choose_file, choose_folder, present
from accgui.shell.widgets import button, label
from accgui.tuning.exchange import Imported
from accgui.tuning.exchange.exporting import logbook_names
from accgui.workers import run_in_process

_EXCHANGE = "accgui.tuning.exchange"
_EXPORTS = (
    ("Report for the logbook (HTML)…", ".html"),
    ("Table (CSV)…", ".csv"),
    ("For Xopt (YAML)…", ".yaml"),
)

log = logging.getLogger(__name__)


class Transfers:
    def __init__(
        self,
        panel: QWidget,
        console: Console,
        current_run: Callable[[], RunRecord],
        imported: Callable[[list[int]], object],
    ) -> None:
        self._panel, self._console = panel, console
        self._current_run, self._imported = current_run, imported
        self.import_button = button("Import", bool, tip="Files can be dropped on the window too")
        self.import_button.setMenu(menu := QMenu(panel))
        menu.addAction("Badger or Xopt file…", self._choose_file)
        menu.addAction("Badger archive folder…", self._choose_folder)
        self.export_button = button("Export", bool)
        self.export_button.setMenu(QMenu(panel))
        self.export_button.menu().aboutToShow.connect(self._fill_export_menu)

    def import_path(self, path: Path) -> None:
        self._in_process(f"Importing {path.name}", "import_path", (path,), self._announce_import)

    def _choose_file(self) -> None:
        patterns = "Runs and templates (*.yaml *.yml *.json *.csv)"
        choose_file(self._panel, "Import a run or a template", patterns, self.import_path)

    def _choose_folder(self) -> None:
        choose_folder(self._panel, "Import every run below a folder", self.import_path)

    def _announce_import(self, result: Imported) -> None:
        log.info("%s", result.summary())
        self._imported(result.runs)
        is_one_template = len(result.routines) == 1 and not result.runs
        if is_one_template:
            self._console.routine_requested.emit(*result.routines.values())
        if result.routines or result.failures:  # a run's own notices are in its notes
            text = QPlainTextEdit(_account(result), readOnly=True)
            text.setMinimumSize(620, 220)
            present(
                Dialog(
                    self._panel.window(),
                    result.summary(),
                    label(_where(result), "hint", True),
                    text,
                )
            )

    def _fill_export_menu(self) -> None:
        menu, record = self.export_button.menu(), self._current_run()
        menu.clear()
        for text, suffix in _EXPORTS:
            menu.addAction(text, functools.partial(self._choose_target, record, suffix))
        for name in logbook_names():
            menu.addAction(f"Post to {name}", functools.partial(self._post, record.id, name))

    def _choose_target(self, record: RunRecord, suffix: str) -> None:
        def export(path: Path) -> None:
            self._in_process(
                f"Writing {path.name}",
                "export_run",
                (record.id, path),
                lambda _: log.info("Wrote %s", path),
            )

        stem = re.sub(r"[^\w-]+", "_", record.name)[:60]
        choose_file(
            self._panel, "Export the run", f"*{suffix}", export, f"{stem}-{record.id}{suffix}"
        )

    def _post(self, run_id: int, logbook: str) -> None:
        def announce(receipt: str) -> None:
            log.info("Run %d was posted to %s. %s", run_id, logbook, receipt)

        self._in_process(f"Posting to {logbook}", "post_to_logbook", (run_id, logbook), announce)

    def _in_process(
        self, title: str, function: str, args: tuple[Any, ...], done: Callable[[Any], object]
    ) -> None:
        target = f"{_EXCHANGE}:{function}"
        self._console.bridge.run(
            title, lambda progress: run_in_process(target, *args, progress=progress), done
        )


def _where(result: Imported) -> str:
    saved = next(iter(result.routines.values()), None)
    return f"Saved in {saved.parent}" if saved else ""


def _account(result: Imported) -> str:
    sections = {"Not read": result.failures} if result.failures else {}
    sections |= {
        f"{path.name}: dropped or changed": result.notices[path] or ["Nothing."]
        for path in result.routines
    }
    return "\n\n".join("\n• ".join([title, *lines]) for title, lines in sections.items())
