"""Cuts a move into steps that respect each knob's `max_step`."""

import math
from collections.abc import Mapping

from accgui.errors import MachineError
from accgui.machine.machine import Setting, Travel


def next_step(here: Setting, target: Setting, travels: Mapping[str, Travel]) -> Setting:
    """The next set-points on the straight line to `target`, for all knobs together.

    It starts from where the knobs really are, so rounding in the hardware cannot add up.
    """
    count = max(_steps_needed(here[name], target[name], travels[name]) for name in target)
    if count == 1:
        return dict(target)
    step = {
        name: travels[name].admit(here[name] + (target[name] - here[name]) / count)
        for name in target
    }
    for name, value in step.items():
        while abs(value - here[name]) > _longest_step(travels[name]):  # by a last-digit rounding
            step[name] = value = math.nextafter(value, here[name])
    return step


def _longest_step(travel: Travel) -> float:
    longest = travel.knob.max_step
    if longest is None:
        return math.inf
    if travel.info.is_integer and longest < 1:
        raise MachineError(f"{travel.name} takes whole numbers, but its max_step is below 1")
    return math.floor(longest) if travel.info.is_integer else longest


def _steps_needed(here: float, target: float, travel: Travel) -> int:
    distance, longest = abs(target - here), _longest_step(travel)
    return 1 if distance <= longest else max(2, math.ceil(distance / longest))
