"""Brings the operator's mid-run changes into the run, with a mark for each and no data lost."""

from collections.abc import Iterator
from dataclasses import replace

from accgui.errors import InputError, MachineError
from accgui.machine import Station
from accgui.tuning import plan
from accgui.tuning.controls import Controls
from accgui.tuning.routine import Routine
from accgui.tuning.state import Recorder


def take_up_edits(station: Station, controls: Controls, recorder: Recorder) -> None:
    before, after = recorder.state.routine, controls.routine
    if after is before:
        return
    try:
        if after.vocs.variables != before.vocs.variables:
            after = _fit_ranges(station, controls, recorder)
    except (InputError, MachineError) as error:
        controls.routine = before
        recorder.mark(f"Not changed: {error}")
        return
    recorder.show(routine=after)
    recorder.update(routine=after.document())
    for change in _changes(before, after):
        recorder.mark(change)


def follow_drive_limits(station: Station, controls: Controls) -> bool:
    """True if lowered drive limits have narrowed a range, which then counts as an edit.

    It goes by the limits that the gate last read.
    """
    routine = controls.routine
    travels = station.machine.last_travel(routine.vocs.variables)
    ranges = plan.ranges_at(routine, {}, travels)
    if ranges != routine.vocs.variables:
        controls.edit(variables=ranges)
    return controls.routine is not routine


def _fit_ranges(station: Station, controls: Controls, recorder: Recorder) -> Routine:
    routine, state = controls.routine, recorder.state
    added = station.machine.setpoints(routine.vocs.variables.keys() - state.here.keys())
    travels = station.machine.travel(routine.vocs.variables)
    for name, value in added.items():
        travels[name].admit(value)
    ranges = plan.ranges_at(routine, state.here | added, travels)
    if ranges != routine.vocs.variables:
        controls.routine = routine = routine.changed(variables=ranges)
    if added:  # a knob that joins has stood still so far
        record = state.record
        recorder.show(
            here=state.here | added,
            earlier=tuple(replace(row, values=added | row.values) for row in state.earlier),
        )
        recorder.update(
            start=record.start | added,
            units=record.units | {name: station.spec.unit(name) for name in added},
            evaluations=tuple(
                replace(row, values=added | row.values) for row in record.evaluations
            ),
        )
    return routine


def _changes(before: Routine, after: Routine) -> Iterator[str]:
    if after.generator.beta != before.generator.beta:
        yield f"β {before.generator.beta:g} → {after.generator.beta:g}"
    for name, (low, high) in after.vocs.variables.items():
        if (low, high) != before.vocs.variables.get(name):
            yield f"{name} range {low:g} … {high:g}"
        if (name in after.frozen) != (name in before.frozen):
            yield f"{name} {'frozen' if name in after.frozen else 'active'}"
    for key in ("budget", "finish", "max_travel"):
        if getattr(after, key) != getattr(before, key):
            yield f"{key.replace('_', ' ')} {getattr(before, key)} → {getattr(after, key)}"
    if after.stop != before.stop:
        yield "stop rules changed"
