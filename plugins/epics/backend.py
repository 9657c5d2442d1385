"""The EPICS backend."""

import functools

from accgui.documents import Section, validate
from accgui.machine import MachineSpec
from accgui.machine.waveforms import FeedOpener
from accgui.plugins.epics.channel_access import ChannelAccess
from accgui.plugins.epics.feed import EpicsFeed


class EpicsOptions(Section):
    addresses: list[str] = []
    """Search only at these hosts. By default, EPICS' own environment variables decide."""


class EpicsBackend(ChannelAccess):
    def __init__(self, spec: MachineSpec) -> None:
        self._options = validate(EpicsOptions, spec.options, f"{spec.name}: options")
        self._spec = spec
        super().__init__(spec.timeout, self._options.addresses)

    def connect(self) -> None:
        self.read(self._spec.channels())

    def feed_opener(self) -> FeedOpener:
        return functools.partial(EpicsFeed, self._options.addresses)
