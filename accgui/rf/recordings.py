"""Pulses from files: arrays, tables with a row a pulse, and continuous-wave captures."""

import math
import re
from pathlib import Path

import numpy as np
import pandas as pd

from accgui.documents import unknown
from accgui.errors import InputError
from accgui.records.arrays import ARRAY_SUFFIXES, read_arrays
from accgui.records.tables import read_table
from accgui.rf.detector import shape_text
from accgui.rf.layout import Recording
from accgui.workers import Progress

DEFAULT_WINDOW = 64
Shape = tuple[int, int]

_USUAL_NAMES = ("pulses", "waveforms", "data", "x", "normal", "arr_0")
_TIME = re.compile(r"(time|t)(?:[ _]*[(\[]?(s|ms|us|µs|ns)[)\]]?)?", re.IGNORECASE)
_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
_BOOKKEEPING = re.compile(
    r"(pulse|shot|event)?[ _]?(id|no|number|index|label|class|target|fault|time|timestamp|stamp)?",
    re.IGNORECASE,
)
_SAMPLE = re.compile(r"(.*?)[ _\[]*(\d+)\]?")


def read_recording(
    path: Path,
    shape: Shape | None = None,
    signals: int | None = None,
    window: int | None = None,
    array: str | None = None,
) -> Recording:
    """`shape` is a model's, which the pulses must match.

    `signals` splits each flat row, `window` cuts a capture, and `array` picks one of several.
    """
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.suffix.lower() in ARRAY_SUFFIXES:
        recording = _from_array(path, _choose(path, read_arrays(path), array), window, shape)
    else:
        recording = _from_table(path, read_table(path), window, shape)
    pulses = recording.pulses
    if not pulses.size:
        raise InputError(f"{path}: holds no pulses")
    is_flat = pulses.shape[1] == 1
    if shape and is_flat and pulses.shape[2] == math.prod(shape):
        signals = shape[0]
    if signals and is_flat:
        if pulses.shape[2] % signals:
            raise InputError(f"{path}: {pulses.shape[2]} values do not make {signals} signals")
        pulses = pulses.reshape(len(pulses), signals, -1)
    if shape and pulses.shape[1:] != shape:
        raise InputError(
            f"{path}: its pulses have {shape_text(pulses.shape[1:])}, "
            f"but {shape_text(shape)} are needed"
        )
    return recording._replace(pulses=pulses.astype(np.result_type(pulses, np.float32), copy=False))


def read_in_job(path: Path, shape: Shape, progress: Progress) -> Recording:
    return read_recording(path, shape)


def _choose(path: Path, arrays: dict[str, np.ndarray], name: str | None) -> np.ndarray:
    if name is not None:
        if name not in arrays:
            raise InputError(f"{path}: {unknown('array', name, arrays)}")
        return arrays[name]
    fitting = {key: values for key, values in arrays.items() if values.ndim >= 2} or arrays
    by_folded = {key.rsplit("/")[-1].lower(): values for key, values in fitting.items()}
    if len(fitting) == 2 and set(by_folded) == {"i", "q"} and _same_shape(*fitting.values()):
        return np.stack([by_folded["i"], by_folded["q"]], axis=1)
    usual = [key for key in fitting if key.rsplit("/")[-1].lower() in _USUAL_NAMES]
    solid = [key for key, values in fitting.items() if values.ndim == 3]
    for names in (list(fitting), usual, solid):
        if len(names) == 1:
            return fitting[names[0]]
    raise InputError(f"{path}: choose one with --array from {', '.join(list(fitting)[:12])}")


def _same_shape(first: np.ndarray, second: np.ndarray) -> bool:
    return first.shape == second.shape


def _from_array(
    path: Path, values: np.ndarray, window: int | None, shape: Shape | None
) -> Recording:
    if not 1 <= values.ndim <= 3:
        raise InputError(
            f"{path}: its array has shape {values.shape}, "
            "not (pulses, signals, samples) or (pulses, samples)"
        )
    if values.ndim == 1 or (window and values.ndim == 2):
        columns = values.reshape(len(values), -1)
        columns = columns if len(columns) >= columns.shape[1] else columns.T
        values = _cut(path, columns, window or (shape[1] if shape else DEFAULT_WINDOW))
    values = values[:, None] if values.ndim == 2 else values
    if np.iscomplexobj(values):
        values = np.stack([values.real, values.imag], 2).reshape(len(values), -1, values.shape[2])
    return Recording(values)


