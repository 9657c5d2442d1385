"""What an EPICS record's fields mean, over either protocol."""

import math

from accgui.machine import Reading, State

PVA = "pva://"
_EPICS_EPOCH_S = 631_152_000  # 1990, the stamp of a record that has never processed
_INVALID_SEVERITY = 3


def record_reading(value: float, stamp: float, severity: int) -> Reading:
    if stamp <= _EPICS_EPOCH_S:
        return Reading(value, stamp, State.NEVER_PROCESSED, severity)
    is_invalid = severity >= _INVALID_SEVERITY and math.isfinite(value)  # NaN names itself
    state = State.INVALID if is_invalid else State.OK
    return Reading(value, stamp, state, severity)


def drive_limits(low: float, high: float, type_range: tuple[float, float]) -> tuple[float, float]:
    """Limits that were never set read 0, 0."""
    return (max(low, type_range[0]), min(high, type_range[1])) if low < high else type_range
