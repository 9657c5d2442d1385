"""Turns a Badger template or run, or an Xopt file, into a routine. Nothing in it is ever run."""

import math
from typing import Any

from accgui.records.wording import listed
from accgui.tuning.exchange.badger_generator import convert_generator, convert_travel
from accgui.tuning.exchange.badger_vocs import convert_formulas, convert_vocs, find_vocs
from accgui.tuning.exchange.foreign import mapping, number, sequence, table_rows
from accgui.tuning.routine import MAX_BUDGET, Routine, parse_routine
from accgui.tuning.vocs import Vocs

_DEFAULT_RATIO = 0.1
_RELATIVE_RANGES = {  # by limit_option_idx: Badger's key, ours, and the factor to a half-width
    0: ("ratio_curr", "share_of_now", 0.5),
    1: ("ratio_full", "share_of_range", 0.5),
    2: ("delta", "delta", 1.0),
}


def modernised(document: dict[str, Any]) -> dict[str, Any]:
    """Badger 0.x nests its routine, and keeps each variable in a mapping of its own."""
    old = mapping(document.get("routine")) or document
    if "algo" not in old:
        return document
    config = mapping(old.get("config"))
    vocs: dict[str, Any] = {
        key: {k: v for entry in sequence(config.get(key)) for k, v in mapping(entry).items()}
        for key in ("variables", "objectives", "constraints")
    }
    rules = {name: sequence(rule) for name, rule in vocs["constraints"].items()}
    return {
        "name": old.get("name"),
        "environment": {"name": old.get("env")},
        "generator": mapping(old.get("algo_params")) | {"name": old["algo"]},
        "vocs": vocs | {"constraints": {name: rule[:2] for name, rule in rules.items()}},
        "critical_constraint_names": [name for name, rule in rules.items() if "CRITICAL" in rule],
        "data": document.get("data"),
    }


def convert_routine(
    document: dict[str, Any], name: str, notices: list[str], is_template: bool
) -> Routine:
    """A run keeps the ranges that it ran in; a template also keeps its plan for starting."""
    vocs, only_explores = convert_vocs(find_vocs(document), notices)
    wanted = sequence(document.get("critical_constraint_names"))
    critical = [name for name in vocs.constraints if name in wanted]
    generator = mapping(document.get("generator"))
    if only_explores and generator.get("name") not in ("random", "latin_hypercube"):
        generator |= {"name": "bayesian_exploration"}
    routine = {
        "name": name,
        "vocs": vocs.model_dump(mode="json"),
        "formulas": convert_formulas(document, vocs, notices),
        "critical": critical,
        "generator": convert_generator(generator, vocs, critical, notices),
        "max_travel": convert_travel(generator, notices),
        "finish": "start" if only_explores else "best",
        **_stop_rules(document, vocs, notices),
    }
    if is_template:
        routine["initial"] = _initial_points(document, vocs, notices)
        routine["vocs"]["variables"], routine["around_now"] = _ranges(document, vocs, notices)
    notices += _left_behind(document)
    return parse_routine(routine, "as a routine")


def _stop_rules(document: dict[str, Any], vocs: Vocs, notices: list[str]) -> dict[str, Any]:
    condition = mapping(document.get("stopping_condition"))
    places = (condition, document, mapping(document.get("xopt")))
    counts = [count for place in places if (count := number(place.get("max_evaluations"))) >= 1]
    rules: dict[str, Any] = {"budget": min(int(counts[0]), MAX_BUDGET)} if counts else {}
    target = number(condition.get("target_value"))
    if condition.get("objective_name") == vocs.objective and not math.isnan(target):
        rules["stop"] = {"target": target}
    elif condition and "max_evaluations" not in condition:
        notices.append(f"Dropped the stopping condition {condition.get('name', '')}.")
    return rules


def _initial_points(document: dict[str, Any], vocs: Vocs, notices: list[str]) -> dict[str, Any]:
    """`add_curr` needs nothing: every run begins with the machine as found."""
    actions = [mapping(action) for action in sequence(document.get("initial_point_actions"))]
    if others := [a.get("type") for a in actions if a.get("type") not in ("add_curr", "add_rand")]:
        notices.append(f"Dropped initial point actions: {listed(others)}.")
    configs = [mapping(a.get("config")) for a in actions if a.get("type") == "add_rand"]
    counts = [int(n) for config in configs if (n := number(config.get("n_points"))) > 0]
    spreads = [share for config in configs if (share := number(config.get("fraction"))) > 0]
    typed = [] if actions else table_rows(document.get("initial_points"))
    points = [{name: number(row.get(name)) for name in vocs.variables} for row in typed]
    return {
        "points": [point for point in points if math.isfinite(sum(point.values()))],
        "nearby": sum(counts),
        "spread": min(*spreads, 1.0) if spreads else None,
    }


def _ranges(
    document: dict[str, Any], vocs: Vocs, notices: list[str]
) -> tuple[dict[str, tuple[float, float]], dict[str, dict[str, float]]]:
    """The outer range of each variable, and those relative to now."""
    is_relative = document.get("relative_to_current") is True
    ranges, unlimited = {}, []
    for name, (low, high) in vocs.variables.items():
        hard = [number(v) for v in sequence(mapping(document.get("vrange_hard_limit")).get(name))]
        if len(hard) == 2 and hard[0] < hard[1]:
            low, high = hard if is_relative else (max(low, hard[0]), min(high, hard[1]))
        elif is_relative:
            unlimited.append(name)
        ranges[name] = (low, high)
    if unlimited:
        notices.append(
            f"The file has no hard limits for {listed(unlimited)}, so the range around now stays "
            "inside the range that was saved. Widen that if the machine has moved since."
        )
    options = mapping(document.get("vrange_limit_options"))
    return ranges, {name: _around_now(mapping(options.get(name))) for name in ranges if is_relative}


def _around_now(option: dict[str, Any]) -> dict[str, float]:
    index = number(option.get("limit_option_idx"))
    theirs, ours, factor = _RELATIVE_RANGES[int(index) if index in _RELATIVE_RANGES else 0]
    width = number(option.get(theirs))
    return {ours: factor * (width if width > 0 else _DEFAULT_RATIO)}


def _left_behind(document: dict[str, Any]) -> list[str]:
    notices = []
    environment = mapping(document.get("environment"))
    if environment.get("name"):
        inline = {k: v for k, v in environment.items() if k not in ("name", "interface", "params")}
        parameters = mapping(environment.get("params")) or inline
        named = f" and its parameters ({listed(parameters)})" if parameters else ""
        notices.append(
            f"Dropped the environment {environment['name']}{named}: a machine file holds that."
        )
    notices += [
        f"Dropped the {key}: code that a file holds or names is never run."
        for key in ("script", "evaluator")
        if document.get(key)
    ]
    if extra := sequence(document.get("additional_variables")):
        notices.append(
            f"The machine file must list these added variables as knobs: {listed(extra)}."
        )
    return notices
