"""Measured profiles from array files and tables. A bad profile is reported and skipped."""

import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from accgui.errors import InputError
from accgui.pulses.preprocessing import FEWEST_SAMPLES, preprocess
from accgui.pulses.shapes import Pulse
from accgui.records.arrays import ARRAY_SUFFIXES, read_arrays
from accgui.records.tables import TABLE_SUFFIXES, read_table
from accgui.workers import Progress, silent

SUFFIXES = (*ARRAY_SUFFIXES, *TABLE_SUFFIXES)
MOST_PROFILES = 100_000
MOST_SAMPLES = 2_000_000
PS_PER_UNIT = {"fs": 1e-3, "ps": 1.0, "ns": 1e3, "us": 1e6, "ms": 1e9, "s": 1e12}
_WIDEST_GAP_SHARE = 0.05
_FEWEST_IN_A_ROW = 16
_TIME_NAME = re.compile(r"(.*/)?\W*(t|times?|delays?|tau)\d*(?![a-z])", re.IGNORECASE)
_PROFILE_NAME = re.compile(r"(.*/)?(profiles?|intensity|intensities)$", re.IGNORECASE)
_UNIT = re.compile(r"(?<![a-z])([fpnuµμm]?)(?:s|sec|seconds?)\W*$", re.IGNORECASE)


class Loaded(NamedTuple):
    pulses: list[Pulse]
    indices: list[int]
    """Each pulse's position among the file's profiles, the skipped ones counted."""
    problems: list[str]


class _Trace(NamedTuple):
    name: str
    cells: np.ndarray
    time: np.ndarray | None = None
    time_name: str = ""


def read_profiles(
    path: Path,
    time_unit: str = "",
    step_ps: float | None = None,
    progress: Progress = silent,
    only: Container[int] | None = None,
) -> Loaded:
    """`time_unit` overrides the unit of the file's time axis; `step_ps` stands in for none.

    With `only`, just the profiles at those positions are prepared, and none may be usable.
    """
    if time_unit and time_unit not in PS_PER_UNIT:
        raise InputError(f"the time unit is one of {', '.join(PS_PER_UNIT)}, not '{time_unit}'")
    if step_ps is not None and not 0 < step_ps < np.inf:
        raise InputError(f"the time between samples must be positive, not {step_ps:g} ps")
    is_array = path.suffix.lower() in ARRAY_SUFFIXES
    traces = _array_traces(path) if is_array else _table_traces(path)
    loaded = Loaded([], [], [])
    for index, trace in enumerate(traces):
        if only is not None and index not in only:
            continue
        progress(index / len(traces), "Preprocessing")
        try:
            values, gaps = _numbers(trace)
            loaded.pulses.append(
                preprocess(values, _time_ps(trace, time_unit, step_ps), trace.name)
            )
        except InputError as error:
            loaded.problems.append(f"{path.name}: {error}")
            continue
        loaded.indices.append(index)
        if gaps:
            loaded.problems.append(
                f"{path.name}: {trace.name}: missing values were bridged ({gaps})"
            )
    if not loaded.pulses and only is None:
        raise InputError("; ".join(loaded.problems[:3]) or f"{path}: holds no profile")
    return loaded


def _numbers(trace: _Trace) -> tuple[np.ndarray, int]:
    """The values, and how many are missing between the first and the last."""
    try:
        if np.iscomplexobj(trace.cells):
            raise InputError(f"{trace.name} is complex: give the intensity, not the field")
        values = trace.cells.astype(float)
    except (TypeError, ValueError):
        text = next(str(cell) for cell in trace.cells if not isinstance(cell, float))
        raise InputError(f"{trace.name} is not numeric: it holds '{text[:30]}'") from None
    known = np.flatnonzero(np.isfinite(values))
    gaps = int(np.ptp(known)) + 1 - known.size if known.size else 0
    if gaps > _WIDEST_GAP_SHARE * known.size:
        raise InputError(f"{trace.name} has {gaps} values that are not numbers")
    return values, gaps


