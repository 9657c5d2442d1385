"""Exports a torch network as ONNX, and checks the file before it is kept."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnxruntime
import torch

from accgui.errors import AccguiError
from accgui.paths import write_atomically


def export_onnx(
    network: torch.nn.Module, examples: np.ndarray, path: Path, inputs: str, outputs: list[str]
) -> None:
    """`examples` is a batch of at least two inputs; onnxruntime must agree with torch on it."""
    batch = torch.from_numpy(examples)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it misses torchvision, needlessly
    with warnings.catch_warnings(action="ignore"):  # the exporter warns of its own internals
        program = torch.onnx.export(
            network.eval(),
            (batch,),
            input_names=[inputs],
            output_names=outputs,
            dynamic_shapes=({0: "batch"},),
            verbose=False,
        )
    assert program is not None
    content = program.model_proto.SerializeToString()
    with torch.no_grad():
        expected = network(batch)
    exported = onnxruntime.InferenceSession(content).run(None, {inputs: examples})
    wanted = expected if isinstance(expected, tuple) else (expected,)
    for name, ours, theirs in zip(outputs, wanted, exported, strict=True):
        if not np.allclose(theirs, ours, rtol=1e-3, atol=1e-3 * float(ours.abs().max())):
            raise AccguiError(f"{path}: not written, as onnxruntime gives another '{name}'")
    write_atomically(path, content)
