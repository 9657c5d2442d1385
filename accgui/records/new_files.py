"""Writes a file that accgui made for the user, who may since have edited an earlier one."""

import itertools
from pathlib import Path
from typing import Any

import yaml

from accgui.paths import write_atomically


def write_new(path: Path, content: bytes) -> Path:
    """Write under a numbered name if `path` holds something else, and return the name used."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    targets = itertools.chain([path], numbered)
    target = next(each for each in targets if not each.exists() or each.read_bytes() == content)
    write_atomically(target, content)
    return target


def write_new_yaml(path: Path, remarks: list[str], document: dict[str, Any]) -> Path:
    """The remarks head the file as comments."""
    lines = ("".join(filter(str.isprintable, line)) for line in "\n".join(remarks).splitlines())
    text = "".join(f"# {line}\n" for line in lines if line)
    text += yaml.safe_dump(document, sort_keys=False, allow_unicode=True, default_flow_style=None)
    return write_new(path, text.encode())
