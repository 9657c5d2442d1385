"""Training data, from a table or from archived runs, and what must be done to real ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from accgui.documents import unknown
from accgui.errors import InputError
from accgui.machine.spec import MachineSpec
from accgui.records.runs import Ending, RunRecord
from accgui.records.wording import counted
from accgui.twin.surrogate.options import MAX_ROWS
from accgui.twin.surrogate.predictor import Predictor, Variable

MAX_INPUTS = 64
MAX_OUTPUTS = 32
MIN_SETTINGS = 5
_WILD = 100
"""An input this many times the usual spread away from the others is a fault, not a setting."""


@dataclass(frozen=True)
class Samples:
    """`x` has a column an input and `y` a column an output. What failed is NaN."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    x: np.ndarray
    y: np.ndarray
    source: str
    notes: tuple[str, ...] = ()
    units: Mapping[str, str] | None = None
    machine: MachineSpec | None = None
    """Gives units and the meaning of readings, where the names are its own."""
    measured_on: str = ""
    """The name of the machine, where that is known."""
    lattice: str = ""
    """The fingerprint of the lattice, if these are its samples."""

    def variables(self, names: Sequence[str], values: np.ndarray) -> list[Variable]:
        lattice = self.machine.model if self.machine else None
        described = []
        for name, column in zip(names, values.T, strict=True):
            link = lattice.readings.get(name) if lattice else None
            unit = (self.units or {}).get(name) or (self.machine.unit(name) if self.machine else "")
            meaning = (link.quantity, link.element) if link else ()
            low, high = float(np.nanmin(column)), float(np.nanmax(column))
            described.append(Variable(name, low, high, unit, *meaning))
        return described

    def as_table(self) -> pd.DataFrame:
        return pd.DataFrame(np.hstack([self.x, self.y]), columns=[*self.inputs, *self.outputs])


def numbers_in(table: pd.DataFrame, names: Sequence[str], source: object) -> np.ndarray:
    """The named columns as floats, with NaN for any cell that is no finite number."""
    for name in names:
        if name not in table.columns:
            raise InputError(f"{source}: {unknown('column', name, map(str, table.columns))}")
    values = table[list(names)].apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float)
    return np.where(np.isfinite(values), values, np.nan)


def from_table(
    table: pd.DataFrame, inputs: Sequence[str], outputs: Sequence[str], source: str
) -> Samples:
    check_names(inputs, outputs)
    check_count(len(table), source)
    x, y = numbers_in(table, inputs, source), numbers_in(table, outputs, source)
    return Samples(tuple(inputs), tuple(outputs), x, y, source)


def predict_table(model: Predictor, table: pd.DataFrame, source: object) -> pd.DataFrame:
    """A row for each row. One that lacks an input has no numbers, and is not in the domain."""
    names = [variable.name for variable in model.inputs]
    settings = numbers_in(table, names, source)
    prediction = model.predict(settings)
    columns = dict(zip(names, settings.T, strict=True))
    for suffix, values in (
        ("", prediction.mean),
        ("_std", prediction.std),
        ("_epistemic", prediction.epistemic),
        ("_aleatoric", prediction.aleatoric),
    ):
        for output, column in zip(model.outputs, values.T, strict=True):
            columns.setdefault(output.name + suffix, column)
    return pd.DataFrame(columns | {"in_domain": prediction.in_domain.astype(int)})


def from_runs(
    runs: Sequence[RunRecord], inputs: Sequence[str] = (), outputs: Sequence[str] = ()
) -> Samples:
    """By default, from the runs' variables to everything else that they measured."""
    source = f"run{'s' * (len(runs) > 1)} {', '.join(str(run.id) for run in runs)}"
    knobs = dict.fromkeys(name for run in runs for name in knobs_of(run))
    # A knob that one run did not tune stayed where that run found it.
    rows = [
        {**run.start, **row.values} if row.is_measured else {}
        for run in runs
        for row in run.evaluations
    ]
    table = pd.DataFrame(rows)
    inputs = inputs or list(knobs)
    settings = {*knobs, *inputs, *(name for run in runs for name in run.start)}
    outputs = outputs or [name for name in table.dropna(axis=1, how="all") if name not in settings]
    units = {name: unit for run in runs for name, unit in run.units.items()}
    machines = {"" if run.ending is Ending.IMPORTED else run.machine for run in runs}
    machine = machines.pop() if len(machines) == 1 else ""
    return replace(from_table(table, inputs, outputs, source), units=units, measured_on=machine)


