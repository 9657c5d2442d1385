"""Everything that happens before a run's first evaluation. Nothing here writes to the machine."""

import logging
import math
from dataclasses import replace

from accgui.errors import InputError, MachineError
from accgui.machine import GateClosedError, Station
from accgui.records.archive import Archive
from accgui.records.runs import Ending, Evaluation
from accgui.tuning import plan
from accgui.tuning.controls import Controls
from accgui.tuning.meter import bystanders
from accgui.tuning.routine import Routine
from accgui.tuning.state import Recorder

log = logging.getLogger(__name__)


def open_run(station: Station, archive: Archive, controls: Controls, recorder: Recorder) -> None:
    routine, record = controls.routine, recorder.state.record
    knobs = plan.knobs_moved(routine)
    here, travels = station.machine.setpoints(knobs), station.machine.travel(knobs)
    controls.wait()
    if not controls.is_manual and (locked := set(knobs) - station.gate.armed_knobs):
        raise GateClosedError(f"{min(locked)} is not armed")
    if record.machine != station.spec.name:
        raise InputError(f"run {record.id} was made on {record.machine}, not {station.spec.name}")
    for name, travel in travels.items():
        try:
            travel.admit(here[name])
        except MachineError as error:
            raise InputError(f"the run cannot start: {error}") from None
        if travel.notice:
            log.warning("%s", travel.notice)
    earlier = tuple(row for run in routine.warm_start for row in _rows_for(routine, archive, run))
    ranges = plan.ranges_at(routine, here, travels)
    done = len(record.evaluations)
    budget = routine.budget if done < routine.budget else done + routine.budget
    controls.routine = routine = routine.changed(variables=ranges, around_now={}, budget=budget)
    recorder.show(routine=routine, here=here, earlier=earlier)
    other_units = {name: station.spec.unit(name) for name in bystanders(routine, station.machine)}
    recorder.open(
        replace(
            record,
            routine=routine.document(),
            start=here | record.start,
            units=record.units | plan.units(routine, station.spec) | other_units,
            ending=Ending.RUNNING,
            reason="",
        )
    )
    if done:
        recorder.mark("Continued")


def _rows_for(routine: Routine, archive: Archive, run_id: int) -> list[Evaluation]:
    """An earlier run's rows, with this routine's formulas worked out from their readings."""
    rows = []
    needed = [*routine.vocs.variables, *routine.vocs.outputs]
    for row in archive.run(run_id).evaluations:
        extended = routine.parsed_formulas.extend(row.values | routine.vocs.constants)
        if all(math.isfinite(extended.get(name, math.nan)) for name in needed):
            rows.append(replace(row, values={name: float(v) for name, v in extended.items()}))
    if not rows:
        raise InputError(
            f"{routine.name}: warm_start: no row of run {run_id} has {', '.join(needed)}"
        )
    return rows
