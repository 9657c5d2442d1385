"""What a pulse, or a cavity, can be found to be."""

from enum import IntEnum


class State(IntEnum):
    """The numbers are stored with events, so they never change."""

    NORMAL = 0
    FAULT = 1
    PERSISTENT_FAULT = 2
    """Too faint to alarm alone, but one of too many in a row."""
    DROPOUT = 3
    STUCK = 4
    CLIPPED = 5
    NOT_A_NUMBER = 6
    WRONG_LENGTH = 7
    RF_OFF = 8
    NO_MODEL = 9
    DRIFT = 10
    NO_PULSES = 11
    DISCONNECTED = 12

    @property
    def text(self) -> str:
        return "RF off" if self is State.RF_OFF else self.name.lower().replace("_", " ")

    @property
    def is_alarm(self) -> bool:
        return State.FAULT <= self <= State.WRONG_LENGTH

    @property
    def is_deviation(self) -> bool:
        """A fault of the pulse's shape, and not of its measurement."""
        return self in (State.FAULT, State.PERSISTENT_FAULT)
