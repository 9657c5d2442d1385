import contextlib
import math
import sqlite3
import subprocess
import sys
from dataclasses import replace

import pytest

from accgui.errors import InputError
from accgui.records.archive import Archive
from accgui.records.database import Database, StorageError
from accgui.records.journal import Outcome, Write
from accgui.records.runs import Ending, Evaluation, Mark, RunRecord, Status

RUN = RunRecord(
    "'); DROP TABLE runs; --",
    "doublet",
    {"name": "focus"},
    start={"Q1": 0.1 + 0.2},
    units={"Q1": "1/m²"},
    evaluations=(Evaluation({"Q1": 1.0, "size": math.inf}), Evaluation({"Q1": 2.0}, Status.FAILED)),
    marks=(Mark(1, "β 2 → 3"),),
    best=0,
)
CONSOLE = """
import sys
from accgui.records.archive import Archive
from accgui.records.journal import Write
from accgui.records.runs import RunRecord

archive = Archive()
for index in range(20):
    run = archive.add_run(RunRecord(f"{sys.argv[1]} {index}", "m", {}, ending="finished"))
    archive.journal.announce([Write("m", "Q1", "PV", 0, index, sys.argv[1], "test", run.id)])
    archive.add_imported(RunRecord("shared", "m", {}, ending="imported"), f"file {index}")
lock = archive.in_use(archive.add_run(RunRecord("live", "m", {})).id)
lock.acquire()
print("running", flush=True)
sys.stdin.read()
"""


@pytest.fixture
def archive():
    with contextlib.closing(Archive()) as archive:
        yield archive


def test_a_run_comes_back_as_it_was_stored(archive):
    stored = archive.add_run(RUN)
    grown = replace(stored, evaluations=(*stored.evaluations, Evaluation({"Q1": 3.0})), best=2)
    archive.update_run(grown, stored)
    assert archive.run(stored.id) == grown
    (summary,) = archive.summaries()
    assert (summary.header.name, summary.count, summary.best_values) == (RUN.name, 3, {"Q1": 3.0})


def test_a_live_run_does_not_undo_a_new_name_or_note(archive):
    stored = archive.add_run(RUN)
    archive.annotate(stored.id, name="morning", notes="Q2 trips")
    archive.update_run(replace(stored, ending=Ending.FINISHED), stored)
    run = archive.run(stored.id)
    assert (run.name, run.notes, run.ending) == ("morning", "Q2 trips", Ending.FINISHED)


@pytest.mark.parametrize("run_id", [7, -1, 10**30])
def test_an_unknown_run_is_named(archive, run_id):
    for action in (archive.run, lambda run_id: archive.annotate(run_id, notes="x")):
        with pytest.raises(InputError, match=f"no run {run_id}"):
            action(run_id)


def test_the_journal_keeps_order_and_outcomes(archive):
    writes = [Write("m", "Q1", "PV", n, n + 1, "me", "test", run_id=n % 2) for n in range(4)]
    keys = archive.journal.announce(writes)
    archive.journal.settle({keys[3]: (Outcome.CONFIRMED, 4.01)})
    settled = replace(writes[3], outcome=Outcome.CONFIRMED, reached=4.01)
    assert archive.journal.writes(run_id=1) == [writes[1], settled]
    assert archive.journal.writes(limit=2) == [writes[2], settled]


def test_consoles_share_an_archive_and_a_killed_one_is_found(archive):
    with contextlib.ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        consoles = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", CONSOLE, name], **pipes))
            for name in "ab"
        ]
        assert [console.stdout.readline() for console in consoles] == ["running\n"] * 2
        names = [summary.header.name for summary in archive.summaries()]
        assert (len(names), names.count("shared")) == (62, 20)
        for write in archive.journal.writes():
            assert archive.run(write.run_id).name == f"{write.who} {write.target:.0f}"
        assert archive.find_interrupted() == []
        consoles[0].kill()
        consoles[0].wait()
        (found,) = archive.find_interrupted()
        assert archive.run(found.id).ending is Ending.INTERRUPTED
        assert archive.find_interrupted() == []


