"""The panel's sentences."""

import math

from accgui.formatting import quantity, setpoint
from accgui.machine import MachineSpec, Setting
from accgui.panels.tuning.session import Session
from accgui.records.runs import Ending
from accgui.records.wording import counted, listed
from accgui.tuning.advice import Estimate
from accgui.tuning.catalogue import HAND_OVER
from accgui.tuning.routine import Routine
from accgui.tuning.sequence import SectionResult
from accgui.tuning.state import Phase, RunState
from accgui.tuning.summary import gain

FINISHES = {"best": "at the best setting", "start": "at the start", "stay": "where it stands"}
_MOST_NAMED = 4


def sentence(text: str) -> str:
    """For the core's own phrases. A name at the front must keep its case, so not for those."""
    return text[:1].upper() + text[1:]


def headline(session: Session) -> tuple[str, str]:
    """The answer, and one line of detail."""
    state, subject, draft = session.state, session.subject, session.draft
    if state:
        answer = _gain(state) if state.record.best is not None else _without_best(state)
        return answer, _progress(session, state)
    if session.runner:
        return "Setting the good tune…", "The first section starts next"
    if subject and subject.sequence:
        sequence = subject.sequence
        first = "sets the stored good tune, then " * bool(sequence.good_tune)
        ready = f"Start {first}tunes one section after another"
        return f"Tune {len(sequence.sections)} sections in order", session.problem or ready
    if draft and (routine := draft.routine):
        ready = (
            f"Press Start: up to {routine.budget} evaluations, "
            f"and the machine is left {FINISHES[routine.finish]}"
        )
        return _aim(routine), session.problem or ready
    return ("Set up a routine" if draft else "No routine yet"), session.problem


def hand_over(state: RunState) -> list[str]:
    """The twin's notice, if it gave the run to the default tuner."""
    return [mark.text for mark in state.record.marks if mark.text.startswith(HAND_OVER)][-1:]


def ending(state: RunState) -> tuple[str, str]:
    """What to say of a run that is over, and in which tone."""
    record = state.record
    if record.ending is Ending.FINISHED:
        notices = [notice for notice in state.notices if not notice.startswith("Converged")]
        said = (
            record.reason if record.reason.startswith("finished") else f"finished: {record.reason}"
        )
        return " · ".join([sentence(said), *hand_over(state), *notices]), ""
    if record.ending is Ending.IMPORTED:
        return f"{sentence(record.reason)}. Continuing starts a new run that knows its data.", ""
    if record.ending is Ending.RUNNING:
        return "This run is going on in another console, or that console was killed", ""
    said = f"Run {record.id} {'was ' * (record.ending is not Ending.FAILED)}{record.ending}"
    return f"{said}: {record.reason}", "alarm" if record.ending is Ending.FAILED else "warning"


def alert(state: RunState, is_paused: bool) -> str:
    if not state.alert:
        return ""
    if is_paused:
        return f"Paused: {state.alert}. Resume goes on from where the knobs stand."
    if state.phase is Phase.HOLDING:
        return f"Holding: {state.alert}. The run goes on by itself once that is cured."
    return state.alert


def best_values(state: RunState | None) -> tuple[str, str]:
    """The objective at the best setting: as measured, and as modelled."""
    if state is None or (best := state.record.best) is None:
        return "–", "–"
    name = state.routine.vocs.objective
    unit = state.record.units.get(name, "")
    estimate = next(iter(state.assessment.modelled[best:]), None)
    measured = quantity(state.record.evaluations[best][name], unit)
    return measured, interval(estimate, unit) if estimate else "–"


def interval(estimate: Estimate, unit: str) -> str:
    low, high = quantity(estimate.low), quantity(estimate.high)
    return f"{quantity(estimate.value, unit)} ({low} to {high})"


def setting_text(setting: Setting, spec: MachineSpec) -> str:
    knobs = spec.knobs
    parts = [f"{n} = {setpoint(v, knobs[n].limits, knobs[n].unit)}" for n, v in setting.items()]
    return listed(parts, _MOST_NAMED)


def percent(share: float) -> str:
    return quantity(100 * share, "%") if math.isfinite(share) else "–"


def overall(results: list[SectionResult]) -> float:
    return math.prod(result.transmission() for result in results)


def _aim(routine: Routine) -> str:
    vocs, knobs = routine.vocs, routine.active
    aims = (f"{'maximise' if vocs.sign(n) > 0 else 'minimise'} {n}" for n in vocs.objectives)
    named = " and ".join(knobs) if len(knobs) <= 2 else f"{len(knobs)} knobs"
    return f"{sentence(', '.join(aims))} with {named}"


def _gain(state: RunState) -> str:
    """It says which of the best point's two values it gives, since History gives the other."""
    is_modelled = any(state.assessment.modelled[state.record.best :][:1])
    return f"{gain(state)}, as {'modelled' if is_modelled else 'measured'}"


def _without_best(state: RunState) -> str:
    if state.phase is Phase.ENDED:
        return f"No best {state.routine.vocs.objective} was found"
    return "Starting the tuner…" if state.phase is Phase.STARTING else _aim(state.routine)


def _progress(session: Session, state: RunState) -> str:
    record = state.record
    count = len(record.evaluations)
    parts = [f"Run {record.id}: {record.name}" if record.id else record.name]
    if session.runner:
        parts += [f"{count} of {state.routine.budget} evaluations", state.phase]
    else:
        parts += [f"on {record.machine}" * (record.machine not in ("", record.name))]
        parts.append(counted(count, "evaluation"))
        parts.append(session.problem)
    if session.sections and math.isfinite(share := overall(session.sections.results)):
        parts.insert(0, f"Overall transmission {percent(share)}")
    return " · ".join(filter(None, parts))
