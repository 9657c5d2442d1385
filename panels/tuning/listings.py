"""The Set-up form's lists, and how their rows go into a routine and back. No Qt."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from accgui.errors import InputError
from accgui.panels.tuning.draft import Draft
from accgui.panels.tuning.form import NAME, Field, plain, set_field
from accgui.tuning.catalogue import GENERATORS

Row = list[Any]


@dataclass(frozen=True)
class Listing:
    """A part of the form with any number of rows."""

    title: str
    hint: str
    columns: Sequence[Field]
    rows: Callable[[Draft], list[Row]]
    store: Callable[[Draft, list[Row]], object]
    is_common: bool = False
    has_captions: bool = False
    """For rows of bare numbers, which do not explain themselves."""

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


def _store_objectives(draft: Draft, rows: list[Row]) -> None:
    """A tuner that cannot take that many objectives gives way to one that can."""
    draft.set("vocs.objectives", {name: aim for name, (aim,) in _by_name(rows).items()})
    kind = GENERATORS[draft.get("generator.name")]
    if not (kind.many_objectives if len(rows) > 1 else kind.one_objective):
        set_field(draft, "generator.name", "mobo" if len(rows) > 1 else "default")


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
    return [[", ".join(f"{n} = {plain(v)}" for n, v in point.items())] for point in points]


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


def _from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


_OUTPUT = Field("reading or formula", suggests="outputs", width=3)
LISTINGS = (
    Listing(
        "Objectives",
        "What to make small or large",
        (_OUTPUT, Field("", choices={"MINIMIZE": "minimise", "MAXIMIZE": "maximise"})),
        lambda draft: [list(pair) for pair in draft.get("vocs.objectives").items()],
        _store_objectives,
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
        "Gives <counter>_net, from two half-lives and a beam-off fit",
        (
            Field("counter", suggests="outputs", width=3),
            Field("parent (s)", "The parent's half-life, in s"),
            Field("daughter (s)", "The daughter's half-life, in s"),
            Field("shutter", "The knob that turns the beam off", suggests="knobs", width=3),
            Field("off at", "The shutter's set-point with the beam off", width=1),
            Field("shots", "Readings in the beam-off measurement", width=1),
        ),
        _backgrounds,
        _store_backgrounds,
        has_captions=True,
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
