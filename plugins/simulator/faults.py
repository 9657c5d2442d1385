"""Staged faults, in memory that the waveform process shares."""

from enum import StrEnum

from accgui.machine.spec import MachineSpec
from accgui.workers.processes import SPAWN


class Fault(StrEnum):
    QUENCH = "quench"
    DETUNING = "detuning"
    MULTIPACTING = "multipacting"
    BEAM_LOSS = "beam loss"
    FROZEN_READING = "frozen reading"
    DISCONNECT = "disconnect"


_CAVITY_INDEX = {Fault.QUENCH: 2, Fault.DETUNING: 4, Fault.MULTIPACTING: 6}
_SLOT = {fault: slot for slot, fault in enumerate(Fault)}


class FaultBoard:
    def __init__(self, spec: MachineSpec) -> None:
        cavities = [name for name, waveform in spec.waveforms.items() if waveform.kind == "rf"]
        self._cavity = {
            f: cavities[i % len(cavities)] for f, i in _CAVITY_INDEX.items() if cavities
        }
        self._flags = SPAWN.RawArray("b", len(Fault))

    def __contains__(self, fault: Fault) -> bool:
        return bool(self._flags[_SLOT[fault]])

    def set(self, fault: Fault, active: bool) -> None:
        self._flags[_SLOT[fault]] = active

    def on_waveform(self, name: str) -> list[Fault]:
        return [fault for fault, cavity in self._cavity.items() if cavity == name and fault in self]

    def labels(self) -> dict[str, str]:
        return {
            **{fault: f"{fault.capitalize()} in {name}" for fault, name in self._cavity.items()},
            **{fault: fault.capitalize() for fault in Fault if fault not in _CAVITY_INDEX},
        }
