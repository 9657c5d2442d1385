"""A surrogate as an ONNX file, for programs that have no accgui."""

from pathlib import Path

import numpy as np
import torch

from accgui.numerics import single_precision
from accgui.records.onnx_export import export_onnx
from accgui.twin.surrogate.estimate import estimate
from accgui.twin.surrogate.model import Surrogate
from accgui.workers import Progress, silent


class _Network(torch.nn.Module):
    def __init__(self, surrogate: Surrogate) -> None:
        super().__init__()
        for name, array in surrogate.arrays.items():
            is_real = array.dtype.kind == "f"
            self.register_buffer(name, torch.tensor(array.astype(float) if is_real else array))

    def forward(self, settings: torch.Tensor) -> tuple[torch.Tensor, ...]:
        mean, epistemic, aleatoric = estimate(dict(self.named_buffers()), settings, torch)
        return mean, (epistemic**2 + aleatoric**2).sqrt(), epistemic, aleatoric


@single_precision()
def export(model: Path, out: Path, progress: Progress = silent) -> None:
    progress(0.5, "Exporting")
    surrogate = Surrogate.load(model)
    examples = np.array(surrogate.examples[:5], dtype=float)
    outputs = ["mean", "std", "epistemic", "aleatoric"]
    export_onnx(_Network(surrogate), examples, out, "settings", outputs)
