"""Work in spawned processes, which exit when their parent does.

Targets are named as "module:attribute", so that the caller never imports them, nor torch.
"""

import contextlib
import logging
import multiprocessing
import os
import pkgutil
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from accgui.errors import AccguiError, CancelledError, describe
from accgui.workers.jobs import Progress, silent
from accgui.workers.messages import Outbox, receive

SPAWN = multiprocessing.get_context("spawn")
_POLL_S = 0.05
_CANCEL_GRACE_S = 3.0
_STUCK_AFTER_S = 15.0
_BACKGROUND_NICENESS = 10

log = logging.getLogger(__name__)


class WorkerError(AccguiError):
    """A worker process died, hung or raised something unexpected."""


def limit_threads() -> None:
    """One thread for torch and BLAS in this process and its children. Call before their import."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")


def follow_parent() -> None:
    """The first call in a child: leave Ctrl-C to the parent, and exit when the parent is gone."""
    limit_threads()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    multiprocessing.current_process().daemon = False  # else it may not have children of its own
    parent = multiprocessing.parent_process()

    def exit_with_parent() -> None:
        if parent is not None:
            parent.join()
            _exit_at_once()

    threading.Thread(target=exit_with_parent, daemon=True).start()


def _exit_at_once() -> None:
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)  # a site's plugin, with the programs that it started
    os._exit(1)


def _portable(error: Exception) -> AccguiError:
    """Only our own errors cross the pipe: unpickling a library's would import that library."""
    if isinstance(error, AccguiError):
        return error
    log.debug("A worker failed", exc_info=error)
    return WorkerError(describe(error))


class _Child:
    def __init__(self, main: Callable[..., None], *args: Any) -> None:
        self.pipe, far_end = SPAWN.Pipe()
        self.process = SPAWN.Process(target=main, args=(far_end, *args), daemon=True)
        self.process.start()
        far_end.close()

    def kill(self) -> None:
        self.process.kill()
        self.process.join()


def _serve(pipe: Connection, target: str, args: tuple[Any, ...]) -> None:
    follow_parent()
    outbox, hosted = Outbox(pipe), None
    with contextlib.suppress(EOFError, ConnectionError):
        with contextlib.suppress(Exception):  # tried again, and reported, on the first call
            hosted = pkgutil.resolve_name(target)(*args)
        while True:
            method, call_args = pipe.recv()
            try:
                if hosted is None:
                    hosted = pkgutil.resolve_name(target)(*args)
                outbox.send(getattr(hosted, method)(*call_args))
            except Exception as error:
                outbox.send(_portable(error))
    _exit_at_once()  # the parent has gone


class Worker:
    """An object in its own process, built at once so that it is warm, and rebuilt if it dies."""

    def __init__(self, name: str, target: str, *args: Any) -> None:
        self.name = name
        self._spawn = lambda: _Child(_serve, target, args)
        self._child = self._spawn()
        self._turn = threading.Lock()
        self._reply_is_owed = False
        self._closed = False

    @property
    def pid(self) -> int | None:
        return self._child.process.pid

    def call(
        self,
        method: str,
        *args: Any,
        timeout_s: float = float("inf"),
        cancelled: Callable[[], bool] = bool,
    ) -> Any:
        """Call a method of the object and wait. A call given up on leaves the worker warm."""
        deadline = time.monotonic() + timeout_s

        def check_patience() -> None:
            if self._closed or cancelled():
                raise CancelledError(f"{self.name}: cancelled")
            if time.monotonic() > deadline:
                raise WorkerError(f"{self.name} did not answer within {timeout_s:g} s")

        while not self._turn.acquire(timeout=_POLL_S):
            check_patience()
        try:
            reply = self._exchange((method, args), check_patience)
        except (EOFError, OSError):
            self.kill()
            check_patience()
            raise WorkerError(f"{self.name} stopped unexpectedly") from None
        finally:
            self._turn.release()
        if isinstance(reply, AccguiError):
            raise reply
        return reply

    def kill(self) -> None:
        """End the process. The next call starts a new one."""
        self._child.kill()

    def close(self) -> None:
        self._closed = True
        self.kill()

    def _exchange(self, request: object, check_patience: Callable[[], None]) -> Any:
        check_patience()
        if not self._child.process.is_alive():
            log.info("%s had stopped, and was restarted", self.name)
            self._child, self._reply_is_owed = self._spawn(), False
        if self._reply_is_owed:
            self._discard_late_reply(check_patience)
        self._child.pipe.send(request)
        self._reply_is_owed = True
        return self._receive(check_patience)

    def _discard_late_reply(self, check_patience: Callable[[], None]) -> None:
        """A worker that is stuck in an abandoned call must not block every later one."""
        deadline = time.monotonic() + _STUCK_AFTER_S
        while not self._child.pipe.poll(_POLL_S) and time.monotonic() < deadline:
            check_patience()
        if self._child.pipe.poll():
            receive(self._child.pipe)
        else:
            self.kill()
            self._child = self._spawn()

    def _receive(self, check_patience: Callable[[], None]) -> Any:
        while not self._child.pipe.poll(_POLL_S):
            check_patience()
        self._reply_is_owed = False
        return receive(self._child.pipe)


def _run_once(pipe: Connection, target: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    follow_parent()
    if hasattr(os, "nice"):
        os.nice(_BACKGROUND_NICENESS)
    outbox = Outbox(pipe)

    def progress(share: float, step: str) -> None:
        if pipe.poll():
            raise CancelledError("cancelled")
        outbox.send(("progress", (share, step)))

    try:
        outbox.send(("result", pkgutil.resolve_name(target)(*args, progress=progress, **kwargs)))
    except Exception as error:
        outbox.send(("error", _portable(error)))


def run_in_process(target: str, *args: Any, progress: Progress = silent, **kwargs: Any) -> Any:
    """Call `target(*args, progress=…, **kwargs)` in a new low-priority process, and wait."""
    child = _Child(_run_once, target, args, kwargs)
    latest = (0.0, "Starting")
    try:
        while True:
            progress(*latest)
            if child.pipe.poll(_POLL_S):
                kind, content = receive(child.pipe)
                if kind == "result":
                    return content
                if kind == "error":
                    raise content
                latest = content
    except CancelledError:
        with contextlib.suppress(OSError):
            child.pipe.send("cancel")
        child.process.join(_CANCEL_GRACE_S)  # time to save what it has finished
        raise
    except (EOFError, ConnectionError):
        raise WorkerError("the worker process stopped unexpectedly") from None
    finally:
        child.kill()
