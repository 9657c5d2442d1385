"""Gathers the data that a Source names, and trains on it. The panel and the command call this."""

import functools
import pkgutil
from contextlib import closing
from dataclasses import replace

import numpy as np

from accgui.errors import InputError
from accgui.records.archive import Archive
from accgui.records.models import StoredModel
from accgui.records.tables import read_table
from accgui.twin.surrogate.executors import dask_cluster, local_processes
from accgui.twin.surrogate.options import Options, Source
from accgui.twin.surrogate.samples import Samples, from_runs, from_table, numbers_in
from accgui.twin.surrogate.sampling import sample_machine
from accgui.workers import Progress, part_of, silent


def gather(source: Source, seed: int = 0, progress: Progress = silent) -> Samples:
    if source.table and source.runs:
        raise InputError("give a table or archived runs, not both")
    if source.table or source.runs:
        progress(0, "Reading")
        return replace(_measured(source), machine=source.machine)
    if source.machine is None:
        raise InputError("nothing to train on: give a table, --runs or --machine")
    open_executor = None
    if source.cluster:
        open_executor = functools.partial(dask_cluster, source.cluster)
    elif source.is_slow:
        open_executor = functools.partial(local_processes, source.workers)
    return sample_machine(
        source.machine,
        source.sample_count,
        source.inputs,
        source.outputs,
        seed,
        open_executor,
        progress,
    )


def _measured(source: Source) -> Samples:
    if source.table:
        if not (source.inputs and source.outputs):
            raise InputError(f"{source.table}: name its columns with --inputs and --outputs")
        table = read_table(source.table)
        return from_table(table, source.inputs, source.outputs, source.table.name)
    with closing(Archive()) as archive:
        runs = [archive.run(run_id) for run_id in source.runs]
    return from_runs(runs, source.inputs, source.outputs)


def columns_of(source: Source) -> tuple[list[str], list[str], list[str]]:
    """The numeric columns of a table or of runs, and the likely inputs and outputs among them."""
    if source.table is None:
        samples = _measured(source)
        return [*samples.inputs, *samples.outputs], [*samples.inputs], [*samples.outputs]
    table = read_table(source.table)
    holds_numbers = np.isfinite(numbers_in(table, list(table), source.table)).any(0)
    names = list(table.columns[holds_numbers])
    knobs, readings = (
        (source.machine.knobs, source.machine.readings) if source.machine else ({}, {})
    )
    return names, [n for n in names if n in knobs], [n for n in names if n in readings]


def train_from(source: Source, options: Options, progress: Progress = silent) -> StoredModel:
    """It imports torch, so the window runs it in a process."""
    share = 0.85 if source.is_slow else 0.05
    samples = gather(source, options.seed, part_of(progress, 0, share))
    # Only now, so that torch's memory is not held here while the samplers hold theirs.
    train = pkgutil.resolve_name("accgui.twin.surrogate.training:train")
    return train(samples, options, part_of(progress, share, 1)).stored
