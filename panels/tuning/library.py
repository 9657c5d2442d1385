"""The routines and sequences that can be picked, and the machines that they are meant for."""

import contextlib
import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from accgui.errors import InputError
from accgui.panels.tuning.draft import Draft
from accgui.paths import RESOURCES, built_in_names, home, locate
from accgui.tuning.routine import load_routine
from accgui.tuning.sequence import Sequence, load_sequence

PATTERNS = "Routines and sequences (*.yaml *.yml)"
_OUR_KEY = re.compile(rb"""^(?:\xef\xbb\xbf)?["']?(vocs|sections)["']? *:""", re.MULTILINE)
_GLANCE_BYTES = 1_000_000


@dataclass(eq=False)
class Subject:
    """An entry of the picker: a routine or a sequence. With neither, its file is unreadable."""

    name: str
    path: Path | None = None
    draft: Draft | None = None
    sequence: Sequence | None = None

    @property
    def machine(self) -> str | None:
        if self.sequence:
            return self.sequence.machine
        return self.draft.get("machine") if self.draft else None

    @property
    def is_edited(self) -> bool:
        return self.draft is not None and self.draft.revision > self.draft.preselections

    @property
    def is_built_in(self) -> bool:
        return self.path is not None and self.path.is_relative_to(RESOURCES)

    @property
    def title(self) -> str:
        remarks = {
            "sequence": self.sequence is not None,
            "demo": self.is_built_in,
            "edited": self.is_edited,
        }
        said = ", ".join(remark for remark, applies in remarks.items() if applies)
        return f"{self.name} ({said})" if said else self.name

    def move_to(self, machine: str) -> None:
        """Meant for this machine from now on. That alone does not count as an edit."""
        if self.sequence:
            self.sequence = self.sequence.model_copy(update={"machine": machine})
        elif self.draft:
            self.draft.document["machine"] = machine


def load_subject(path: Path) -> Subject:
    if b"sections" in _our_keys(path):
        sequence = load_sequence(path)
        return Subject(sequence.name, path, sequence=sequence)
    routine = load_routine(path)
    draft = Draft.of(routine)
    # What the panel saved is the operator's choice, even where the file leaves out a default.
    is_named = "name" in routine.generator.model_fields_set or path.parent == saved_folder()
    draft.is_tuner_open = not is_named
    return Subject(routine.name, path, draft)


def scan(known: Container[Path | None] = ()) -> list[Subject]:
    """The user's own routines, then the built-in ones."""
    paths = sorted(saved_folder().glob("*.yaml"))
    paths += [locate(k, name) for k in ("routine", "sequence") for name in built_in_names(k)]
    subjects = []
    for path in (path for path in paths if path not in known):
        try:
            subjects.append(load_subject(path))
        except (InputError, OSError):
            subjects.append(Subject(f"{path.stem} (unreadable)", path))  # picking it says why
    return subjects


def saved_folder() -> Path:
    folder = home().absolute() / "routines"
    folder.mkdir(exist_ok=True)
    return folder


def saved_path(name: str) -> Path:
    return saved_folder() / f"{quote(name, safe=' ')}.yaml"


def is_ours(path: Path) -> bool:
    """A glance at a dropped file: a routine or sequence of ours, not Badger's or Xopt's."""
    from accgui.tuning.exchange import looks_importable

    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return False
    return bool(_our_keys(path)) and not looks_importable(path)


def machine_file(source: str | None) -> Path | None:
    """What tells whether two names or paths mean one machine."""
    with contextlib.suppress(InputError, OSError):
        return locate("machine", source).resolve() if source else None
    return None


def lasting_name(source: str) -> str:
    """A machine's built-in name, or a path that holds from any folder."""
    path = machine_file(source)
    if path is None:
        return source
    return path.stem if path.is_relative_to(RESOURCES.resolve()) else str(path)


def _our_keys(path: Path) -> list[bytes]:
    with path.open("rb") as file:
        return _OUR_KEY.findall(file.read(_GLANCE_BYTES))
