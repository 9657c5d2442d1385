"""A run in one line."""

from accgui.formatting import quantity, setpoint
from accgui.tuning.state import RunState


def gain(state: RunState) -> str:
    """Such as "size 13.2 → 0.79 mm", by the modelled value at the best setting."""
    record, name = state.record, state.routine.vocs.objective
    if record.best is None:
        return f"no measurement of {name} yet"
    first = next(row[name] for row in record.evaluations if row.is_measured)
    estimate = next(iter(state.assessment.modelled[record.best :]), None)
    best = estimate.value if estimate else record.evaluations[record.best][name]
    digits = next((d for d in range(3, 10) if abs(best - first) > 10 ** (2 - d) * abs(first)), 3)
    unit = record.units.get(name, "")
    return f"{name} {quantity(first, '', digits)} → {quantity(best, unit, digits)}"


def summary(state: RunState) -> str:
    ranges = state.routine.vocs.variables
    best = [f"{n} = {setpoint(v, ranges[n])}" for n, v in (state.best_setting or {}).items()]
    where = f", best at {', '.join(best)}" if 0 < len(best) <= 6 else ""
    return f"{gain(state)} in {len(state.record.evaluations)} evaluations{where}"
