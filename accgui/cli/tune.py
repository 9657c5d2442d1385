"""`accgui tune` and `accgui sequence`: the panel's run loop, with no window."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from accgui.cli.progress import progress_bar

if TYPE_CHECKING:
    from accgui.machine import MachineSpec, Station
    from accgui.records.archive import Archive
    from accgui.tuning.advice import Advisor
    from accgui.tuning.run import Run

MachineOption = Annotated[str | None, typer.Option(help="In place of the file's own machine.")]
ArmOption = Annotated[bool, typer.Option("--arm", help="Allow writes to a live machine.")]
SeedOption = Annotated[int | None, typer.Option(min=0, help="Makes the tuner repeatable.")]
T = TypeVar("T")


def tune(
    routine: Annotated[str, typer.Argument(help="A routine file or built-in name.")],
    machine: MachineOption = None,
    arm: ArmOption = False,
    budget: Annotated[int | None, typer.Option(min=1, help="Evaluations.")] = None,
    seed: SeedOption = None,
    out: Annotated[Path | None, typer.Option(help="A table with a row an evaluation.")] = None,
) -> None:
    """Run a routine. Any machine but the simulator needs --arm."""
    from accgui.errors import InputError, MachineError
    from accgui.machine import load_machine
    from accgui.records.runs import Ending
    from accgui.tuning import plan
    from accgui.tuning.routine import load_routine, machine_of
    from accgui.tuning.run import Run
    from accgui.tuning.summary import summary

    chosen = load_routine(routine)
    chosen = chosen.changed(budget=budget or chosen.budget, machine=machine or chosen.machine)
    spec = load_machine(machine_of(chosen))
    plan.check_fit(chosen, spec)
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise InputError(f"--out: cannot write {out}")
    with _session(spec, arm, seed) as (station, archive, advisor):
        station.gate.arm(plan.knobs_moved(chosen))
        run = Run(chosen, station, archive, advisor, seed=seed)
        state = _watch(station, run.execute, lambda: run)
    if out:
        from accgui.tuning.exchange import export_csv

        export_csv(state.record, out)
    print(f"Run {state.record.id}: {summary(state)}", *state.notices, sep="\n")
    if state.record.ending is not Ending.FINISHED:
        raise MachineError(state.record.reason)
    print(f"Finished: {state.record.reason}")


def sequence(
    sequence: Annotated[str, typer.Argument(help="A sequence file or built-in name.")],
    machine: MachineOption = None,
    arm: ArmOption = False,
    resume: Annotated[bool, typer.Option("--resume", help="Go on where it stopped.")] = False,
    seed: SeedOption = None,
) -> None:
    """Tune a line's sections in order, from a stored good tune."""
    import math

    from accgui.errors import InputError, MachineError
    from accgui.machine import load_machine
    from accgui.tuning.routine import machine_of
    from accgui.tuning.sequence import SequenceRun, load_sequence

    chosen = load_sequence(sequence)
    with _session(load_machine(machine or machine_of(chosen)), arm, seed) as parts:
        runner = SequenceRun(chosen, *parts)
        if resume and not runner.can_resume:
            raise InputError(f"{chosen.name} has no unfinished pass to resume")
        parts[0].gate.arm(runner.knobs)
        results = _watch(parts[0], lambda: runner.execute(resume, seed), lambda: runner.run)
    for result in results:
        if result.record:
            before, after = result.transmission(as_found=True), result.transmission()
            shares = f", transmission {before:.0%} → {after:.0%}" * math.isfinite(after)
            print(f"{result.name}: run {result.record.id}, {result.record.ending}{shares}")
            if not result.is_done:
                raise MachineError(result.record.reason)
    if math.isfinite(overall := math.prod(result.transmission() for result in results)):
        print(f"Overall transmission: {overall:.0%}")


@contextlib.contextmanager
def _session(
    spec: "MachineSpec", arm: bool, seed: int | None
) -> Iterator[tuple["Station", "Archive", "Advisor"]]:
    from accgui.errors import InputError
    from accgui.machine import Station
    from accgui.records.archive import Archive
    from accgui.tuning.advice import Advisor

    if not (arm or spec.is_simulator):
        raise InputError(f"{spec.name} is a live machine: add --arm to let this move its knobs")
    if seed is not None and spec.simulator.seed is None:
        spec = spec.model_copy(
            update={"simulator": spec.simulator.model_copy(update={"seed": seed})}
        )
    archive = Archive()
    with contextlib.closing(Advisor()) as advisor, Station(spec, archive.journal) as station:
        yield station, archive, advisor


def _watch(station: "Station", work: Callable[[], T], run: Callable[[], "Run | None"]) -> T:
    """Work in a thread, so that a signal finds this one free to close the gate at once."""
    import signal
    from concurrent.futures import ThreadPoolExecutor, wait

    from accgui.cli.signals import on_signals
    from accgui.tuning.summary import summary

    on_signals(lambda number, _: station.gate.disarm(f"stopped by {signal.Signals(number).name}"))
    with ThreadPoolExecutor(1) as pool, progress_bar() as progress:
        future, alert = pool.submit(work), ""
        while wait([future], 0.1).not_done:
            if current := run():
                state = current.state
                if state.alert not in ("", alert):
                    print(state.alert, flush=True)
                alert = state.alert
                progress(len(state.record.evaluations) / state.routine.budget, summary(state))
        return future.result()
