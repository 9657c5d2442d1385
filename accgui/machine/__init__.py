"""The machine file, readings, the backend protocol and the write gate."""

from accgui.machine.backend import Backend, ChannelInfo
from accgui.machine.gate import GateBusyError, GateClosedError, OutsideChangeError, WriteGate
from accgui.machine.machine import HoldError, KnobLostError, Machine, Setting, Travel
from accgui.machine.readings import Reading, State
from accgui.machine.spec import MachineSpec, load_machine, save_machine
from accgui.machine.station import Station

__all__ = [
    "Backend",
    "ChannelInfo",
    "GateBusyError",
    "GateClosedError",
    "HoldError",
    "KnobLostError",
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
