"""The Set-up form as data: its fields and lists, and where each lives in a routine. No Qt."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from accgui.errors import InputError
from accgui.panels.tuning.draft import Draft
from accgui.panels.tuning.knobs import typed_number
from accgui.tuning.catalogue import GENERATORS

Row = list[Any]


def _plain(value: Any) -> str:
    return "" if value is None else str(value).removesuffix(".0" * isinstance(value, float))


def _typed(text: str) -> Any:
    """The routine's own checks turn text into numbers, and name the key where they cannot."""
    return text.strip().replace("−", "-") or None


def _from_percent(text: str) -> Any:
    share = typed_number(text) / 100
    return _typed(text) if math.isnan(share) else share


def _from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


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
    show: Callable[[Any], str] = _plain
    read: Callable[[str], Any] = _typed


def _percent(title: str, tip: str, blank: str) -> Field:
    def show(share: Any) -> str:
        return f"{100 * share:.10g}" if isinstance(share, float) else _plain(share)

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


@dataclass(frozen=True)
class Listing:
    """A part of the form with any number of rows."""

    title: str
    hint: str
    columns: Sequence[Field]
    rows: Callable[[Draft], list[Row]]
    store: Callable[[Draft, list[Row]], object]
    is_common: bool = False

    def write(self, draft: Draft, rows: list[Row]) -> None:
        try:
            self.store(draft, rows)
            draft.mistakes.pop(self.title, None)
        except InputError as error:
            draft.mistakes[self.title] = f"{self.title}: {error}"
            draft.revision += 1


def _by_name(rows: Sequence[Row]) -> dict[str, Row]:
    """A second row of one name would silently replace the first, perhaps a critical limit."""
    named: dict[str, Row] = {}
    for name, *rest in rows:
        if not name or name in named:
            raise InputError(f"{name} appears twice" if name else "a row has no name")
        named[name] = rest
    return named


def _pairs(title: str, hint: str, key: str, *columns: Field, is_common: bool = False) -> Listing:
    def store(draft: Draft, rows: list[Row]) -> None:
        draft.set(key, {name: value for name, (value,) in _by_name(rows).items()})

    def rows(draft: Draft) -> list[Row]:
        return [list(pair) for pair in (draft.get(key) or {}).items()]

    return Listing(title, hint, columns, rows, store, is_common)


def _constraints(draft: Draft) -> list[Row]:
    rules = draft.get("vocs.constraints").items()
    return [[name, *rule, name in draft.get("critical")] for name, rule in rules]


def _store_constraints(draft: Draft, rows: list[Row]) -> None:
    named = _by_name(rows)
    draft.set("vocs.constraints", {name: rule[:2] for name, rule in named.items()})
    draft.set("critical", [name for name, rule in named.items() if rule[2]])


_READING_KEYS = ("channel", "unit", "on_change")


def _store_readings(draft: Draft, rows: list[Row]) -> None:
    named = _by_name([[name or channel, channel, *rest] for channel, name, *rest in rows])
    draft.set("readings", {n: dict(zip(_READING_KEYS, r, strict=True)) for n, r in named.items()})


def _readings(draft: Draft) -> list[Row]:
    entries = draft.get("readings").items()
    return [[entry["channel"], name, entry["unit"], entry["on_change"]] for name, entry in entries]


def _backgrounds(draft: Draft) -> list[Row]:
    entries = draft.get("background").items()
    return [[n, *e["half_lives"], e["shutter"], e["closed"], e["samples"]] for n, e in entries]


def _store_backgrounds(draft: Draft, rows: list[Row]) -> None:
    entries = {
        name: {"half_lives": lives, "shutter": shutter, "closed": closed, "samples": samples}
        for name, (*lives, shutter, closed, samples) in _by_name(rows).items()
    }
    draft.set("background", entries)


def _points(draft: Draft) -> list[Row]:
    points = draft.get("initial.points")
    return [[", ".join(f"{n} = {_plain(v)}" for n, v in point.items())] for point in points]


def _store_points(draft: Draft, rows: list[Row]) -> None:
    points = []
    for (text,) in rows:
        pairs = [[part.strip() for part in pair.split("=")] for pair in (text or "").split(",")]
        if any(len(pair) != 2 for pair in pairs):
            raise InputError("write each as knob = value, knob = value")
        points.append({name: value for name, (value,) in _by_name(pairs).items()})
    draft.set("initial.points", points)


def _tuner_settings(draft: Draft) -> list[Row]:
    return [[k, v] for k, v in draft.get("generator").items() if k not in ("name", "beta")]


def _store_tuner_settings(draft: Draft, rows: list[Row]) -> None:
    ours = {key: draft.get(f"generator.{key}") for key in ("name", "beta")}
    draft.set("generator", {key: value for key, (value,) in _by_name(rows).items()} | ours)


_OUTPUT = Field("reading or formula", suggests="outputs", width=3)
LISTINGS = (
    _pairs(
        "Objectives",
        "What to make small or large",
        "vocs.objectives",
        _OUTPUT,
        Field("", choices={"MINIMIZE": "minimise", "MAXIMIZE": "maximise"}),
        is_common=True,
    ),
    _pairs(
        "Formulas",
        "Arithmetic on readings; odd names go in `backticks`",
        "formulas",
        NAME,
        Field("such as sqrt(size_x * size_y)", width=5),
        is_common=True,
    ),
    Listing(
        "Constraints",
        "Limits that steer the tuner",
        (
            _OUTPUT,
            Field("", choices={"LESS_THAN": "below", "GREATER_THAN": "above"}),
            Field("limit"),
            Field("critical", "Breaking it ends the run and restores the start", is_tick=True),
        ),
        _constraints,
        _store_constraints,
        is_common=True,
    ),
    Listing(
        "Readings by channel",
        "Beyond those of the machine file",
        (
            Field("channel", width=4),
            Field("short name"),
            Field("unit", width=1),
            Field("on change", "It updates only when its value changes", is_tick=True),
        ),
        _readings,
        _store_readings,
        is_common=True,
    ),
    Listing(
        "Counter backgrounds",
        "Gives <counter>_net, from a beam-off fit of the decay",
        (
            Field("counter", suggests="outputs", width=3),
            Field("parent T½, s", "The parent's half-life, in s"),
            Field("daughter, s", "The daughter's half-life, in s"),
            Field("shutter", "The knob that turns the beam off", suggests="knobs", width=3),
            Field("off at", "The shutter's set-point with the beam off", width=1),
            Field("shots", "Readings in the beam-off measurement", width=1),
        ),
        _backgrounds,
        _store_backgrounds,
    ),
    Listing("Initial points", "Tried first", (Field("Q1 = 2, Q2 = -3"),), _points, _store_points),
    Listing(
        "Also record",
        "Readings that only go into the archive",
        (_OUTPUT,),
        lambda draft: [[name] for name in draft.get("vocs.observables") or ()],
        lambda draft, rows: draft.set("vocs.observables", list(_by_name(rows))),
    ),
    _pairs("Constants", "Numbers for formulas", "vocs.constants", NAME, Field("value")),
    Listing(
        "Tuner settings",
        "Options of an Xopt generator",
        (NAME, Field("value", show=lambda v: json.dumps(v) * (v is not None), read=_from_json)),
        _tuner_settings,
        _store_tuner_settings,
    ),
)
