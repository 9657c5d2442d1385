"""The shots that the What-if panel's twin learns from: archived runs, and the live machine."""

from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass

from accgui.machine import MachineSpec
from accgui.records.archive import Archive
from accgui.records.runs import Ending, Evaluation, RunRecord

LATEST_RUN, ALL_RUNS, NO_RUN = -1, -2, 0
_MOST_RUNS = 20
_SHOTS_HERE = 20
_SHOTS_ELSEWHERE = 3
_MOST_LIVE_SHOTS = 200


@dataclass(frozen=True)
class Choice:
    run: int = LATEST_RUN
    """A run's id, or one of the three constants."""
    follows_live: bool = True


def runs_of(archive: Archive, spec: MachineSpec) -> list[RunRecord]:
    """The headers of the latest runs that were made on this machine, newest first."""
    found = (s.header for s in archive.summaries() if s.count)
    return [run for run in found if _is_of(run, spec)][:_MOST_RUNS]


def _is_of(run: RunRecord, spec: MachineSpec) -> bool:
    """An imported run knows no machine file, so the names of its knobs decide."""
    if run.ending is Ending.IMPORTED and spec.model:
        knobs = set(run.routine.get("vocs", {}).get("variables", ()))
        return bool(knobs) and knobs <= spec.model.knobs.keys()
    return run.machine == spec.name


def archived_shots(archive: Archive, runs: list[RunRecord], choice: int) -> list[Evaluation]:
    ids = {LATEST_RUN: [run.id for run in runs[:1]], ALL_RUNS: [run.id for run in runs], NO_RUN: []}
    rows = (row for run in ids.get(choice, [choice]) for row in archive.run(run).evaluations)
    return [row for row in rows if row.is_measured]


class LiveShots:
    """The latest shots at the present setting, and a few at each earlier one."""

    def __init__(self) -> None:
        self.shots: tuple[Evaluation, ...] = ()
        """Replaced whole, so that another thread can read it."""

    def add(self, setting: Mapping[str, float], readings: Mapping[str, float]) -> None:
        here = tuple(setting.values())
        counts: Counter[tuple[float, ...]] = Counter()
        kept: deque[Evaluation] = deque()
        for shot in reversed(
            (*self.shots[-_MOST_LIVE_SHOTS:], Evaluation({**setting, **readings}))
        ):
            place = tuple(shot[name] for name in setting)
            counts[place] += 1
            if counts[place] <= (_SHOTS_HERE if place == here else _SHOTS_ELSEWHERE):
                kept.appendleft(shot)
        self.shots = tuple(kept)
