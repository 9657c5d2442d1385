"""Tunes a line's sections in order from a stored good tune, and can be taken up again."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from pydantic import Field

from accgui.documents import Number, Section, read_yaml, validate, write_yaml
from accgui.errors import InputError
from accgui.machine import Station
from accgui.paths import home, locate
from accgui.records.archive import Archive
from accgui.records.runs import Ending, RunRecord
from accgui.tuning import plan
from accgui.tuning.advice import Advisor
from accgui.tuning.routine import Routine, read_with_machine
from accgui.tuning.run import Run

TRANSMISSION = "transmission"
"""A section's formula of this name is the share of the beam that it passes."""


class Sequence(Section):
    version: Literal[1] = 1
    name: str
    machine: str | None = None
    good_tune: dict[str, Number] = {}
    """Set before the first section."""
    sections: list[Routine] = Field(min_length=1)


class _Bookmark(Section):
    version: Literal[1] = 1
    runs: dict[int, int] = {}
    """The archived run of each section that has begun."""


@dataclass(frozen=True)
class SectionResult:
    name: str
    record: RunRecord | None
    """None until the section has begun."""

    @property
    def is_done(self) -> bool:
        return self.record is not None and self.record.ending is Ending.FINISHED

    def transmission(self, as_found: bool = False) -> float:
        record = self.record
        if record is None or record.best is None:
            return math.nan
        return record.evaluations[0 if as_found else record.best][TRANSMISSION]


def load_sequence(name_or_path: str | Path) -> Sequence:
    path = locate("sequence", name_or_path)
    return validate(Sequence, read_with_machine(path), path)


class SequenceRun:
    """`execute` blocks. From other threads, read `results` and steer the section in `run`."""

    def __init__(
        self, sequence: Sequence, station: Station, archive: Archive, advisor: Advisor
    ) -> None:
        for section in sequence.sections:
            plan.check_fit(section, station.spec)
        for name in sequence.good_tune:
            station.machine.knob(name)
        self.sequence = sequence
        self.run: Run | None = None
        self._station, self._archive, self._advisor = station, archive, advisor
        key = quote(f"{sequence.name} on {station.spec.name}", safe=" ")
        self._path = home() / "sequences" / f"{key}.yaml"
        self._records = self._recall()

    @property
    def knobs(self) -> list[str]:
        moved = (name for section in self.sequence.sections for name in plan.knobs_moved(section))
        return list(dict.fromkeys([*self.sequence.good_tune, *moved]))

    @property
    def results(self) -> list[SectionResult]:
        live = {self.run.state.record.id: self.run.state.record} if self.run else {}
        records = {index: live.get(r.id, r) for index, r in self._records.copy().items()}
        sections = enumerate(self.sequence.sections)
        return [SectionResult(section.name, records.get(index)) for index, section in sections]

    @property
    def can_resume(self) -> bool:
        return bool(self._records) and not all(result.is_done for result in self.results)

    def execute(
        self, resume: bool = False, seed: int | None = None, attending: bool = False
    ) -> list[SectionResult]:
        """Stops at the first section that does not finish."""
        gate, stops = self._station.gate, list[str]()
        gate.on_disarm.append(stops.append)
        self.run = None
        try:
            if not resume:
                self._records = {}
                self._remember()
                self._station.move(self.sequence.good_tune, f"{self.sequence.name}: the good tune")
            for index, result in enumerate(self.results):
                if not result.is_done and not self._tune(index, seed, attending, stops):
                    break
        finally:
            gate.on_disarm.remove(stops.append)
        return self.results

    def _tune(self, index: int, seed: int | None, attending: bool, stops: list[str]) -> bool:
        routine = self.sequence.sections[index]
        record = self._records.get(index) or self._archive.add_run(
            RunRecord(
                f"{self.sequence.name}: {routine.name}",
                self._station.spec.name,
                routine.document(),
                ending=Ending.STOPPED,
            )
        )
        self._records[index] = record
        self._remember()  # before it runs, so that a killed console can go on too
        parts = routine, self._station, self._archive, self._advisor
        run = Run(*parts, seed=seed, attending=attending, continuing=record)
        previous, self.run = self.run, run
        if previous and previous.controls.is_paused:  # a pause between two sections still holds
            run.controls.pause()
        if stops:
            run.controls.on_disarm(stops[0])
        self._records[index] = run.execute().record
        return self._records[index].ending is Ending.FINISHED

    def _recall(self) -> dict[int, RunRecord]:
        try:
            runs = validate(_Bookmark, read_yaml(self._path), self._path).runs
            records = {index: self._archive.run(run_id) for index, run_id in runs.items()}
        except (FileNotFoundError, InputError):
            return {}
        sections = dict(enumerate(self.sequence.sections))
        is_same = all(
            index in sections and record.start.keys() <= set(plan.knobs_moved(sections[index]))
            for index, record in records.items()
        )
        return records if is_same else {}

    def _remember(self) -> None:
        runs = {index: record.id for index, record in self._records.items()}
        write_yaml(self._path, _Bookmark(runs=runs).model_dump())