def test_a_damaged_archive_is_set_aside(home, caplog):
    (home / "archive.sqlite").write_bytes(b"not a database" * 100)
    with contextlib.closing(Archive()) as archive:
        assert archive.add_run(RUN).id == 1
    assert (home / "archive.sqlite.damaged-1").read_bytes() == b"not a database" * 100
    assert "set aside" in caplog.text


def test_damage_deep_in_an_archive_is_named_and_then_set_aside(home, caplog):
    with contextlib.closing(Archive()) as archive:
        run_id = archive.add_run(RUN).id
        with archive.database.transaction() as sql:
            (page,) = sql.execute("SELECT rootpage FROM sqlite_master WHERE name='runs'").fetchone()
    with (home / "archive.sqlite").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"junk" * 1024)
    damaged = (home / "archive.sqlite").read_bytes()
    with contextlib.closing(Archive()) as first:
        with pytest.raises(StorageError, match="damaged: restart accgui"):
            first.run(run_id)
        with contextlib.closing(Archive()) as second:
            assert "set aside" in caplog.text and second.add_run(RUN).id == run_id
            with pytest.raises(StorageError, match="was set aside"):
                first.annotate(run_id, name="meant for the damaged one")
            first.close()
            assert second.run(run_id).name == RUN.name
    assert (home / "archive.sqlite.damaged-1").read_bytes() == damaged


def test_a_sound_archive_under_suspicion_is_kept(archive, home):
    run_id = archive.add_run(RUN).id
    (home / "archive.sqlite.suspect").touch()
    with contextlib.closing(Archive()) as second:
        assert second.run(run_id).name == RUN.name


def test_a_run_that_is_just_beginning_is_not_taken_for_interrupted(archive, monkeypatch):
    in_use, found = archive.in_use, []
    with contextlib.closing(Archive()) as other:
        look = other.find_interrupted
        monkeypatch.setattr(archive, "in_use", lambda key: (found.extend(look()), in_use(key))[1])
        with archive.live_run(RUN) as stored:
            assert found + look() == []
            with pytest.raises(InputError, match="another console"), other.live_run(stored):
                pass


def test_an_outcome_that_a_full_disk_refused_is_stored_before_the_exit(archive):
    script = """
import resource
from accgui.records.archive import Archive
from accgui.records.journal import Write

journal = Archive().journal
(key,) = journal.announce([Write("m", "Q1", "PV", 0, 1, "me", "test")])
usual = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
journal.settle({key: ("confirmed", 1)})
resource.setrlimit(resource.RLIMIT_FSIZE, usual)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert b"cannot be written" in done.stderr
    assert [write.outcome for write in archive.journal.writes()] == ["confirmed"]


def test_an_older_format_is_migrated_and_a_newer_left_alone(tmp_path):
    path = tmp_path / "data.sqlite"
    steps = ["CREATE TABLE t (a); INSERT INTO t VALUES (1)", "ALTER TABLE t ADD b DEFAULT 2"]
    Database(path, steps[:1]).close()
    with contextlib.closing(Database(path, steps)) as database, database.transaction() as sql:
        assert tuple(sql.execute("SELECT * FROM t").fetchone()) == (1, 2)
    before = path.read_bytes()
    with pytest.raises(InputError, match="format 2: open it with a newer accgui"):
        Database(path, steps[:1])
    assert path.read_bytes() == before


def test_a_failed_store_leaves_nothing_behind(archive):
    with contextlib.closing(sqlite3.connect(archive.database.path)) as sql:
        sql.execute(
            "CREATE TRIGGER full BEFORE INSERT ON marks BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
    with pytest.raises(StorageError, match="full"):
        archive.add_run(RUN)
    assert archive.summaries() == []
