"""Predictions along one knob, and over a plane of two, with the other knobs held."""

import numpy as np

from accgui.twin.surrogate.predictor import Prediction, Predictor


def sweeps(
    model: Predictor, setting: np.ndarray, values: dict[int, np.ndarray]
) -> dict[int, Prediction]:
    """For each input's number, the predictions at its `values`."""
    blocks = [np.tile(setting, (len(along), 1)) for along in values.values()]
    for block, (knob, along) in zip(blocks, values.items(), strict=True):
        block[:, knob] = along
    prediction = model.predict(np.concatenate(blocks))
    ends = np.cumsum([len(block) for block in blocks])
    return {
        knob: prediction[end - len(block) : end]
        for knob, block, end in zip(values, blocks, ends, strict=True)
    }


def plane(model: Predictor, setting: np.ndarray, values: dict[int, np.ndarray]) -> Prediction:
    """Over the grid of two inputs' `values`, flattened with the first input running fastest."""
    grids = np.meshgrid(*values.values())
    settings = np.tile(setting, (grids[0].size, 1))
    for knob, grid in zip(values, grids, strict=True):
        settings[:, knob] = grid.ravel()
    return model.predict(settings)
