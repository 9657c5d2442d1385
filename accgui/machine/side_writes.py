"""The gate's rules for writes that a site's plugin makes of its own accord."""

import getpass
import math
import numbers

import numpy as np

from accgui.errors import MachineError
from accgui.machine.gate import WriteGate
from accgui.machine.turn import GateClosedError
from accgui.records.journal import Outcome, Write


def authorise(
    gate: WriteGate, channel: str, value: object, present: float, is_part_of_move: bool
) -> None:
    """Journal the write, or raise. A knob keeps its limits and step, whoever writes it."""
    turn, spec = gate.turn, gate.machine.spec
    if not gate.is_armed or turn is None or (turn.has_ended and not is_part_of_move):
        raise GateClosedError(
            f"a write to {channel} was refused: no armed run or move is under way"
        )
    array = np.asarray(value)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise MachineError(f"a write to {channel} was refused: {value} is not finite")
    number = float(value) if isinstance(value, numbers.Real) else math.nan
    name = next((name for name, knob in spec.knobs.items() if knob.channel == channel), "")
    if name:
        knob = spec.knobs[name]
        if name not in gate.armed_knobs:
            raise GateClosedError(f"{name} is not armed")
        if not knob.limits[0] <= number <= knob.limits[1]:
            raise MachineError(f"{name}: the plugin's write of {number:g} is outside its limits")
        if knob.max_step and not abs(number - present) <= knob.max_step:
            raise MachineError(f"{name}: the plugin's write of {number:g} exceeds max_step")
    who, why = f"{getpass.getuser()}: {turn.writer}", f"the plugin sets {str(value)[:80]}"
    write = Write(
        spec.name, name or channel, channel, present, number, who, why, turn.run_id,
        outcome=Outcome.UNCONFIRMED,
    )  # fmt: skip
    gate.journal.announce([write])
