"""Carries a worker's warnings and errors to its parent, where the user can see them."""

import collections
import logging
from multiprocessing.connection import Connection
from typing import Any

_MOST_MESSAGES = 100


class Outbox(logging.Handler):
    """The child's end of the pipe. What was logged travels with the next thing sent."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__(logging.WARNING)
        self._pipe = pipe
        self._messages: collections.deque[tuple[str, int, str]] = collections.deque(
            maxlen=_MOST_MESSAGES
        )
        logging.getLogger("accgui").addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._messages.append((record.name, record.levelno, record.getMessage()))

    def send(self, content: object) -> None:
        messages = [self._messages.popleft() for _ in range(len(self._messages))]
        self._pipe.send((content, messages))


def receive(pipe: Connection) -> Any:
    """What an Outbox sent. Its messages are logged in this process."""
    content, messages = pipe.recv()
    for logger, level, text in messages:
        logging.getLogger(logger).log(level, "%s", text)
    return content
