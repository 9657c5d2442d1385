"""Cheetah's side of the simulator. It runs in a worker process, because it needs torch."""

from accgui.documents import unknown
from accgui.errors import InputError
from accgui.machine.spec import LatticeSpec, SimulatorSpec
from accgui.twin.lattice import Lattice, as_tensor


class Optics:
    """The design with the `simulator` block's hidden errors, which go nowhere else."""

    def __init__(self, spec: LatticeSpec, hidden: SimulatorSpec) -> None:
        self.lattice = Lattice(spec.model_copy(update={"beam": spec.beam | hidden.beam}))
        self._scales = hidden.scales
        movable = [each.name for each in self.lattice.elements if hasattr(each, "misalignment")]
        for name, offset_m in hidden.misalignments.items():
            if name not in movable:
                raise InputError(f"simulator.misalignments: {unknown('element', name, movable)}")
            for element in self.lattice.named(name):
                element.misalignment = element.misalignment + as_tensor(offset_m)

    def design(self) -> dict[str, float]:
        return self.lattice.design

    def readings(self, fields: dict[str, float]) -> dict[str, float]:
        felt = {name: field * self._scales.get(name, 1) for name, field in fields.items()}
        return {name: float(value) for name, value in self.lattice.evaluate(felt).items()}
