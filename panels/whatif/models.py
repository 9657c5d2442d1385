"""Chooses, trains, opens and saves the panel's model."""

import functools
import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QSizePolicy, QWidget

from accgui.errors import InputError
from accgui.machine import MachineSpec
from accgui.panels.whatif.train_dialog import Order, TrainDialog
from accgui.records.models import SUFFIX, ModelStore, save_model
from accgui.shell import Console
from accgui.shell.dialogs import choose_file, present
from accgui.shell.widgets import button, label, row
from accgui.twin.calibration.model import Twin, has_twin
from accgui.twin.surrogate.library import keep, locate
from accgui.twin.surrogate.predictor import KIND, Predictor
from accgui.workers import Progress, run_in_process

if TYPE_CHECKING:
    from accgui.twin.surrogate.model import Surrogate

log = logging.getLogger(__name__)

Loader = Callable[[Progress], Predictor]
TWIN = "Digital twin"
_MODEL_FILES = f"Models (*{SUFFIX});;All files (*)"


def _surrogate(name: str) -> "Surrogate":
    from accgui.twin.surrogate.model import Surrogate  # it imports scipy

    if (stored := ModelStore(KIND).load(name)) is None:
        raise InputError(f"the model '{name}' is no longer in the store")
    return Surrogate(stored)


def _stored_for(machine: MachineSpec | None, names: list[str]) -> tuple[str, Predictor | None]:
    """The model named after the machine, or else one that was trained on its lattice."""
    if machine is None:
        return "", None
    for name in sorted(names, key=lambda name: name != machine.name):
        try:
            model = _surrogate(name)
        except InputError as error:
            log.warning("The model '%s' was passed over: %s", name, error)
            continue
        if model.describes(machine) and (name == machine.name or model.lattice):
            return name, model
    return "", None


class ModelChooser(QWidget):
    chosen = Signal(object)
    """A Predictor, or None."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console
        self._offered: dict[str, Loader] = {}
        self._requests = 0
        self._name = ""
        self.names = QComboBox(placeholderText="none")
        self.names.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.names.textActivated.connect(self.choose)
        menu = QMenu(self)
        menu.addAction("Open a model file…", self._ask_for_file)
        self._for_stored = [
            menu.addAction("Save as a file…", self._save),
            menu.addAction("Export as ONNX…", self._export),
        ]
        files = QPushButton("File")
        files.setMenu(menu)
        train = button("Train…", self.ask_to_train)
        self.setLayout(row(label("Model"), (self.names, 1), train, files))

    def offer(self, name: str, load: Loader) -> None:
        """List a model that is not in the store. `load` runs in a thread when it is chosen."""
        self._offered[name] = load
        self._list()

    def choose(self, name: str) -> None:
        load = self._offered.get(name, lambda _: _surrogate(name))
        self._load(lambda progress: (name, load(progress)))

    def choose_for_machine(self) -> None:
        machine = self._console.station.spec if self._console.station else None
        self._name = ""
        self._offered.pop(TWIN, None)
        if machine and has_twin(machine):
            self._offered[TWIN] = functools.partial(Twin, machine, self._console.archive)
        self._load(lambda _: _stored_for(machine, ModelStore(KIND).names()))

    def open_file(self, path: Path) -> None:
        """Copies it into the store, under the file's name."""

        def adopt(progress: Progress) -> tuple[str, Predictor]:
            from accgui.twin.surrogate.model import Surrogate

            model = Surrogate.load(path)
            keep(path.stem, model.stored)
            return path.stem, model

        self._load(adopt)

    def ask_to_train(self, table: Path | None = None) -> None:
        present(dialog := TrainDialog(self, self._console, self._train))
        if table:
            dialog.use_table(table)

    def _train(self, order: Order) -> None:
        def train(progress: Progress) -> None:
            target = "accgui.twin.surrogate.sources:train_from"
            stored = run_in_process(target, order.source, order.options, progress=progress)
            keep(order.name, stored)
            log.info("The model '%s' is ready. %s", order.name, " ".join(stored.card.notes))

        self._console.bridge.run(f"Training {order.name}", train, lambda _: self.choose(order.name))

    def _load(self, load: Callable[[Progress], tuple[str, Predictor | None]]) -> None:
        self._requests += 1
        request = self._requests

        def adopt(loaded: tuple[str, Predictor | None]) -> None:
            if request == self._requests:
                self._name = loaded[0]
                self._list()
                self.chosen.emit(loaded[1])
            elif isinstance(loaded[1], Twin):
                loaded[1].close()

        def fall_back(_: BaseException) -> None:
            self._list()
            if not self._name:
                adopt(("", None))

        self._console.bridge.run("Loading the what-if model", load, adopt, fall_back)

    def _list(self) -> None:
        with QSignalBlocker(self.names):
            self.names.clear()
            self.names.addItems([*self._offered, *ModelStore(KIND).names()])
            self.names.setCurrentIndex(self.names.findText(self._name))
        for action in self._for_stored:
            action.setEnabled(bool(self._name) and self._name not in self._offered)

    def _ask_for_file(self) -> None:
        choose_file(self, "Open a model", _MODEL_FILES, self.open_file)

    def _save(self) -> None:
        name = self._name

        def save(path: Path) -> None:
            self._console.bridge.run("Saving", lambda _: save_model(_surrogate(name).stored, path))

        choose_file(self, "Save the model", _MODEL_FILES, save, f"{name}{SUFFIX}")

    def _export(self) -> None:
        name = self._name

        def export(path: Path) -> None:
            target = "accgui.twin.surrogate.export:export"
            self._console.bridge.run(
                "Exporting as ONNX",
                lambda progress: run_in_process(target, locate(name), path, progress=progress),
                lambda _: log.info("%s was written, and checked with onnxruntime", path),
            )

        choose_file(self, "Export the model", "ONNX (*.onnx)", export, f"{name}.onnx")
