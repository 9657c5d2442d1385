"""What a channel shows at one moment."""

import math
from dataclasses import dataclass
from enum import StrEnum


class State(StrEnum):
    """Each completes the sentence "<channel> is …"."""

    OK = "ok"
    DISCONNECTED = "disconnected"
    SILENT = "not answering"
    INVALID = "INVALID"
    NEVER_PROCESSED = "never processed"
    DISABLED = "disabled"
    NOT_FINITE = "not finite (NaN or infinite)"
    NOT_SCALAR = "not a single number"
    STALE = "stale"
    NOT_LOADED = "not loaded until the machine is armed"


@dataclass(frozen=True, slots=True)
class Reading:
    value: float = math.nan
    stamp: float = math.nan
    """In s, by the source's clock, which need not agree with ours."""
    state: State = State.OK
    severity: int = 0
    """0 no alarm, 1 minor, 2 major, 3 invalid."""

    def __post_init__(self) -> None:
        if self.state is State.OK and not math.isfinite(self.value):
            object.__setattr__(self, "state", State.NOT_FINITE)

    @property
    def is_usable(self) -> bool:
        return self.state is State.OK

    @property
    def is_connected(self) -> bool:
        return self.state not in (State.DISCONNECTED, State.SILENT)


DISCONNECTED = Reading(state=State.DISCONNECTED)
