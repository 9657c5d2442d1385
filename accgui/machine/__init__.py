"""The machine file, readings, the backend protocol and the write gate."""

from accgui.machine.backend import Backend, ChannelInfo
from accgui.machine.gate import GateBusyError, WriteGate
from accgui.machine.machine import HoldError, KnobLostError, LimitError, Machine, Setting, Travel
from accgui.machine.readings import Reading, State
from accgui.machine.spec import MachineSpec, load_machine, save_machine
from accgui.machine.station import Station
from accgui.machine.turn import GateClosedError, OutsideChangeError

__all__ = [
    "Backend",
    "ChannelInfo",
    "GateBusyError",
    "GateClosedError",
    "HoldError",
    "KnobLostError",
    "LimitError",
    "Machine",
    "MachineSpec",
    "OutsideChangeError",
    "Reading",
    "Setting",
    "State",
    "Station",
    "Travel",
    "WriteGate",
    "load_machine",
    "save_machine",
]
