"""Cheetah's side of the simulator. It runs in a worker process, because it needs torch."""

from accgui.machine.spec import LatticeSpec
from accgui.twin.lattice import Lattice


class Optics:
    def __init__(self, spec: LatticeSpec) -> None:
        self._lattice = Lattice(spec)

    def design(self) -> dict[str, float]:
        return self._lattice.design

    def readings(self, fields: dict[str, float]) -> dict[str, float]:
        return {name: float(value) for name, value in self._lattice.evaluate(fields).items()}
