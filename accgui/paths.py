"""Where the user's data and the shipped resources live."""

import os
from pathlib import Path

import platformdirs

from accgui.errors import InputError

RESOURCES = Path(__file__).parent / "resources"


def home() -> Path:
    """The folder that holds the archive, models and settings."""
    folder = Path(os.environ.get("ACCGUI_HOME") or platformdirs.user_data_dir("accgui"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def built_in_names(kind: str) -> list[str]:
    """Names of the shipped files of one kind: "machine", "routine" or "sequence"."""
    return sorted(path.stem for path in (RESOURCES / f"{kind}s").glob("*.yaml"))


def locate(kind: str, name_or_path: str | Path, relative_to: Path = Path()) -> Path:
    """The file that a path or a built-in name stands for. A path wins over a name."""
    path = relative_to / Path(name_or_path).expanduser()
    if path.is_file():
        return path.absolute()
    if str(name_or_path) in built_in_names(kind):
        return RESOURCES / f"{kind}s" / f"{name_or_path}.yaml"
    raise InputError(
        f"{path}: no such {kind} file. Built-in {kind}s: {', '.join(built_in_names(kind))}."
    )


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file whole, so that a crash or a full disk leaves the old one intact."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def set_aside(path: Path) -> Path:
    """Rename a damaged file to a free name beside it, and return that name."""
    number = 1
    while (target := path.with_name(f"{path.name}.damaged-{number}")).exists():
        number += 1
    return path.rename(target)
