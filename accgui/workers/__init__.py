"""Work in threads and processes, with progress and cancelling. No Qt."""

from accgui.workers.jobs import Job, LatestOnly, Progress, part_of, silent
from accgui.workers.processes import Worker, WorkerError, limit_threads, run_in_process

__all__ = [
    "Job",
    "LatestOnly",
    "Progress",
    "Worker",
    "WorkerError",
    "limit_threads",
    "part_of",
    "run_in_process",
    "silent",
]
