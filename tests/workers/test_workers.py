import subprocess
import sys
import threading
import time

import psutil
import pytest

from accgui.errors import CancelledError, InputError
from accgui.workers import Job, LatestOnly, Worker, WorkerError, run_in_process
from tests.support.commands import wait_until

CHORES = "tests.support.chores"


def test_a_worker_reports_failures_survives_abandoned_calls_and_is_restarted():
    worker = Worker("The counter", f"{CHORES}:Counter", 10)
    assert worker.call("add", 1) == 11
    with pytest.raises(WorkerError, match="TypeError"):
        worker.call("add", "one")
    with pytest.raises(WorkerError, match="did not answer"):
        worker.call("sleep", 0.5, timeout_s=0.05)
    assert worker.call("add", 1) == 12
    with pytest.raises(WorkerError, match="stopped unexpectedly"):
        worker.call("die")
    assert worker.call("add", 1) == 11
    worker.close()
    assert not psutil.pid_exists(worker.pid)


def test_a_process_job_gives_progress_errors_and_can_be_cancelled():
    with pytest.raises(InputError, match="negative"):
        run_in_process(f"{CHORES}:count_to", -1)
    job = Job(
        "Counting", lambda progress: run_in_process(f"{CHORES}:count_to", 10**9, progress=progress)
    )
    wait_until(lambda: job.step == "counting")
    job.cancel()
    assert isinstance(job.future.exception(), CancelledError)


def test_a_busy_worker_exits_when_its_parent_is_killed():
    script = (
        f"from accgui.workers import Worker; w = Worker('w', '{CHORES}:Counter', 0)\n"
        "w.call('add', 0); print(w.pid, flush=True); w.call('sleep', 600)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        time.sleep(0.1)
        parent.kill()
    wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


def test_only_the_latest_waiting_request_runs():
    thread, release, started = LatestOnly(), threading.Event(), threading.Event()
    thread.submit(lambda: (started.set(), release.wait()))
    started.wait()
    futures = [thread.submit(lambda n=n: n) for n in range(3)]
    release.set()
    assert futures[2].result() == 2
    assert [future.cancelled() for future in futures] == [True, True, False]