def _cut(path: Path, columns: np.ndarray, window: int) -> np.ndarray:
    """A part of a window at the end is left over."""
    count = len(columns) // window
    if not count:
        raise InputError(f"{path}: its {len(columns)} samples do not fill a window of {window}")
    windows = columns[: count * window].reshape(count, window, -1)
    return np.ascontiguousarray(windows.swapaxes(1, 2))


def _from_table(
    path: Path, table: pd.DataFrame, window: int | None, shape: Shape | None
) -> Recording:
    """A bad cell becomes NaN, so its pulse is corrupt, but keeps its place."""
    numbers = table.apply(pd.to_numeric, errors="coerce")
    is_text = [
        table[name].dtype.kind != "f" and numbers[name].isna().mean() > 0.5 for name in table
    ]
    numbers = numbers.loc[:, ~np.array(is_text)]
    if numbers.empty:
        raise InputError(f"{path}: holds no columns of numbers")
    if not table.attrs["has_header"] and _counts_samples(numbers.to_numpy()):
        numbers = numbers.iloc[1:]
    numbers = numbers[sorted(numbers, key=lambda name: not _TIME.fullmatch(name))]
    has_time = bool(_TIME.fullmatch(numbers.columns[0])) and numbers.shape[1] > 1
    samples = [name for name in numbers if not _BOOKKEEPING.fullmatch(name)]
    if window or numbers.shape[1] == 1 or (has_time and not _are_numbered(samples)):
        return _from_capture(path, numbers, has_time, window or (shape and shape[1]))
    if not table.attrs["has_header"] and _begins_with_labels(numbers.to_numpy(), shape):
        samples = samples[1:]
    left_out = [name for name in table if name not in set(samples)]
    notes = [f"Not taken as samples: {', '.join(left_out[:8])}."] if left_out else []
    values = numbers[samples].to_numpy(float)
    signals = _signal_names(samples) if table.attrs["has_header"] else []
    return Recording(values.reshape(len(values), len(signals) or 1, -1), signals, notes=notes)


def _counts_samples(values: np.ndarray) -> bool:
    """The first row is 1, 2, 3…, and the second is not: it is a heading that looks like data."""
    steps = np.diff(values[:2, 1:]) == 1
    return bool(
        steps.shape[0] == 2 and steps.shape[1] > 2 and steps[0].all() and not steps[1].all()
    )


def _are_numbered(names: list[str]) -> bool:
    """Like s0, s1, s2…, and more of them than a capture has signals."""
    return len(names) > 32 and all(_SAMPLE.fullmatch(name) for name in names)


def _begins_with_labels(values: np.ndarray, shape: Shape | None) -> bool:
    if shape:
        return bool(values.shape[1] == math.prod(shape) + 1)
    is_whole = (np.nan_to_num(values[:, :4], posinf=0, neginf=0) % 1 == 0).all(axis=0)
    return bool(is_whole[0] and values[:, 0].any() and not is_whole[1:].any())


def _signal_names(columns: list[str]) -> list[str]:
    """Headings such as I0, I1, … Q0, Q1, … name the signals."""
    stems = [match[1] if (match := _SAMPLE.fullmatch(name)) else "" for name in columns]
    names = list(dict.fromkeys(stems))
    in_turn = [name for name in names for _ in range(len(columns) // len(names))]
    return names if len(names) > 1 and all(names) and stems == in_turn else []


def _from_capture(
    path: Path, numbers: pd.DataFrame, has_time: bool, window: int | None
) -> Recording:
    signals = numbers.iloc[:, int(has_time) :]
    pulses = _cut(path, signals.to_numpy(float), window or DEFAULT_WINDOW)
    count, _, samples = pulses.shape
    notes = [f"Cut {len(signals):,} samples into {count:,} windows of {samples}."]
    names = list(signals.columns) if numbers.attrs.get("has_header", True) else []
    if not has_time:
        return Recording(pulses, names, notes=notes)
    times = numbers.iloc[:, 0].to_numpy(float)
    heading = _TIME.fullmatch(numbers.columns[0])
    seconds = _SECONDS.get(((heading and heading[2]) or "").lower())
    period_s = seconds and float(np.nanmedian(np.diff(times))) * seconds
    return Recording(pulses, names, times[::samples][:count], period_s, notes)