def knobs_of(run: RunRecord) -> list[str]:
    return list(run.routine.get("vocs", {}).get("variables") or run.start)


def check_count(rows: int, source: str) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{source}: {rows:,} rows, and the limit is {MAX_ROWS:,}")


def check_names(inputs: Sequence[str], outputs: Sequence[str]) -> None:
    for what, names, most in (("inputs", inputs, MAX_INPUTS), ("outputs", outputs, MAX_OUTPUTS)):
        if not 1 <= len(names) <= most:
            raise InputError(f"a model needs 1 to {most} {what}, and {len(names)} were given")
    every = [*inputs, *outputs]
    if repeated := next((name for name in every if every.count(name) > 1), None):
        raise InputError(f"'{repeated}' is named twice among the inputs and outputs")
    if clash := next((n for n in outputs if f"{n}_std" in outputs or n == "in_domain"), None):
        raise InputError(f"the output '{clash}' would clash with a column of the predictions")


def setting_groups(x: np.ndarray) -> np.ndarray:
    """A number for each row, shared by the rows that agree to a thousandth of each range."""
    span = np.ptp(x, axis=0)
    unit = (x - x.min(0)) / np.where(span > 0, span, 1)
    return np.unique(unit.round(3), axis=0, return_inverse=True)[1].ravel()


def cleaned(samples: Samples) -> Samples:
    """Without the rows that teach nothing, and with notes on all that was found."""
    x, y = samples.x, samples.y
    for name, column in zip([*samples.inputs, *samples.outputs], [*x.T, *y.T], strict=True):
        if np.isnan(column).all():
            raise InputError(f"{samples.source}: the column '{name}' holds no numbers")
    failed = np.isnan(x).any(1) | np.isnan(y).all(1)
    wild = _is_wild(x) & ~failed
    notes = [
        f"{counted(int(rows.sum()), 'row')} of {len(x):,} left out: {why}."
        for rows, why in ((failed, "failed or incomplete"), (wild, "an input is wildly off"))
        if rows.any()
    ]
    kept = replace(samples, x=x[~failed & ~wild], y=y[~failed & ~wild])
    _check_enough(kept)
    return replace(kept, notes=(*samples.notes, *notes, *_remarks(kept)))


def _is_wild(x: np.ndarray) -> np.ndarray:
    low, middle, high = np.nanquantile(x, [0.1, 0.5, 0.9], axis=0)
    far = (np.abs(x - middle) > _WILD * (high - low)) & (high > low)
    # A knob that was parked for most of the table, and then scanned, is not at fault.
    return (far & (far.mean(0) <= 0.03)).any(1)


def _check_enough(samples: Samples) -> None:
    groups = setting_groups(samples.x) if len(samples.x) else np.zeros(0)
    for name, column in zip(samples.outputs, samples.y.T, strict=True):
        if (count := len(np.unique(groups[np.isfinite(column)]))) < MIN_SETTINGS:
            raise InputError(
                f"{samples.source}: '{name}' was measured at {counted(count, 'distinct setting')}"
                f", and training needs at least {MIN_SETTINGS}"
            )


def _remarks(samples: Samples) -> list[str]:
    remarks = []
    for name, column in zip(samples.inputs, samples.x.T, strict=True):
        if np.ptp(column) == 0:
            remarks.append(f"{name} is constant at {column[0]:g}: any other value is untrusted.")
    for name, column in zip(samples.outputs, samples.y.T, strict=True):
        if missing := int(np.isnan(column).sum()):
            remarks.append(f"{name} is missing in {counted(missing, 'row')}, used for the rest.")
        if np.nanmin(column) == np.nanmax(column):
            remarks.append(f"{name} is constant at {np.nanmin(column):g}.")
    distinct = setting_groups(samples.x).max() + 1
    if repeats := len(samples.x) - distinct:
        remarks.append(
            f"{counted(repeats, 'repeated row')} among {distinct:,} distinct settings: "
            "repeats stay on one side of every split."
        )
    return remarks
