"""RF watch without a window: a line for each change."""

import time
from collections.abc import Callable

from accgui.errors import AccguiError, InputError, MachineError
from accgui.machine.waveforms import FeedOpener
from accgui.rf.library import Cavity, learn
from accgui.rf.settings import Settings
from accgui.rf.states import State
from accgui.rf.views import CavityStatus
from accgui.rf.watch import Watch

_POLL_S = 0.1
_GRACE_S = 3.0
"""Channels connect, and a model passes its trial, before their lack is news."""
_SETTLING = (State.DISCONNECTED, State.NO_PULSES, State.NO_MODEL)


def watch_machine(
    cavities: list[Cavity],
    open_feed: FeedOpener,
    settings: Settings,
    seconds: float,
    learns: bool,
    say: Callable[[str], object],
) -> None:
    """Raises MachineError if it ends with a cavity that it never scored."""
    watch = Watch(cavities, open_feed, settings)
    began = time.monotonic()
    said: dict[str, str] = {}
    try:
        while (elapsed := time.monotonic() - began) < seconds:
            time.sleep(_POLL_S)
            statuses = watch.snapshot().cavities
            for status in statuses:
                line = _line(status)
                is_news = elapsed > _GRACE_S or status.state not in _SETTLING
                if is_news and said.get(status.name) != line:
                    said[status.name] = line
                    say(f"{time.strftime('%H:%M:%S')} {status.name}: {line}")
            if learns and elapsed > settings.learn_span_s:
                learns = False
                _learn_missing(watch, cavities, statuses, settings, say)
                began = time.monotonic() - settings.learn_span_s  # training is not watching time
    finally:
        watch.close()
        statuses = watch.snapshot().cavities
        for status in statuses:
            say(f"{status.name}: {status.scored} pulses scored, {status.lost} lost")
    if unscored := next((status for status in statuses if not status.scored), None):
        channels = next(c.spec.channel_names for c in cavities if c.name == unscored.name)
        raise MachineError(
            f"{unscored.name} ({', '.join(channels)}) was never scored: {_line(unscored)}"
        )


def _line(status: CavityStatus) -> str:
    if status.state.is_alarm and status.event:
        return f"ALARM, event {status.event.id}: {status.event.text}"
    if status.state is State.NO_MODEL:
        return f"no model. {status.remark}. Learn one with --learn SECONDS"
    return status.state.text + (f" ({status.model.text})" if status.model else "")


def _learn_missing(
    watch: Watch,
    cavities: list[Cavity],
    statuses: list[CavityStatus],
    settings: Settings,
    say: Callable[[str], object],
) -> None:
    for cavity, status in zip(cavities, statuses, strict=True):
        if status.model is None:
            try:
                options = cavity.options(settings.sensitivity, status.rate_hz)
                version, _ = learn(cavity, watch.recent_pulses(cavity.name), options, None)
            except InputError as error:
                raise AccguiError(f"{cavity.name}: {error}") from None
            watch.load_model(cavity.name)
            say(f"{cavity.name}: {' '.join(version.load().card.notes)}")
