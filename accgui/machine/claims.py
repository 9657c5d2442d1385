"""Keeps two consoles on one computer from arming the same channel."""

import contextlib
import hashlib
import tempfile
from collections.abc import Iterable
from pathlib import Path

import filelock

from accgui.errors import MachineError


def claim(channels: Iterable[str]) -> contextlib.ExitStack:
    """Hold the channels until the stack is closed, or this process dies."""
    folder = Path(tempfile.gettempdir()) / "accgui-armed"
    with contextlib.suppress(FileExistsError):
        folder.mkdir()
        folder.chmod(0o777)  # operators log in under different accounts
    with contextlib.ExitStack() as held:
        for channel in channels:
            path = folder / hashlib.sha256(channel.removeprefix("pva://").encode()).hexdigest()
            try:
                held.enter_context(filelock.FileLock(path, 0, mode=0o666, thread_local=False))
            except filelock.Timeout:
                raise MachineError(f"{channel} is armed by another console or command") from None
        return held.pop_all()
