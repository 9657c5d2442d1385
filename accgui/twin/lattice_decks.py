"""Feeds an Elegant or Bmad file to Cheetah's parser a statement at a time, to name the bad one."""

import os
import re
import warnings
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cheetah.converters.utils import fortran_namelist as namelist
from cheetah.converters.utils import rpn

from accgui.errors import InputError, describe
from accgui.records.text import read_text
from accgui.twin.lattice_lines import tokenise

MAX_BYTES = 20_000_000
MAX_FILES = 200
_INCLUDE = re.compile(r"""(?:call\s*,\s*file\w*\s*=|#include\s*:?)\s*["']?([^"']+)["']?""", re.I)
_NAME = r'("[^"]+"|[^\s:"]+)'
_LINE = re.compile(_NAME + r"\s*:\s*line\s*(?:\[\w+\]\s*)?=?\s*\((.*)\)")
_USE = re.compile(r"use\s*,\s*([^,]+).*")
_CONTROLLER = re.compile(_NAME + r"\s*:\s*(overlay|group|girder|ramper)\b.*")
_QUOTED = re.compile(r'(?<==)\s*"([^"]*)"')
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_STORED = re.compile(r"%(.+?)\s+sto\s+(\w+)")
_HARMLESS = re.compile(
    r"(title|expand_lattice|no_digested|parser_debug|print|beam|return)\b(?!\s*[:=\[]).*"
)
_CHEETAH_STATEMENTS = (
    (namelist.PROPERTY_ASSIGNMENT_PATTERN, namelist.assign_property),
    (namelist.VARIABLE_ASSIGNMENT_PATTERN, namelist.assign_variable),
    (namelist.ELEMENT_DEFINITION_PATTERN, namelist.define_element),
)


@dataclass
class Deck:
    context: dict[str, Any] = field(default_factory=lambda: namelist.parse_lines([]))
    """Cheetah's own: variables, and each element's properties, by lower-case name."""
    lines: dict[str, list[str]] = field(default_factory=dict)
    used: str = ""
    """The line that a `use` statement names."""
    notices: list[str] = field(default_factory=list)


def read_deck(path: Path) -> Deck:
    deck = Deck()
    for place, statement in _statements(path, []):
        if statement in ("end_file", "end"):
            break
        try:
            with warnings.catch_warnings(action="ignore"):  # of words it takes as text
                _take(statement, deck)
        except Exception as error:  # Cheetah's parser raises whatever it runs into
            raise InputError(
                f"{place}: Cheetah cannot read '{statement[:60]}' ({describe(error)})"
            ) from None
    return deck


def _take(statement: str, deck: Deck) -> None:
    if match := _LINE.fullmatch(statement):
        deck.lines[match[1].strip('"')] = tokenise(match[2])
    elif match := _USE.fullmatch(statement):
        deck.used = match[1].strip('" ')
    elif match := _CONTROLLER.fullmatch(statement):
        deck.notices.append(f"Cheetah drops the {match[2]} {match[1]}, and whatever it sets.")
    elif match := _STORED.fullmatch(statement):  # Elegant's way to set a variable
        deck.context[match[2]] = _reverse_polish(match[1], deck)
    elif not _HARMLESS.fullmatch(statement):
        if re.search(r"\bsuperimpose\b", statement):
            deck.notices.append(f"Cheetah does not superimpose: '{statement[:60]}' has no effect.")
            if statement.startswith("superimpose"):
                return
        read = next(
            (read for form, read in _CHEETAH_STATEMENTS if re.fullmatch(form, statement)), None
        )
        if read is None:
            raise InputError("it knows no statement of this form")
        read(_QUOTED.sub(lambda value: _unquoted(value, deck), statement), deck.context)


def _unquoted(value: re.Match[str], deck: Deck) -> str:
    """Elegant puts an expression in quotes, where Cheetah would take it as text."""
    try:
        return repr(_reverse_polish(value[1], deck))
    except (SyntaxError, TypeError, ValueError):
        return value[0]


def _reverse_polish(expression: str, deck: Deck) -> float:
    """Numbers are handed over by name, because Cheetah would cut 1e-3 at its sign."""
    words = expression.split()
    numbers = {
        f"_{index}": float(word) for index, word in enumerate(words) if _NUMBER.fullmatch(word)
    }
    named = [f"_{index}" if f"_{index}" in numbers else word for index, word in enumerate(words)]
    return float(rpn.evaluate_expression(" ".join(named), ChainMap(numbers, deck.context)))


def _statements(path: Path, opened: list[Path]) -> Iterator[tuple[str, str]]:
    """Each statement in lower case, with its file and line. Included files are read in place."""
    opened.append(path)
    if len(opened) > MAX_FILES:
        raise InputError(f"{path}: includes itself, or more than {MAX_FILES} files")
    for number, text in _joined_lines(read_text(path, MAX_BYTES)):
        if included := _INCLUDE.fullmatch(text):
            yield from _statements(path.parent / os.path.expandvars(included[1].strip()), opened)
            continue
        for statement in filter(None, map(str.strip, text.partition("#")[0].lower().split(";"))):
            yield f"{path}, line {number}", statement


def _joined_lines(text: str) -> Iterator[tuple[int, str]]:
    pending: list[str] = []
    first = open_brackets = 0
    for number, line in enumerate(text.splitlines(), start=1):
        if not (line := " ".join(line.partition("!")[0].split())):
            continue
        first = first if pending else number
        pending.append(line.strip("& "))
        bare = re.sub(r'"[^"]*"|#.*', "", line)
        open_brackets += sum(map(bare.count, "({")) - sum(map(bare.count, ")}"))
        if open_brackets <= 0 and not line.endswith(("&", ",", "=")):
            yield first, "".join(pending)
            pending, open_brackets = [], 0
    if pending:
        yield first, "".join(pending)
