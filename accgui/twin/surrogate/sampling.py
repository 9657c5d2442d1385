"""Samples a machine's lattice: vectorised if it is linear, else through an executor."""

import contextlib
import functools
import hashlib
import json
import pkgutil
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from scipy.stats import qmc

from accgui.documents import unknown
from accgui.errors import AccguiError, InputError, describe
from accgui.machine.spec import LatticeSpec, MachineSpec
from accgui.paths import home
from accgui.records.wording import counted
from accgui.twin.surrogate.executors import OpenExecutor, local_processes, run_tasks
from accgui.twin.surrogate.model import fingerprint
from accgui.twin.surrogate.options import MAX_ROWS
from accgui.twin.surrogate.samples import Samples, check_names
from accgui.workers import Progress, silent

JOURNAL_FORMAT = 1
_BATCH = 2000
_HOPELESS = 20
"""If this many samples fail before any succeeds, the rest would too."""

Track = Callable[[np.ndarray], np.ndarray]


def sample_machine(
    machine: MachineSpec,
    count: int,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    seed: int = 0,
    open_executor: OpenExecutor | None = None,
    progress: Progress = silent,
) -> Samples:
    """`count` settings spread over the knobs' limits. Other knobs keep their design values.

    Slow samples are kept as they finish, so the same call resumes, and a larger count adds to them.
    """
    if (whole := machine.model) is None:
        raise InputError(f"{machine.name} has no lattice: add a 'model' block to its machine file")
    spec = _narrowed(whole, inputs, outputs)
    if not 1 <= count <= MAX_ROWS:
        raise InputError(f"the number of samples must be 1 to {MAX_ROWS:,}, not {count:,}")
    limits = np.array([machine.knobs[name].limits for name in spec.knobs])
    x = spread_over(limits, count, seed)
    lattice_file = spec.lattice.read_bytes()
    track = functools.partial(_track, spec.model_dump_json(), lattice_file, list(spec.knobs))
    y = np.full((count, len(spec.readings)), np.nan)
    if spec.particles or open_executor:
        identity = (fingerprint(spec), limits.tolist(), seed)
        journal = home() / "samples" / f"{hashlib.sha256(repr(identity).encode()).hexdigest()}.txt"
        notes = _track_slowly(track, x, y, journal, open_executor or local_processes, progress)
    else:
        notes = _track_together(track, x, y, progress)
    source = f"the lattice of {machine.name}"
    names, lattice = (tuple(spec.knobs), tuple(spec.readings)), fingerprint(whole)
    return Samples(*names, x, y, source, notes, machine=machine, lattice=lattice)


def spread_over(limits: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Sobol points, stretched a little and clipped so that some lie on the limits themselves."""
    with warnings.catch_warnings(action="ignore"):  # it prefers powers of two
        unit = qmc.Sobol(len(limits), seed=seed).random(count)
    return limits[:, 0] + (1.02 * unit - 0.01).clip(0, 1) * np.ptp(limits, axis=1)


def _narrowed(spec: LatticeSpec, inputs: Sequence[str], outputs: Sequence[str]) -> LatticeSpec:
    for what, names, known in (("knob", inputs, spec.knobs), ("reading", outputs, spec.readings)):
        if wrong := [name for name in names if name not in known]:
            raise InputError(f"the lattice model has an {unknown(what, wrong[0], known)}")
    inputs, outputs = inputs or list(spec.knobs), outputs or list(spec.readings)
    check_names(inputs, outputs)
    knobs, readings = {n: spec.knobs[n] for n in inputs}, {n: spec.readings[n] for n in outputs}
    return spec.model_copy(update={"knobs": knobs, "readings": readings})


def _track(spec_json: str, lattice_file: bytes, knobs: list[str], x: np.ndarray) -> np.ndarray:
    # By name, so that the process that only hands out the work holds no torch.
    track = pkgutil.resolve_name("accgui.twin.surrogate.tracking:track")
    return track(spec_json, lattice_file, dict(zip(knobs, x.T, strict=True)))


class _Failures:
    def __init__(self) -> None:
        self._reasons: list[str] = []

    def add(self, error: BaseException, y: np.ndarray) -> None:
        if isinstance(error, InputError):
            raise error
        self._reasons.append(describe(error).splitlines()[0])
        if len(self._reasons) >= min(_HOPELESS, len(y)) and np.isnan(y).all():
            raise AccguiError(f"no sample could be tracked: {self._reasons[0]}")

    def notes(self) -> tuple[str, ...]:
        if not self._reasons:
            return ()
        return (f"{counted(len(self._reasons), 'sample')} failed: {self._reasons[0]}.",)


def _track_together(
    track: Track, x: np.ndarray, y: np.ndarray, progress: Progress
) -> tuple[str, ...]:
    """Fills `y`. A batch that fails is halved until the samples at fault stand alone."""
    failures = _Failures()
    batches = [(first, min(first + _BATCH, len(x))) for first in range(0, len(x), _BATCH)][::-1]
    while batches:
        first, end = batches.pop()
        progress(first / len(x), "Sampling the lattice")
        try:
            y[first:end] = track(x[first:end])
        except Exception as error:
            if end - first > 1 and not isinstance(error, InputError):
                batches += [((first + end) // 2, end), (first, (first + end) // 2)]
            else:
                failures.add(error, y)
    return failures.notes()


def _track_slowly(
    track: Track,
    x: np.ndarray,
    y: np.ndarray,
    journal: Path,
    open_executor: OpenExecutor,
    progress: Progress,
) -> tuple[str, ...]:
    """Fills `y` from the journal, and tracks what that lacks."""
    known = {number: row for number, row in _read_journal(journal).items() if number < len(x)}
    for number, row in known.items():
        y[number] = row
    tasks = {n: functools.partial(track, x[n]) for n in range(len(x)) if n not in known}
    failures, done = _Failures(), len(known)
    journal.parent.mkdir(exist_ok=True)
    outcomes = run_tasks(tasks, open_executor)
    with journal.open("a", buffering=1) as file, contextlib.closing(outcomes):
        for outcome in outcomes:
            if outcome is not None:
                number, result = outcome
                done += 1
                if isinstance(result, BaseException):
                    failures.add(result, y)
                else:
                    y[number] = result
                    # The line break comes first, to close a line that a crash cut short.
                    file.write("\n" + json.dumps([JOURNAL_FORMAT, number, result.tolist()]))
                    file.flush()
            progress(done / len(x), f"Tracked {done:,} of {len(x):,} samples")
    resumed = (f"Resumed with {counted(len(known), 'sample')} tracked before.",) if known else ()
    return (*resumed, *failures.notes())


def _read_journal(path: Path) -> dict[int, list[float]]:
    known = {}
    for line in path.read_bytes().splitlines() if path.is_file() else ():
        with contextlib.suppress(ValueError, TypeError):
            version, number, row = json.loads(line)
            if version == JOURNAL_FORMAT:
                known[number] = row
    return known
