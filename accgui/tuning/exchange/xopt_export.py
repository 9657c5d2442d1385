"""A run as an Xopt dump, which `Xopt.from_file` loads without accgui."""

import math
from pathlib import Path
from typing import Any

import yaml

from accgui.paths import write_atomically
from accgui.records.runs import RunRecord
from accgui.tuning.catalogue import GENERATORS, to_xopt_beta
from accgui.tuning.routine import Routine, parse_routine

_PREFACE = "# Xopt needs an evaluator, and copy.copy only holds its place: set your own to go on.\n"


def export_xopt(record: RunRecord, path: Path) -> None:
    routine = parse_routine(record.routine, f"run {record.id} has no routine for Xopt")
    document = {
        "evaluator": {"function": "copy.copy"},
        "generator": _generator(routine, record) | {"vocs": _vocs(routine)},
        "data": _data(record, routine) if record.evaluations else None,
    }
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    text = yaml.dump(document, Dumper=dumper, sort_keys=False)
    write_atomically(path, (_PREFACE + text).encode())


def _vocs(routine: Routine) -> dict[str, Any]:
    """Xopt refuses a generator with constraints or directions that it cannot use."""
    vocs = routine.vocs.model_dump(mode="json")
    if not GENERATORS[routine.generator.name].constraints:
        vocs["observables"] += list(vocs.pop("constraints"))
    if routine.generator.name in ("latin_hypercube", "bayesian_exploration"):
        vocs["objectives"] = dict.fromkeys(vocs["objectives"], "EXPLORE")
    taken = {*vocs["variables"], *vocs["objectives"], *vocs.get("constraints", ())}
    return vocs | {"observables": sorted(set(vocs["observables"]) - taken)}


def _generator(routine: Routine, record: RunRecord) -> dict[str, Any]:
    """Our own tuners become Xopt's nearest, the upper confidence bound."""
    spec = routine.generator
    generator: dict[str, Any] = {"name": spec.name, **(spec.model_extra or {})}
    if spec.name == "turbo":
        generator = {"turbo_controller": "optimize", **generator, "name": "expected_improvement"}
    elif spec.name == "upper_confidence_bound":
        generator["beta"] = to_xopt_beta(spec.beta)
    elif GENERATORS[spec.name].uses_beta:
        generator = {"name": "upper_confidence_bound", "beta": to_xopt_beta(spec.beta)}
    elif spec.name in ("mobo", "mggpo"):
        generator.setdefault("reference_point", _worst_seen(routine, record))
    return generator


def _worst_seen(routine: Routine, record: RunRecord) -> dict[str, float]:
    worst = {}
    for name in routine.vocs.objectives:
        seen = [float(value) for value in record.column(name) if math.isfinite(value)]
        worst[name] = (min if routine.vocs.sign(name) > 0 else max)(seen, default=0.0)
    return worst


def _data(record: RunRecord, routine: Routine) -> dict[str, dict[str, Any]]:
    rows = record.evaluations
    names = dict.fromkeys([*routine.vocs.variables, *routine.vocs.outputs, *record.columns])
    columns: dict[str, list[Any]] = {
        name: [float(value) if math.isfinite(value) else None for value in record.column(name)]
        for name in names
    }
    columns["timestamp"] = [row.time for row in rows]
    columns["xopt_error"] = [not row.is_measured for row in rows]
    return {name: {str(i): cell for i, cell in enumerate(cells)} for name, cells in columns.items()}
