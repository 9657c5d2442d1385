"""Writes out a beam line's sub-lines, repetitions and reversals as one list of element names."""

import re
from collections.abc import Iterator, Mapping, Sequence

from accgui.errors import InputError

MAX_ELEMENTS = 20_000
MAX_DEPTH = 50
_TOKEN = re.compile(r'"[^"]*"|\d+\s*\*|[(),]|-|[^\s(),"*]+')
_REPETITION = re.compile(r"\d+\s*\*")


def tokenise(members: str) -> list[str]:
    """The words between the outer brackets of `line = (…)`."""
    return _TOKEN.findall(members)


class Lines:
    """Each line is a sequence of names, which may hold `-`, `3*` and bracketed groups."""

    def __init__(self, definitions: Mapping[str, Sequence[str]]) -> None:
        self._definitions = definitions
        self._written_out: dict[str, list[str]] = {}

    def expand(self, name: str, depth: int = 0) -> list[str]:
        if name not in self._definitions:
            return [name]
        if name not in self._written_out:
            self._written_out[name] = self._group(name, iter(self._definitions[name]), depth + 1)
        return self._written_out[name]

    def _group(self, line: str, tokens: Iterator[str], depth: int) -> list[str]:
        if depth > MAX_DEPTH:
            raise InputError(f"the line {line} contains itself, or is nested too deeply")
        names: list[str] = []
        count, direction = 1, 1
        for token in tokens:
            if token == ")":
                break
            if token == "-":
                direction = -direction
            elif _REPETITION.fullmatch(token):
                count *= min(int(token[:-1].strip()[:9]), MAX_ELEMENTS + 1)
            elif token != ",":
                is_group = token == "("
                part = (
                    self._group(line, tokens, depth + 1)
                    if is_group
                    else self.expand(token.strip('"'), depth)
                )
                if len(names) + count * len(part) > MAX_ELEMENTS:
                    raise InputError(f"the line {line} has more than {MAX_ELEMENTS:,} elements")
                names += part[::direction] * count
                count, direction = 1, 1
        return names
