"""The EPICS backend: Channel Access, and pvAccess for channels that begin with pva://."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from accgui.documents import Section, validate
from accgui.machine import ChannelInfo, MachineSpec, Reading
from accgui.machine.waveforms import FeedOpener
from accgui.plugins.epics.channel_access import ChannelAccess
from accgui.plugins.epics.feed import EpicsFeed
from accgui.plugins.epics.records import PVA

if TYPE_CHECKING:
    from accgui.plugins.epics.pv_access import PvAccess


class EpicsOptions(Section):
    addresses: list[str] = []
    """Search only at these hosts. By default, EPICS' own environment variables decide."""


class EpicsBackend:
    def __init__(self, spec: MachineSpec) -> None:
        self._spec = spec
        self._addresses = validate(EpicsOptions, spec.options, f"{spec.name}: options").addresses
        self._channel_access = ChannelAccess(spec.timeout, self._addresses)

    def connect(self) -> None:
        self.read(self._spec.channels())

    def read(self, channels: Sequence[str]) -> list[Reading]:
        return self._ask(channels, lambda client, names: client.read(names))

    def describe(self, channels: Sequence[str]) -> list[ChannelInfo | None]:
        return self._ask(channels, lambda client, names: client.describe(names))

    def write(self, channel: str, value: float) -> Future[None]:
        return self._client(channel).write(channel.removeprefix(PVA), value)

    def close(self) -> None:
        """pyepics shares its channels across the process, so those stay open until it exits."""
        if "_pv_access" in vars(self):
            self._pv_access.close()

    def feed_opener(self) -> FeedOpener:
        return functools.partial(EpicsFeed, self._addresses)

    @functools.cached_property
    def _pv_access(self) -> "PvAccess":
        from accgui.plugins.epics.pv_access import PvAccess  # opens sockets of its own

        return PvAccess(self._spec.timeout, self._addresses)

    def _client(self, channel: str) -> "ChannelAccess | PvAccess":
        return self._pv_access if channel.startswith(PVA) else self._channel_access

    def _ask(
        self, channels: Sequence[str], ask: Callable[[Any, list[str]], list[Any]]
    ) -> list[Any]:
        answers: dict[str, Any] = {}
        for client in dict.fromkeys(map(self._client, channels)):
            own = [channel for channel in channels if self._client(channel) is client]
            answers |= zip(own, ask(client, [c.removeprefix(PVA) for c in own]), strict=True)
        return [answers[channel] for channel in channels]
