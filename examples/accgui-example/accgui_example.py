"""A backend and a panel of your own. `pip install` this folder, and accgui finds both."""

import time
from collections.abc import Sequence
from concurrent.futures import Future

from accgui.machine import ChannelInfo, MachineSpec, Reading
from accgui.shell import Console, Panel
from accgui.shell.widgets import STRETCH, Headline, button, column


class MemoryBackend:
    """Knobs keep what was written; every other channel reads the sum of their squares."""

    def __init__(self, spec: MachineSpec) -> None:
        self._values = {knob.channel: 1.0 for knob in spec.knobs.values()}

    def connect(self) -> None: ...

    def read(self, channels: Sequence[str]) -> list[Reading]:
        total = sum(value**2 for value in self._values.values())
        return [Reading(self._values.get(channel, total), time.time()) for channel in channels]

    def describe(self, channels: Sequence[str]) -> list[ChannelInfo | None]:
        return [ChannelInfo(is_writable=channel in self._values) for channel in channels]

    def write(self, channel: str, value: float) -> Future[None]:
        self._values[channel] = value
        done: Future[None] = Future()
        done.set_result(None)
        return done

    def close(self) -> None: ...


class KnobsPanel(Panel):
    title = "Knobs"

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self.headline = Headline()
        self.setLayout(column(self.headline, button("All to zero…", self._zero), STRETCH))

    def refresh(self) -> None:
        if station := self.console.station:
            knobs = station.spec.knobs
            self.headline.say(", ".join(f"{n} = {station.monitor[n].value:g}" for n in knobs))

    def _zero(self) -> None:
        if station := self.console.station:
            self.console.request_move(dict.fromkeys(station.spec.knobs, 0.0), "All to zero")
