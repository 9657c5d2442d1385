"""What a run's numbers say, without a model: the best row, stop rules, notices and correlations."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from accgui.machine import Setting
from accgui.records.runs import Evaluation, Status
from accgui.tuning.routine import Routine
from accgui.tuning.state import RunState
from accgui.tuning.vocs import Vocs

_AT_BOUND = 0.005  # of the range
_NO_GAIN = 0.01
_FEWEST_FOR_NOTICES = 8


def is_complete(vocs: Vocs, row: Evaluation) -> bool:
    """Only such rows enter a model."""
    return row.is_measured and all(math.isfinite(row[n]) for n in (*vocs.variables, *vocs.outputs))


def columns(rows: Sequence[Evaluation], names: Sequence[str]) -> np.ndarray:
    return np.array([[row[name] for name in names] for row in rows]).reshape(len(rows), len(names))


def violation(vocs: Vocs, rows: Sequence[Evaluation]) -> np.ndarray:
    """Each row's summed excess over the constraints, each in its own scale. 0 is feasible."""
    total = np.zeros(len(rows))
    for name in vocs.constraints:
        excess = vocs.excess(name, columns(rows, [name])[:, 0])
        largest = np.abs(excess[np.isfinite(excess)]).max(initial=1e-300)
        total += np.maximum(excess, 0) / largest
    return total


def best_index(
    routine: Routine,
    rows: Sequence[Evaluation],
    here: Setting,
    merit: np.ndarray | None = None,
) -> int | None:
    """The row to return to: feasible, else nearest to it, and then of the highest `merit`.

    `merit` is the measured objective unless given. Rows that the operator has since ruled out,
    by a range or by freezing a knob, do not count.
    """
    vocs = routine.vocs
    if merit is None:
        merit = vocs.sign(vocs.objective) * columns(rows, [vocs.objective])[:, 0]
    settings = columns(rows, list(vocs.variables))
    low, high = np.array(list(vocs.variables.values())).T
    slack = 1e-6 * (high - low)
    allowed = ((settings >= low - slack) & (settings <= high + slack)) | (settings == settings[:1])
    for position, name in enumerate(vocs.variables):
        if name in routine.frozen and name in here:
            allowed[:, position] = np.abs(settings[:, position] - here[name]) <= slack[position]
    lost = {tuple(settings[i]) for i, row in enumerate(rows) if row.status is Status.LOST_BEAM}
    candidates = [
        index
        for index, row in enumerate(rows)
        if row.status is Status.OK and is_complete(vocs, row) and allowed[index].all()
        if tuple(settings[index]) not in lost
    ]
    excess = violation(vocs, rows)
    return min(candidates, key=lambda index: (excess[index], -merit[index]), default=None)


def best_so_far(vocs: Vocs, rows: Sequence[Evaluation], values: np.ndarray) -> np.ndarray:
    """The running best of `values` over the feasible rows; NaN before the first."""
    sign = vocs.sign(vocs.objective)
    counts = np.array([is_complete(vocs, row) for row in rows], bool) & (violation(vocs, rows) == 0)
    return sign * np.fmax.accumulate(np.where(counts, sign * values, np.nan))


def pareto_front(vocs: Vocs, rows: Sequence[Evaluation]) -> list[int]:
    """The feasible rows that no other beats in every objective."""
    excess = violation(vocs, rows)
    feasible = [i for i, row in enumerate(rows) if is_complete(vocs, row) and excess[i] == 0]
    merits = columns(rows, list(vocs.objectives)) * [vocs.sign(name) for name in vocs.objectives]
    rivals = merits[feasible]
    return [
        index
        for index in feasible
        if not ((rivals >= merits[index]).all(1) & (rivals > merits[index]).any(1)).any()
    ]


def pearson(series: Mapping[str, Sequence[float]]) -> np.ndarray:
    """Correlations over the rows where every series has a value. A constant one gives NaN."""
    table = np.array(list(series.values()), dtype=float)
    table = table[:, np.isfinite(table).all(0)]
    matrix = np.full((len(table), len(table)), np.nan)
    if table.shape[1] > 2:
        varies = np.ptp(table, axis=1) > 0
        matrix[np.ix_(varies, varies)] = np.corrcoef(table[varies])
    return matrix


def modelled_objective(state: RunState) -> np.ndarray:
    """For each row the model's value, or the measured one where the model has none yet."""
    values = np.array(state.record.column(state.routine.vocs.objective))
    for index, estimate in enumerate(state.assessment.modelled[: len(values)]):
        if estimate:
            values[index] = estimate.value
    return values


def has_converged(state: RunState, patience: int) -> bool:
    """The last `patience` evaluations gained under 1 %, of the value and of the gain so far."""
    trace = best_so_far(state.routine.vocs, state.record.evaluations, modelled_objective(state))
    trace = trace[np.isfinite(trace)]
    if len(trace) <= patience or state.assessment.is_flat:
        return False
    scale = min(abs(trace[-1]), abs(trace[-1] - trace[0]))
    return bool(abs(trace[-1] - trace[-1 - patience]) <= _NO_GAIN * scale)


def stop_rule(state: RunState, elapsed_s: float) -> str:
    """The reason to finish now, or ""."""
    routine, record = state.routine, state.record
    rules, vocs = routine.stop, routine.vocs
    if len(record.evaluations) >= routine.budget:
        return f"the budget of {routine.budget} evaluations is used"
    if rules.seconds and elapsed_s >= rules.seconds and record.evaluations:
        return f"{rules.seconds:g} s have passed"
    if rules.target is not None and record.best is not None:
        best = record.evaluations[record.best]
        is_reached = vocs.sign(vocs.objective) * (best[vocs.objective] - rules.target) >= 0
        if is_reached and not violation(vocs, [best]).any():
            return f"the target of {rules.target:g} is reached"
    if rules.converged and has_converged(state, rules.converged):
        return "converged"
    return ""


def notices(state: RunState) -> tuple[str, ...]:
    routine, rows, best = state.routine, state.record.evaluations, state.best_setting
    vocs = routine.vocs
    if best is None or state.record.best is None:
        return ()
    found = []
    if violation(vocs, rows)[state.record.best] > 0:
        found.append("No setting has met the constraints yet")
    if len(rows) < _FEWEST_FOR_NOTICES:
        return tuple(found)
    for name in routine.active:
        low, high = vocs.variables[name]
        for side, bound in (("lower", low), ("upper", high)):
            if abs(best[name] - bound) <= _AT_BOUND * (high - low):
                found.append(f"{name} is at its {side} bound")
    if state.assessment.is_flat:
        seeks_beam = vocs.sign(vocs.objective) > 0
        found.append(
            ("No beam found yet" if seeks_beam else "No knob has helped yet") + ": raise β"
        )
    if has_converged(state, max(12, 4 * len(routine.active))):
        found.append("Converged: you can finish")
    return tuple(found)
