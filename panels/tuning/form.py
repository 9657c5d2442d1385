"""The Set-up form as data: its single fields, and where each lives in a routine. No Qt."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from accgui.panels.tuning.draft import Draft
from accgui.panels.tuning.knobs import typed_number
from accgui.tuning.catalogue import GENERATORS


def plain(value: Any) -> str:
    return "" if value is None else str(value).removesuffix(".0" * isinstance(value, float))


def _typed(text: str) -> Any:
    """The routine's own checks turn text into numbers, and name the key where they cannot."""
    return text.strip().replace("−", "-") or None


def _from_percent(text: str) -> Any:
    share = typed_number(text) / 100
    return _typed(text) if math.isnan(share) else share


@dataclass(frozen=True)
class Field:
    """A line of text, unless it has `choices` or `is_tick`."""

    title: str
    tip: str = ""
    unit: str = ""
    blank: str = ""
    """What leaving it empty means."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """The words for each value."""
    suggests: str = ""
    """Names to choose from, besides typing: "outputs" or "knobs"."""
    is_tick: bool = False
    width: int = 2
    show: Callable[[Any], str] = plain
    read: Callable[[str], Any] = _typed


def _percent(title: str, tip: str, blank: str) -> Field:
    def show(share: Any) -> str:
        return f"{100 * share:.10g}" if isinstance(share, float) else plain(share)

    return Field(title, tip, "% of range", blank, show=show, read=_from_percent)


NAME = Field("name")
FIELDS = {
    "Method": {
        "generator.name": Field("Tuner", choices={n: kind.title for n, kind in GENERATORS.items()}),
        "finish": Field(
            "At the end",
            choices={"best": "Go to the best", "start": "Restore the start", "stay": "Stay there"},
        ),
    },
    "Measuring and moving": {
        "shots": Field("Shots", "Readings averaged in an evaluation", blank="1"),
        "settle": Field("Settle", "The wait after the read-backs arrive", "s", "0.5"),
        "max_travel": _percent("Travel limit", "The longest move between evaluations", "none"),
        "hold_limit": Field("Longest hold", "Then the run ends, and disarms", "s", "600"),
    },
    "Stop early": {
        "stop.seconds": Field("After", "A time limit", "s", "no time limit"),
        "stop.target": Field("At target", "Once the objective is this good", blank="no target"),
        "stop.converged": Field("No gain in", "Once converged", "evaluations", "never"),
    },
    "Before the tuner's first point": {
        "initial.nearby": Field("Random points", "Around the start", blank="0"),
        "initial.spread": _percent("Within", "How far the random points go", "10"),
        "warm_start": Field(
            "Learn from runs",
            "A warm start: the numbers of earlier runs, as History lists them",
            blank="such as 3, 5",
            show=lambda runs: ", ".join(map(str, runs or ())),
            read=lambda text: text.replace(",", " ").split(),
        ),
    },
}
MID_RUN = ("finish", "max_travel", *FIELDS["Stop early"])


def set_field(draft: Draft, key: str, value: Any) -> None:
    if key == "generator.name" and value != draft.get(key):  # its settings go with the old one
        draft.set("generator", {"beta": draft.get("generator.beta")})
    draft.set(key, value)
