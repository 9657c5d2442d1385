"""What a control system must offer. Backends register under the `accgui.backends` entry point."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Protocol, runtime_checkable

from accgui.documents import unknown
from accgui.errors import InputError, describe
from accgui.machine.readings import Reading
from accgui.machine.spec import MachineSpec
from accgui.machine.waveforms import FeedOpener

FLOAT32_PRECISION = 2.0**-23


@dataclass(frozen=True, slots=True)
class ChannelInfo:
    """What the control system itself says about a channel."""

    limits: tuple[float, float] = (-math.inf, math.inf)
    unit: str = ""
    is_writable: bool = True
    is_integer: bool = False
    precision: float = 1e-12
    """The relative rounding of a stored value."""


class Backend(Protocol):
    """Built from a MachineSpec without waiting. Any thread may call any method."""

    def connect(self) -> None:
        """Wait until reading can begin. An unreachable channel is no error here."""

    def read(self, channels: Sequence[str]) -> list[Reading]:
        """Uncached values, within the machine's timeout. Failure is a state, never raised."""

    def describe(self, channels: Sequence[str]) -> list[ChannelInfo | None]:
        """Uncached limits and types; None for a channel that does not answer."""

    def write(self, channel: str, value: float) -> Future[None]:
        """Send once, without waiting. Only the write gate calls this.

        Raises MachineError if nothing was sent. The future completes when the control system
        has dealt with the write, and holds a MachineError if it refused.
        """

    def close(self) -> None: ...


@runtime_checkable
class HasWaveforms(Protocol):
    def feed_opener(self) -> FeedOpener: ...


@runtime_checkable
class HasFaults(Protocol):
    """A backend that can stage faults for training."""

    def fault_labels(self) -> dict[str, str]:
        """Each fault's name, and its text in the Simulator menu."""

    def set_fault(self, fault: str, active: bool) -> None: ...


@runtime_checkable
class RunsSiteCode(Protocol):
    """A backend around a site's own code, whose readings are slow, unstamped, and may write."""

    def put_behind(self, ask: Callable[[str, object, float, bool], None]) -> None:
        """`ask(channel, value, present value, is part of our write)` raises to refuse a write."""

    def set_armed(self, is_armed: bool) -> None:
        """Once this has returned for False, none of the site's code is still running."""

    def begin_run(self) -> None: ...


def open_backend(spec: MachineSpec) -> Backend:
    installed = entry_points(group="accgui.backends")
    if spec.backend not in installed.names:
        raise InputError(f"{spec.name}: {unknown('backend', spec.backend, installed.names)}")
    try:
        build = installed[spec.backend].load()
    except Exception as error:
        raise InputError(f"the backend '{spec.backend}' cannot load: {describe(error)}") from error
    backend: Backend = build(spec)
    return backend
