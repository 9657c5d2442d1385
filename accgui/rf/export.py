"""The detector's score as an ONNX graph, traced from the very code that scores."""

from pathlib import Path

import numpy as np
import onnxruntime
import torch

from accgui.errors import AccguiError
from accgui.numerics import single_precision
from accgui.records.onnx_export import export_onnx
from accgui.rf.detector import Detector, score_with
from accgui.rf.scorer import Scorer
from accgui.workers import Progress, silent


class _Graph(torch.nn.Module):
    def __init__(self, scorer: Scorer) -> None:
        super().__init__()
        self.scorer = Scorer.from_weights(scorer.weights(), _tensor)

    def forward(self, pulses: torch.Tensor) -> torch.Tensor:
        tests, _ = self.scorer.tests(self.scorer.scaling.deviations(pulses, torch), torch)
        return torch.amax(self.scorer.levels.apply(tests, torch), 0)


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.tensor(array, dtype=torch.float32 if array.dtype.kind == "f" else None)


@single_precision()
def export_detector(model: Path, path: Path, progress: Progress = silent) -> None:
    """`pulses` (batch, signals, samples) in float32 give `score` (batch)."""
    detector = Detector.load(model)
    low, high = detector.band
    examples = np.random.default_rng(0).uniform(low, high, (7, *low.shape)).astype(np.float32)
    progress(0.2, "Exporting")
    export_onnx(_Graph(detector.scorer), examples, path, "pulses", ["score"])
    (exported,) = onnxruntime.InferenceSession(path).run(None, {"pulses": examples[:5]})
    if not np.allclose(exported, score_with(detector.scorer, examples[:5])[0], 0.02, 0.05):
        path.unlink()
        raise AccguiError(f"{path}: not written, as float32 cannot reproduce this model's scores")
