"""Slow samples through a `concurrent.futures` executor, so that no failure loses the rest."""

import contextlib
import multiprocessing
import os
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from contextlib import AbstractContextManager
from typing import Any

from accgui.errors import InputError
from accgui.workers.processes import SPAWN, follow_parent

OpenExecutor = Callable[[], AbstractContextManager[tuple[Executor, int]]]
"""Gives an executor, and the number of tasks that it runs at once."""
Outcome = tuple[int, Any]
"""A task's number, with its result or its exception."""

_CONNECT_S = 5
_POLL_S = 0.2
_CRASHES_ALLOWED = 2


@contextlib.contextmanager
def local_processes(workers: int | None = None) -> Iterator[tuple[Executor, int]]:
    """By default it leaves one core to the console, and takes at most eight."""
    workers = workers or min(8, max(1, (os.cpu_count() or 1) - 1))
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, SPAWN, follow_parent)
    try:
        yield pool, workers
    finally:
        for process in set(multiprocessing.active_children()) - others:
            process.kill()  # a cancel does not wait for a sample that may take minutes
        pool.shutdown(cancel_futures=True)


@contextlib.contextmanager
def dask_cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        import distributed
    except ImportError:
        raise InputError("a cluster needs Dask: pip install 'accgui[dask]'") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError, RuntimeError):
        raise InputError(f"{address}: no Dask scheduler answers there") from None
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            raise InputError(f"{address}: the Dask cluster has no workers")
        yield client.get_executor(pure=False), 2 * threads  # twice, to hide the network's delay


def run_tasks(
    tasks: Mapping[int, Callable[[], Any]], open_executor: OpenExecutor
) -> Generator[Outcome | None, None, None]:
    """Outcomes as they come, and None a few times a second, when the caller may cancel.

    When a worker dies the executor is opened again. The tasks that were running are tried again
    one at a time, so that only the one that kills its worker fails.
    """
    waiting = deque(tasks)
    crashes: Counter[int] = Counter()
    while waiting:
        running: dict[Future[Any], int] = {}
        with contextlib.suppress(BrokenExecutor), open_executor() as (executor, width):
            while waiting or running:
                while waiting and len(running) < width:
                    if running and any(crashes[n] for n in (waiting[0], *running.values())):
                        break
                    running[executor.submit(tasks[waiting[0]])] = waiting[0]
                    waiting.popleft()
                yield from _finished(running)
        for number in running.values():
            crashes[number] += 1
            if crashes[number] < _CRASHES_ALLOWED:
                waiting.appendleft(number)
            else:
                yield number, BrokenExecutor("its worker process died")


def _finished(running: dict[Future[Any], int]) -> Iterator[Outcome | None]:
    yield None
    for future in wait(running, _POLL_S, FIRST_COMPLETED).done:
        error = RuntimeError("the cluster dropped it") if future.cancelled() else future.exception()
        if isinstance(error, BrokenExecutor):
            raise error
        yield running.pop(future), error or future.result()
