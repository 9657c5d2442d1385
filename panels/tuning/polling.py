"""What lets a view be asked to draw on every frame, and do nothing on most."""

from collections.abc import Callable
from typing import Generic, TypeVar

from accgui.errors import describe
from accgui.workers import Job

T = TypeVar("T")


class Seen:
    """Remembers what was last drawn. Numbers and texts count by value, the rest by identity."""

    def __init__(self) -> None:
        self._things: tuple[object, ...] = ()

    def is_new(self, *things: object) -> bool:
        before, self._things = self._things, things
        return len(before) != len(things) or not all(map(_is_same, before, things))


def _is_same(old: object, new: object) -> bool:
    return old is new or (isinstance(old, str | int | float) and old == new)


class Answer(Generic[T]):
    """A slow question, asked only while somebody looks, and never twice at once."""

    def __init__(self) -> None:
        self.problem = ""
        self._value: T | None = None
        self._job: Job | None = None
        self._asked: tuple[object, object] = (None, None)
        self._answered: object = None

    def get(self, topic: object, version: object, ask: Callable[[], T | None]) -> T | None:
        """An answer on an older `version` serves meanwhile; one on another `topic` never does."""
        if self._job and self._job.future.done():
            future, self._job = self._job.future, None
            error = future.exception()
            self._value, self._answered = None if error else future.result(), self._asked[0]
            self.problem = describe(error) if error else ""
        if self._job is None and self._asked != (topic, version):
            self._asked = (topic, version)
            self._job = Job("Asking the tuner's model", lambda _: ask())
        if self._answered != topic:
            self._value, self._answered, self.problem = None, None, ""
        return self._value
