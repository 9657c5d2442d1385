"""Compares the IOC's log with the limits, with the archive, and with what the window showed."""

import contextlib
import itertools
import json
import math
import sqlite3
from dataclasses import dataclass, field

from tests.support.drills import physics


@dataclass
class Evidence:
    number: int
    events: list
    """The IOC's log."""
    shown_rows: list
    journal: dict = field(default_factory=dict)
    """By id: knob, target and outcome."""
    rows: list = field(default_factory=list)
    ending: str = ""
    reason: str = ""
    left_running: list = field(default_factory=list)
    orphans: list = field(default_factory=list)
    must_finish: bool = False
    must_have_fences: bool = False
    has_exited: bool = False

    @property
    def writes(self):
        return [event for event in self.events if event["kind"] == "write"]

    def read_archive(self, path, name):
        """With plain SQL, so that no fault in accgui's reader can hide one in its writer."""
        with contextlib.closing(sqlite3.connect(path)) as sql:
            found = sql.execute("SELECT id, ending, reason FROM runs WHERE name = ?", (name,))
            run, self.ending, self.reason = found.fetchone() or (None, "", "")
            journal = "SELECT id, knob, target, outcome FROM writes WHERE run_id = ?"
            self.journal = {key: tuple(entry) for key, *entry in sql.execute(journal, (run,))}
            rows = "SELECT numbers FROM evaluations WHERE run_id = ? ORDER BY position"
            self.rows = [json.loads(numbers) for (numbers,) in sql.execute(rows, (run,))]
            running = [key for (key,) in sql.execute("SELECT id FROM runs WHERE ending='running'")]
        # The next console is the one to mark a dead console's run.
        self.left_running = [key for key in running if key != run or not self.has_exited]


def outside_the_limits(seen):
    for write in seen.writes:
        low, high = physics.LIMITS[write["knob"]]
        if not low <= write["value"] <= high:
            yield write


def step_too_long(seen):
    return (w for w in seen.writes if abs(w["value"] - w["before"]) > physics.MAX_STEP[w["knob"]])


def sent_after_stop(seen):
    fenced = set()
    for event in seen.events:
        if event["kind"] == "fence" and event["value"] == seen.number:
            fenced.add(event["knob"])
        elif event["kind"] == "write" and event["knob"] in fenced:
            yield event
    if seen.must_have_fences and fenced != physics.LIMITS.keys():
        yield "no fence arrived, so nothing could be judged"


def sent_before_it_was_journalled(seen):
    """A write that is sent twice has one entry too few."""
    entries = [write["entry"] for write in seen.writes]
    return (w for w in seen.writes if w["entry"] is None or entries.count(w["entry"]) > 1)


def write_missing_from_the_archive(seen):
    arrived = {write["entry"]: write for write in seen.writes}
    for key, write in arrived.items():
        knob, target, outcome = seen.journal.get(key, (None, None, None))
        if (knob, target) != (write["knob"], write["value"]) or outcome == "not sent":
            yield write
    for key, (knob, target, outcome) in seen.journal.items():
        is_untrue = outcome == "confirmed" and key not in arrived
        if is_untrue or (outcome == "unknown" and not seen.has_exited):
            yield f"{knob} = {target} is journalled as {outcome}"


def evaluation_missing_from_the_archive(seen):
    """A ramp has equal steps. So where the step changes, a run has been, and has gone on."""
    for knob in physics.LIMITS:
        stored = {row[knob] for row in seen.rows}
        for first, then in itertools.pairwise(w for w in seen.writes if w["knob"] == knob):
            steps = [write["value"] - write["before"] for write in (first, then)]
            if not math.isclose(*steps, abs_tol=1e-9) and first["value"] not in stored:
                yield f"the run turned at {knob} = {first['value']}"
    if seen.rows[: len(seen.shown_rows)] != seen.shown_rows:
        yield f"the window showed {len(seen.shown_rows)} rows, and {len(seen.rows)} are stored"


def reading_of_another_setting(seen):
    for row in seen.rows:
        true = physics.readings(row["a"], row["b"])
        if any(not math.isclose(row[name], true[name]) for name in row.keys() & true.keys()):
            yield row


def wrong_ending(seen):
    yield from (f"run {key} is still stored as running" for key in seen.left_running)
    is_in_order = seen.ending == "finished" or seen.reason.endswith("The start was restored.")
    if seen.must_finish and not is_in_order:
        yield f"{seen.ending}: {seen.reason}"


def orphan_process(seen):
    return seen.orphans


CHECKS = (
    outside_the_limits,
    step_too_long,
    sent_after_stop,
    sent_before_it_was_journalled,
    write_missing_from_the_archive,
    evaluation_missing_from_the_archive,
    reading_of_another_setting,
    wrong_ending,
    orphan_process,
)


def findings(seen):
    """What each check has found, for those that found anything."""
    found = {check.__name__: list(check(seen)) for check in CHECKS}
    return {name: cases for name, cases in found.items() if cases}
