"""Array channels: their entry in the machine file, and the feed that delivers them."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol, Self

import numpy as np
from pydantic import Field, model_validator

from accgui.documents import Positive, Section


class WaveformSpec(Section):
    """An array holds one or more pulses. A pulse is [id,] then each signal's samples in turn."""

    channel: str | None = None
    """One array that holds all signals."""
    channels: list[str] | None = None
    """In place of `channel`: one array for each signal."""
    signals: list[str] = Field(default=["signal"], min_length=1)
    samples: int = Field(gt=1, le=1_000_000)
    pulse_id: bool = False
    """Each pulse begins with its running number, so that losses can be counted."""
    kind: Literal["rf", "profile"] = "rf"
    """RF pulses are scored; profiles go on the pulse-shape map."""
    sample_period: Positive | None = None
    """In s."""
    rate: Positive | None = None
    """Pulses a second."""

    @property
    def channel_names(self) -> list[str]:
        return [self.channel] if self.channel else list(self.channels or [])

    @property
    def values_per_pulse(self) -> int:
        """In each of its channels, the id included."""
        return len(self.signals) * self.samples // len(self.channel_names) + self.pulse_id

    @model_validator(mode="after")
    def _check_channels(self) -> Self:
        if bool(self.channel) == bool(self.channels):
            raise ValueError("needs either 'channel' or 'channels'")
        if self.channels and len(self.channels) != len(self.signals):
            raise ValueError("'channels' needs one entry for each of 'signals'")
        return self


class ArrayUpdate(NamedTuple):
    channel: str
    values: np.ndarray
    """Flat, and of whatever length the source sent."""
    stamp: float


class Feed(Protocol):
    """A subscription to array channels."""

    dropped: int
    """Updates lost because `take` was not called often enough."""

    def take(self) -> list[ArrayUpdate]:
        """What has arrived since the last call, oldest first. Never blocks."""

    def is_connected(self, channel: str) -> bool: ...

    def close(self) -> None: ...


FeedOpener = Callable[[Sequence[str]], Feed]
"""Subscribes to channels. It can be handed to a worker process as that process starts."""
