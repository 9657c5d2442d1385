"""All that the panel shows, without Qt. The views read it on every frame."""

import functools
from collections.abc import Callable
from dataclasses import replace

from accgui.errors import InputError
from accgui.machine import Setting, Station
from accgui.panels.tuning.draft import Draft
from accgui.panels.tuning.library import Subject, lasting_name, machine_file
from accgui.panels.tuning.polling import Answer, Seen
from accgui.panels.tuning.runner import Runner
from accgui.records.runs import Ending, RunRecord
from accgui.tuning import plan
from accgui.tuning.advice import Advisor, Assessment, Insight, Question
from accgui.tuning.controls import Controls
from accgui.tuning.routine import parse_routine
from accgui.tuning.sequence import SequenceRun
from accgui.tuning.state import Phase, RunState

_MID_RUN_KEYS = {
    "beta": "generator.beta",
    "variables": "vocs.variables",
    **{key: key for key in ("frozen", "budget", "stop", "finish", "max_travel")},
}
_GATE_IS_FREE = (Phase.PAUSED, Phase.HOLDING, Phase.WAITING, Phase.ENDED)


class Session:
    def __init__(self, advisor: Advisor) -> None:
        self.advisor = advisor
        self.station: Station | None = None
        self.machine_source = ""
        self.is_ready = False
        self.subject: Subject | None = None
        self.sections: SequenceRun | None = None
        """The picked sequence on the open machine, with what the archive knows of it."""
        self.runner: Runner | None = None
        self.state: RunState | None = None
        """The run on show: a live one, the one that has just ended, or an archived one."""
        self.is_manual = False
        self.proposed: Setting = {}
        """From another panel, to be tried first."""
        self._cursor = (0, 0)
        self._file = functools.cache(machine_file)  # so that no frame waits for a disk
        self._assessment = Answer[Assessment]()
        self._of_run: Draft | None = None
        self._problem, self._problem_inputs = "", Seen()

    def take_machine(self, station: Station | None, source: str, is_ready: bool) -> None:
        self.station, self.machine_source, self.is_ready = station, lasting_name(source), is_ready
        self.proposed = {}
        self._file.cache_clear()

    def catch_up(self) -> None:
        """Take the live run's latest state, so that all views draw the same one."""
        if self.runner and (run := self.runner.run):
            self.state = run.state

    def choose(self, subject: Subject, state: RunState | None = None) -> None:
        self.subject, self.state, self.sections, self.proposed = subject, state, None, {}
        self._cursor = (0, 0)

    @property
    def controls(self) -> Controls | None:
        run = self.runner.run if self.runner else None
        return run.controls if run else None

    @property
    def draft(self) -> Draft | None:
        """The settings in force: the live run's, or else those of the next one."""
        subject = self.subject
        if controls := self.controls:
            routine = controls.routine
        elif subject and subject.sequence:
            routine = self.state.routine if self.state else subject.sequence.sections[0]
        else:
            return subject.draft if subject else None
        if self._of_run is None or self._of_run.routine is not routine:
            self._of_run = Draft.of(routine)
        return self._of_run

    @property
    def can_edit(self) -> bool:
        if self.runner is None:
            return self.subject is not None and self.subject.draft is not None
        # Until it has started, a run is still fixing its ranges.
        run = self.runner.run
        return run is not None and run.state.phase not in (Phase.STARTING, Phase.ENDED)

    def edit(self, change: Callable[[Draft], object]) -> None:
        """A change during a run also holds for the next, so a narrowed range stays narrow."""
        if not self.can_edit:
            raise InputError("the settings cannot be changed just now")
        if controls := self.controls:
            routine = controls.routine
            before, after = Draft.of(routine), Draft.of(routine)
            change(after)
            changed = {k: p for k, p in _MID_RUN_KEYS.items() if after.get(p) != before.get(p)}
            controls.edit(**{key: after.get(path) for key, path in changed.items()})
        if self.subject and self.subject.draft:
            change(self.subject.draft)

    @property
    def is_on_own_machine(self) -> bool:
        """A routine that names no machine is meant for any."""
        meant = self.subject.machine if self.subject else None
        return meant is None or self._file(meant) == self._file(self.machine_source) is not None

    @property
    def problem(self) -> str:
        """Why Start cannot be pressed, or ""."""
        subject = self.subject
        draft = subject.draft if subject else None
        inputs = (draft and draft.revision, subject and subject.machine, self.is_ready)
        if self._problem_inputs.is_new(subject, draft, self.station, *inputs):
            self._problem = self._find_problem()
        return self._problem

    @property
    def is_run_of_this_machine(self) -> bool:
        """Knobs of one name on two machines are not the same knobs."""
        if not (self.state and self.station and self.is_ready):
            return False
        record, spec = self.state.record, self.station.spec
        if record.ending is Ending.IMPORTED:
            return self.state.routine.vocs.variables.keys() <= spec.knobs.keys()
        meant = self._file(self.state.routine.machine)
        return record.machine == spec.name and (
            self.runner is not None or meant in (None, self._file(self.machine_source))
        )

    @property
    def is_gate_free(self) -> bool:
        return self.runner is None or (self.state is not None and self.state.phase in _GATE_IS_FREE)

    @property
    def cursor(self) -> int | None:
        """The evaluation picked in any view. It does not carry over to another run."""
        run_id, index = self._cursor
        return index if run_id and self.state and self.state.record.id == run_id else None

    def point_at(self, index: int) -> None:
        if self.state and 0 <= index < len(self.state.record.evaluations):
            self._cursor = (self.state.record.id, index)

    @property
    def plotted(self) -> tuple[object, ...]:
        """What the plots depend on, for `Seen`."""
        if (state := self.state) is None:
            return (None,)
        record = state.record
        rows = (record.id, record.evaluations, record.marks, record.best)
        return (*rows, state.routine, state.assessment, self.cursor)

    @property
    def settings(self) -> tuple[object, ...]:
        """What the knob tables depend on besides the run and the readings, for `Seen`."""
        draft, machine = self.draft, (self.station, self.is_ready, self.is_on_own_machine)
        return draft, draft and draft.revision, self.can_edit, self.proposed or None, *machine

    def question(self, state: RunState) -> Question:
        lattice = self.station.spec.model if self.station and self.is_run_of_this_machine else None
        return replace(state.question(), lattice=lattice)

    def insight(self, answer: Answer[Insight], knob: str, second: str | None) -> Insight | None:
        if (state := self.state) is None:
            return None
        record = state.record
        return answer.get(
            (record.id, knob, second),
            (len(record.evaluations), record.best, state.routine),
            lambda: self.advisor.insight(self.question(state), knob, second),
        )

    def model_archived_run(self) -> None:
        """The archive holds measurements only, so the modelled values are worked out again."""
        state = self.state
        if self.runner or not state or state.assessment.modelled or state.record.best is None:
            return
        topic = (state.record.id, len(state.record.evaluations))
        found = self._assessment.get(topic, 0, lambda: self.advisor.assess(self.question(state)))
        if found and found.modelled:
            self.state = replace(state, assessment=replace(found, best=state.record.best))

    def _find_problem(self) -> str:
        subject = self.subject
        if self.station is None:
            return "Open a machine from the Machine menu"
        if subject is None:
            return "Pick a routine"
        if not self.is_on_own_machine:
            return f"{subject.name} is meant for another machine"
        if subject.draft and not self.runner:
            subject.draft.preselect_tuner(self.station.spec)
        if subject.draft and subject.draft.routine is None:
            return subject.draft.problem
        own = subject.draft.routine if subject.draft else None
        routines = subject.sequence.sections if subject.sequence else []
        try:
            for routine in [own] if own else routines:
                plan.check_fit(routine, self.station.spec)
        except InputError as error:
            return str(error)
        return "" if self.is_ready else f"Connecting to {self.station.spec.name}…"


def archived_state(record: RunRecord) -> RunState:
    routine = parse_routine(record.routine, f"run {record.id} has no routine to show it by")
    last = record.evaluations[-1].values if record.evaluations else record.start
    here = {name: last[name] for name in routine.vocs.variables if name in last}
    return RunState(routine, record, Phase.ENDED, here)