def _time_ps(trace: _Trace, unit: str, step_ps: float | None) -> np.ndarray | None:
    if trace.time is None:
        return None if step_ps is None else step_ps * np.arange(trace.cells.size)
    time, _ = _numbers(_Trace(f"the time axis of {trace.name}", trace.time))
    if not unit and (named := _UNIT.search(trace.time_name)):
        unit = re.sub("[µμ]", "u", named[1].lower()) + "s"
    known = time[np.isfinite(time)]
    # No laser pulse's record spans under a thousandth of a picosecond.
    is_in_seconds = known.size and np.ptp(known) < 1e-3
    return time * PS_PER_UNIT[unit or ("s" if is_in_seconds else "ps")]


def _runs_one_way(cells: np.ndarray) -> bool:
    """Whether these could be times: they rise or fall throughout, and seldom repeat."""
    numbers = np.array([cell for cell in cells.tolist() if isinstance(cell, int | float)], float)
    steps = np.diff(numbers[np.isfinite(numbers)])
    if steps.size < FEWEST_SAMPLES - 1 or np.count_nonzero(steps) < steps.size / 2:
        return False
    return bool((steps >= 0).all() or (steps <= 0).all())


def _check_size(path: Path, profiles: int, samples: int) -> None:
    if profiles > MOST_PROFILES or samples > MOST_SAMPLES:
        raise InputError(
            f"{path}: {profiles:,} profiles of {samples:,} samples, and the limits are "
            f"{MOST_PROFILES:,} and {MOST_SAMPLES:,}"
        )


def _array_traces(path: Path) -> list[_Trace]:
    arrays = {name: np.squeeze(array) for name, array in read_arrays(path).items()}
    time_name = next((name for name in arrays if _TIME_NAME.match(name) and len(arrays) > 1), "")
    time = arrays.pop(time_name, None)
    names = [name for name in arrays if _PROFILE_NAME.match(name)] or list(arrays)
    traces: list[_Trace] = []
    for name in (name for name in names if arrays[name].ndim):
        traces += _rows(path, name, arrays[name], time, time_name)
        _check_size(path, len(traces), 0)
    return traces


def _rows(
    path: Path, name: str, array: np.ndarray, time: np.ndarray | None, time_name: str
) -> Iterator[_Trace]:
    if array.ndim > 2:
        raise InputError(f"{path}: '{name}' has shape {array.shape}, not (profiles, samples)")
    rows = np.atleast_2d(array)
    samples = time.shape[-1] if time is not None and time.ndim else None
    if rows.shape[1] < min(FEWEST_SAMPLES, len(rows)) or len(rows) == samples != rows.shape[1]:
        rows = rows.T if rows.size else rows  # a column a profile
    _check_size(path, *rows.shape)
    if time is None and len(rows) == 2 and _runs_one_way(rows[0]):
        time, rows = rows[0], rows[1:]
    for index, row in enumerate(rows):
        own_time = time[index] if time is not None and time.shape == rows.shape else time
        yield _Trace(f"{name}[{index}]" if len(rows) > 1 else name, row, own_time, time_name)


def _table_traces(path: Path) -> list[_Trace]:
    table = read_table(path)
    height, width = table.shape
    names = [str(name) for name in table.columns]
    times = [name for name in names if _TIME_NAME.match(name) and width > 1]
    first = table.iloc[:, 0].to_numpy()
    is_bare_pair = width == 2 and not table.attrs["has_header"]
    is_tall = height >= min(width, _FEWEST_IN_A_ROW)
    if not times and width > 1 and (is_bare_pair or (is_tall and _runs_one_way(first))):
        times = names[:1]
    if not times and width >= _FEWEST_IN_A_ROW and (not is_tall or not table.attrs["has_header"]):
        _check_size(path, height, width)
        return [_Trace(f"row {n}", row) for n, row in enumerate(table.to_numpy(), start=1)]
    _check_size(path, width, height)
    traces, time_name = [], next(iter(times), "")
    for name in names:
        if name in times:
            time_name = name  # each profile takes the time column nearest on its left
        else:
            time = table[time_name].to_numpy() if time_name else None
            traces.append(_Trace(name, table[name].to_numpy(), time, time_name))
    return traces
