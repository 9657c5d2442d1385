"""Shapley values: how much of a prediction is due to each knob."""

import math
from dataclasses import dataclass

import numpy as np

from accgui.twin.surrogate.predictor import Predictor

_MOST_INPUTS_EXACT = 8
_ORDERS = 96


@dataclass(frozen=True)
class Attribution:
    baseline: np.ndarray
    """The mean prediction over the references, for each output."""
    shares: np.ndarray
    """Of shape (inputs, outputs). They add up to the prediction minus the baseline."""
    is_exact: bool
    untrusted: float
    """The share of the mixed settings behind these values that lie outside the domain."""


def shapley_values(model: Predictor, setting: np.ndarray, references: np.ndarray) -> Attribution:
    """`references` has a row for each setting to compare with."""
    explain = _exact if len(setting) <= _MOST_INPUTS_EXACT else _sampled
    return explain(model, setting, references)


def _exact(model: Predictor, setting: np.ndarray, references: np.ndarray) -> Attribution:
    count = len(setting)
    numbers = np.arange(2**count)
    coalitions = (numbers[:, None] >> np.arange(count) & 1).astype(bool)
    prediction = model.predict(
        np.where(coalitions[:, None], setting, references).reshape(-1, count)
    )
    worth = prediction.mean.reshape(len(numbers), len(references), -1).mean(1)
    weights = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)])
    shares = []
    for knob in range(count):
        without = numbers[~coalitions[:, knob]]
        gains = worth[without | 1 << knob] - worth[without]
        shares.append(weights[coalitions[without].sum(1)] @ gains)
    return Attribution(worth[0], np.array(shares), True, float(1 - prediction.in_domain.mean()))


def _sampled(model: Predictor, setting: np.ndarray, references: np.ndarray) -> Attribution:
    """Knobs are moved one by one, in random orders and in the reverse of each."""
    count = len(setting)
    rounds = math.ceil(_ORDERS / 2 / len(references))
    starts = np.tile(references, (2 * rounds, 1))
    turns = np.random.default_rng(0).random((len(starts) // 2, count)).argsort(1)
    turns = np.concatenate([turns, count - 1 - turns])
    has_moved = turns[:, None] < np.arange(count + 1)[:, None]
    prediction = model.predict(np.where(has_moved, setting, starts[:, None]).reshape(-1, count))
    worth = prediction.mean.reshape(len(starts), count + 1, -1)
    shares = np.take_along_axis(np.diff(worth, axis=1), turns[..., None], axis=1).mean(0)
    return Attribution(worth[:, 0].mean(0), shares, False, float(1 - prediction.in_domain.mean()))
