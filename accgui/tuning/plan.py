"""A routine fitted to a machine: its names checked, and its ranges fixed for this start."""

from collections.abc import Mapping

import numpy as np

from accgui.documents import unknown
from accgui.errors import InputError
from accgui.machine import MachineSpec, Setting, Travel
from accgui.machine.spec import LatticeSpec, ReadingSpec
from accgui.tuning.routine import AroundNow, Routine

_RESOLUTION = 1e-3  # of the range: a half-width below this is no range at all
_MODEL_KNOBS = "*model knobs"  # among outputs, it stands for every knob of the machine's model


def net_names(reading: str) -> tuple[str, str]:
    return f"{reading}_net", f"{reading}_background"


def knobs_moved(routine: Routine) -> list[str]:
    shutters = (background.shutter for background in routine.background.values())
    return list(dict.fromkeys([*routine.vocs.variables, *shutters]))


def reading_specs(
    routine: Routine, spec: MachineSpec, outputs: list[str]
) -> dict[str, ReadingSpec]:
    """The channels behind these outputs. A knob that is not tuned can serve as a reading."""
    available = {n: ReadingSpec(channel=k.channel, on_change=True) for n, k in spec.knobs.items()}
    available |= spec.readings | routine.readings
    counter_of = {derived: name for name in routine.background for derived in net_names(name)}
    given = {*routine.vocs.variables, *routine.vocs.constants}
    names = [counter_of.get(name, name) for name in routine.parsed_formulas.inputs(outputs)]
    if _MODEL_KNOBS in names:
        names.remove(_MODEL_KNOBS)
        names += spec.model.knobs if spec.model else ()
    for name in names:
        if name not in available and name not in given:
            choices = [*available, *routine.formulas, *counter_of]
            raise InputError(f"{routine.name}: {unknown('reading', name, choices)}")
    return {name: available[name] for name in names if name not in given}


def recorded_outputs(routine: Routine) -> list[str]:
    """The twin must also know where the magnets stand that it does not tune."""
    vocs = routine.vocs
    untuned = [_MODEL_KNOBS] * (routine.generator.name == "twin")
    return list(dict.fromkeys([*vocs.outputs, *vocs.observables, *routine.formulas, *untuned]))


def twin_obstacle(routine: Routine, model: LatticeSpec | None) -> str:
    """Why the twin cannot tune this routine, or ""."""
    vocs = routine.vocs
    if model is None:
        return "the machine file has no model block"
    if len(vocs.objectives) > 1:
        return "it takes one objective"
    if missing := [name for name in vocs.variables if name not in model.knobs]:
        return f"model.knobs lacks {missing[0]}"
    given = {*model.knobs, *vocs.constants}
    needed = [n for n in routine.parsed_formulas.inputs(vocs.outputs) if n not in given]
    if missing := [n for n in needed if n not in model.readings or n in routine.readings]:
        return f"model.readings lacks {missing[0]}"
    return "" if needed else "the objective and constraints use no reading"


def default_generator(routine: Routine, spec: MachineSpec) -> str:
    """The one to preselect: the twin wherever the machine's model covers the routine."""
    return "default" if twin_obstacle(routine, spec.model) else "twin"


def check_fit(routine: Routine, spec: MachineSpec) -> None:
    """Raises InputError for what the two files alone show to be wrong."""

    def refuse(key: str, problem: str) -> InputError:
        return InputError(f"{routine.name}: {key}: {problem}")

    for name in knobs_moved(routine):
        if name not in spec.knobs:
            raise refuse("vocs.variables", unknown("knob", name, spec.knobs))
    for name, (low, high) in routine.vocs.variables.items():
        limits = spec.knobs[name].limits
        if low < limits[0] or high > limits[1]:
            problem = f"[{low:g}, {high:g}] is wider than the machine's limits {list(limits)}"
            raise refuse(f"vocs.variables.{name}", problem)
    for name in (*routine.formulas, *routine.vocs.constants):
        if name in spec.knobs or name in spec.readings or name in routine.readings:
            raise refuse(name, f"{spec.name} has a channel of that name; choose another")
    for point in routine.initial.points:
        for name, value in point.items():
            low, high = routine.vocs.variables[name]
            if not low <= value <= high:
                raise refuse("initial.points", f"{name} = {value:g} is outside [{low:g}, {high:g}]")
    reading_specs(routine, spec, [*recorded_outputs(routine), *routine.background])
    if routine.generator.name == "twin" and (obstacle := twin_obstacle(routine, spec.model)):
        raise refuse("generator", f"the twin cannot tune this: {obstacle}")


def units(routine: Routine, spec: MachineSpec) -> dict[str, str]:
    """For every column of the run. A formula has a unit if it only adds and scales like things."""
    known = {name: spec.unit(name) for name in routine.vocs.variables}
    for name, reading in reading_specs(routine, spec, recorded_outputs(routine)).items():
        known[name] = reading.unit or spec.unit(name)
        if name in routine.background:
            known |= dict.fromkeys(net_names(name), known[name])
    for name, formula in routine.parsed_formulas.by_name.items():
        inputs = {known.get(n, "") for n in formula.names if n not in routine.vocs.constants}
        known[name] = inputs.pop() if len(inputs) == 1 and formula.keeps_unit() else ""
    return known


def ranges_at(
    routine: Routine, start: Setting, travels: Mapping[str, Travel]
) -> dict[str, tuple[float, float]]:
    """Each variable's range: around the start where asked, and inside the drive limits."""
    ranges = {}
    for name, (low, high) in routine.vocs.variables.items():
        if around := routine.around_now.get(name):
            half_width = _half_width(around, start[name], high - low)
            low, high = max(low, start[name] - half_width), min(high, start[name] + half_width)
        limits = travels[name].limits
        ranges[name] = (max(low, limits[0]), min(high, limits[1]))
        if ranges[name][0] >= ranges[name][1]:
            raise InputError(
                f"{routine.name}: {name} has no range left, at {start[name]:g} and "
                f"inside its limits {limits[0]:g} … {limits[1]:g}"
            )
    return ranges


def _half_width(around: AroundNow, now: float, span: float) -> float:
    if around.share_of_now is None:
        return around.delta or (around.share_of_range or 0) * span
    is_at_zero = abs(now) < _RESOLUTION * span
    return around.share_of_now * (span / 2 if is_at_zero else abs(now))


def initial_settings(routine: Routine, start: Setting, seed: int) -> list[Setting]:
    rng = np.random.default_rng(seed)

    def nearby(name: str) -> float:
        low, high = routine.vocs.variables[name]
        centre, reach = np.clip(start[name], low, high), routine.initial.spread * (high - low)
        return rng.uniform(max(low, centre - reach), min(high, centre + reach))

    count = min(routine.initial.nearby, routine.budget)
    return [
        *routine.initial.points,
        *({n: nearby(n) for n in routine.active} for _ in range(count)),
    ]


def reachable_box(routine: Routine, here: Setting) -> dict[str, tuple[float, float]]:
    """Where the tuner may go next. A frozen knob's interval is the one point where it stands."""
    box = {}
    for name, (low, high) in routine.vocs.variables.items():
        reach = (routine.max_travel or np.inf) * (high - low)
        # A knob outside its range walks toward it.
        nearest, farthest = np.clip([low, high], here[name] - reach, here[name] + reach).tolist()
        box[name] = (here[name], here[name]) if name in routine.frozen else (nearest, farthest)
    return box


def confine(setting: Setting, box: Mapping[str, tuple[float, float]]) -> Setting:
    return {name: float(np.clip(value, *box[name])) for name, value in setting.items()}
