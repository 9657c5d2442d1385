"""Keeps two consoles on one computer from arming the same channel."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import filelock

from accgui.errors import MachineError


def claim(channels: Iterable[str]) -> contextlib.ExitStack:
    """Hold the channels until the stack is closed, or this process dies."""
    folder = _folder()
    with contextlib.suppress(FileExistsError):
        folder.mkdir()
        folder.chmod(0o777)  # operators log in under different accounts
    with contextlib.ExitStack() as held:
        for channel in {_record(channel): channel for channel in channels}.values():
            path = folder / hashlib.sha256(_record(channel).encode()).hexdigest()
            try:
                held.enter_context(filelock.FileLock(path, 0, mode=0o666, thread_local=False))
            except filelock.Timeout:
                raise MachineError(f"{channel} is armed by another console or command") from None
        return held.pop_all()


def _folder() -> Path:
    """The same for every account, which TMPDIR is not."""
    shared = Path("/tmp") if os.name == "posix" and os.access("/tmp", os.W_OK) else None
    return Path(os.environ.get("ACCGUI_CLAIMS") or shared or tempfile.gettempdir()) / "accgui-armed"


def _record(channel: str) -> str:
    """One name for all the ways to write the same set-point."""
    return channel.removeprefix("pva://").removesuffix(".VAL")
