"""Text files, in the encodings that editors and spreadsheets save."""

from pathlib import Path

from accgui.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def check_size(path: Path, max_bytes: int) -> None:
    if not path.is_file():
        raise InputError(f"{path}: {'a folder, not a file' if path.is_dir() else 'no such file'}")
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes / 1e6:g} MB")


def read_text(path: Path, max_bytes: int) -> str:
    import charset_normalizer

    check_size(path, max_bytes)
    # Columns of numbers are no language, so the library is given next to no prose to judge.
    match = charset_normalizer.from_bytes(
        path.read_bytes(), steps=1, chunk_size=1, threshold=9, cp_isolation=_ENCODINGS
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path}: not a text file")
    return str(match)
