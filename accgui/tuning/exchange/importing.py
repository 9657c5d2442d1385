"""Imports a file or a folder: runs go into the archive, and templates become routine files."""

import contextlib
import hashlib
import itertools
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from accgui.documents import read_yaml
from accgui.errors import InputError, describe
from accgui.paths import home
from accgui.records.archive import Archive
from accgui.records.new_files import write_new_yaml
from accgui.records.runs import RunRecord
from accgui.records.text import check_size
from accgui.records.wording import counted
from accgui.tuning.exchange.badger_routine import convert_routine, modernised
from accgui.tuning.exchange.badger_run import convert_run
from accgui.tuning.exchange.badger_vocs import find_vocs
from accgui.tuning.exchange.foreign import mapping, table_rows
from accgui.tuning.routine import Routine
from accgui.workers import Progress, silent

MAX_BYTES = 50_000_000
MAX_FILES = 100_000
SUFFIXES = (".yaml", ".yml", ".json")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_TELLING_KEY = re.compile(
    rb"""^(?:\xef\xbb\xbf)?(?:data|badger_version|environment|evaluator|xopt|routine) *:"""
    rb"""|"(?:badger_version|evaluator|xopt_error)" *:""",
    re.MULTILINE,
)


@dataclass
class Imported:
    runs: list[int] = field(default_factory=list)
    """The id for each file of a run, whether it is new or was imported before."""
    known: int = 0
    """How many of them were imported before."""
    routines: dict[Path, Path] = field(default_factory=dict)
    """The routine file made from each template."""
    notices: dict[Path, list[str]] = field(default_factory=dict)
    """What was dropped or changed, by file."""
    failures: list[str] = field(default_factory=list)

    def summary(self) -> str:
        parts = {
            f"{counted(len(self.runs) - self.known, 'run')} imported": len(self.runs) - self.known,
            f"{counted(self.known, 'run')} already in the archive": self.known,
            f"{counted(len(self.routines), 'routine')} made": len(self.routines),
            f"{counted(len(self.failures), 'file')} not read": len(self.failures),
        }
        return ", ".join(text for text, count in parts.items() if count)


def looks_importable(path: Path) -> bool:
    """A glance at a dropped file, to tell Badger's and Xopt's from our machines and routines."""
    if path.is_dir():
        return True
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        return False
    with path.open("rb") as file:
        return _TELLING_KEY.search(file.read(500_000)) is not None


def import_path(path: Path, progress: Progress = silent) -> Imported:
    """In a folder, a bad file is listed and the rest go on. No file is imported twice."""
    result = Imported()
    with contextlib.closing(Archive()) as archive:
        if not path.is_dir():
            _import_file(path, archive, result)
            return result
        files = _files_below(path)
        for index, file in enumerate(files):
            progress(index / len(files), f"File {index + 1:,} of {len(files):,}")
            try:
                _import_file(file, archive, result)
            except (InputError, OSError) as error:
                result.failures.append(describe(error))
    if not result.runs and not result.routines:
        raise InputError(f"{path}: none of its files could be imported. {result.failures[0]}")
    return result


def _files_below(folder: Path) -> list[Path]:
    found = list(itertools.islice(folder.rglob("*"), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise InputError(f"{folder}: holds more than {MAX_FILES:,} files; import a part at a time")
    files = [
        path
        for path in sorted(found)
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder}: holds no YAML file of Badger or Xopt")
    return files


def _import_file(path: Path, archive: Archive, result: Imported) -> None:
    if path.suffix.lower() in (".pickle", ".pkl"):
        raise InputError(f"{path}: a pickle could run code; import the YAML file beside it")
    check_size(path, MAX_BYTES)
    fingerprint = hashlib.sha256(bytes(path.resolve()) + path.read_bytes()).hexdigest()
    if known := archive.find_imported(fingerprint):
        result.runs.append(known)
        result.known += 1
        return
    document = _read(path)
    notices: list[str] = []
    if rows := table_rows(document.get("data")):
        result.runs.append(archive.add_imported(_run(path, document, rows, notices), fingerprint))
    elif find_vocs(document):
        result.routines[path] = _save_template(path, document, notices)
    else:
        raise InputError(f"{path}: not a file of Badger or Xopt: it has no 'vocs' and no 'data'")
    result.notices[path] = notices


def _read(path: Path) -> dict[str, Any]:
    if path.suffix.lower() in _TABLE_SUFFIXES:
        from accgui.records.tables import read_table

        return {"data": read_table(path).to_dict("records")}
    return modernised(read_yaml(path, MAX_BYTES))


def _name(path: Path, document: dict[str, Any]) -> str:
    return str(document.get("name") or "").strip() or path.stem


def _run(
    path: Path, document: dict[str, Any], rows: list[dict[str, Any]], notices: list[str]
) -> RunRecord:
    name = _name(path, document)
    routine: Routine | None = None
    try:
        routine = convert_routine(document, name, notices, is_template=False)
    except InputError as error:
        notices[:] = [f"It can be viewed and exported, but not continued: {error}"]
    record = convert_run(rows, routine, name, path.stat().st_mtime, notices)
    if not record.columns:
        raise InputError(f"{path}: its 'data' holds no numbers")
    description = str(document.get("description") or "").strip()
    return replace(
        record,
        machine=str(mapping(document.get("environment")).get("name") or ""),
        reason=f"imported from {path.name}",
        notes="\n".join(filter(None, [description, *notices])),
    )


def _save_template(path: Path, document: dict[str, Any], notices: list[str]) -> Path:
    """Its description and the notices head the file. An existing routine is never replaced."""
    if "budget" in document or "machine" in document or "version" in document:
        raise InputError(f"{path}: already a routine of accgui; open it in the Tuning panel")
    try:
        routine = convert_routine(document, _name(path, document), notices, is_template=True)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    remarks = [f"From {path.name}.", str(document.get("description") or ""), *notices]
    return write_new_yaml(home() / "routines" / f"{path.stem}.yaml", remarks, routine.document())
