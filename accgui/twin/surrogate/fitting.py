"""Trains many small networks at once, each on its own rows."""

from dataclasses import dataclass

import numpy as np
import torch

from accgui.numerics import single_precision
from accgui.soap import Soap
from accgui.twin.surrogate.estimate import (
    COMPONENTS,
    NETWORK,
    features,
    network_log_noise,
    network_mean,
)
from accgui.workers import Progress

_LAYERS = 4
_RATE = 1e-2
_DECAY = 0.2
_WARM_UP_STEPS = 50
_TAIL = 4.0
"""Degrees of freedom of the Student's t loss, under which an outlier has next to no pull."""
_CHECKS = 40
_MOST_CHECKED_ROWS = 1000
DROPOUT = 0.05

Weights = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Plan:
    """`fitted` and `checked` are masks of (networks, rows): to learn from, and to stop early by."""

    fitted: np.ndarray
    checked: np.ndarray
    width: int
    batch: int
    steps: int
    dropout: float = 0.0


@single_precision()
def fit_networks(
    x: np.ndarray,
    z: np.ndarray,
    typical_size: np.ndarray,
    plan: Plan,
    seed: int,
    progress: Progress,
) -> dict[str, np.ndarray]:
    """Each network's weights from the moment when it did best on its checked rows."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        best = _Training(x, z, typical_size, plan).run(progress)
    return {name: weight.numpy() for name, weight in best.items()}


def pick(weights: dict[str, np.ndarray], networks: np.ndarray) -> dict[str, np.ndarray]:
    return {name: weights[name][..., networks, :, :] for name in NETWORK}


def with_dropout_masks(weights: dict[str, np.ndarray], seed: int) -> dict[str, np.ndarray]:
    """Copies of one network, each with its dropout mask folded into its gates."""
    entry = weights["entry"].copy()
    layers, members, _, width = entry[2::2].shape
    kept = np.random.default_rng(seed).random((layers, members, 1, width)) >= DROPOUT
    entry[2::2] *= kept / (1 - DROPOUT)
    return {**weights, "entry": entry}


def _initial(networks: int, inputs: int, outputs: int, width: int) -> Weights:
    entry = torch.randn(2 * _LAYERS + 1, networks, inputs + 1, width) / (inputs + 1) ** 0.5
    entry[1:] *= 0.5
    return {
        "entry": entry,
        "layers": 0.5 * torch.randn(_LAYERS, networks, width, width) / width**0.5,
        "head": 0.1 * torch.randn(networks, width, outputs * (COMPONENTS + 1)) / width**0.5,
        "noise": torch.zeros(networks, width + 1, outputs),
    }


def _draw(masks: np.ndarray, count: int) -> torch.Tensor:
    """For each network, `count` of its rows: all of them in turn, in random order."""
    rows = (torch.from_numpy(np.flatnonzero(mask)) for mask in masks)
    return torch.stack(
        [own[torch.randperm(len(own))].repeat(1 + count // len(own))[:count] for own in rows]
    )


class _Training:
    def __init__(self, x: np.ndarray, z: np.ndarray, typical_size: np.ndarray, plan: Plan) -> None:
        self._plan = plan
        self._x = torch.tensor(x, dtype=torch.float32)
        self._z = torch.tensor(np.nan_to_num(z), dtype=torch.float32)
        self._is_measured = torch.tensor(np.isfinite(z), dtype=torch.float32)
        self._fixed = {"typical_size": torch.tensor(typical_size, dtype=torch.float32)}
        self._weights = _initial(len(plan.fitted), x.shape[1], z.shape[1], plan.width)
        self._averaged = {name: weight.clone() for name, weight in self._weights.items()}
        self._best = {name: weight.clone() for name, weight in self._weights.items()}
        self._least_error = torch.full((len(plan.fitted),), torch.inf)
        self._checked = _draw(plan.checked, min(_MOST_CHECKED_ROWS, plan.checked.sum(1).max()))
        self._optimisers = [Soap(weight.requires_grad_()) for weight in self._weights.values()]

    def run(self, progress: Progress) -> Weights:
        plan = self._plan
        steps_per_check = max(1, plan.steps // _CHECKS)
        for check in range(_CHECKS):
            batches = _draw(plan.fitted, steps_per_check * plan.batch).split(plan.batch, dim=1)
            for step, rows in enumerate(batches, start=check * steps_per_check):
                share = step / (_CHECKS * steps_per_check)
                self._step(rows, _RATE * min(1, (step + 1) / _WARM_UP_STEPS) * (1 - share))
                if step % 10 == 0:
                    progress(share, "Training")
            self._keep_if_better()
        return self._best

    def _step(self, rows: torch.Tensor, rate: float) -> None:
        residual, log_noise = self._residuals(self._weights, rows, self._plan.dropout)
        noise = log_noise.exp()
        # The mean and the noise learn apart, or the mean would give up wherever the fit is hard.
        misfit = noise.detach() * torch.log1p((residual / noise.detach()) ** 2 / _TAIL)
        surprise = log_noise + (_TAIL + 1) / 2 * torch.log1p(
            (residual.detach() / noise) ** 2 / _TAIL
        )
        loss = ((misfit + surprise) * self._is_measured[rows]).mean(1).sum()
        gradients = torch.autograd.grad(loss, list(self._weights.values()))
        for name, optimiser, gradient in zip(NETWORK, self._optimisers, gradients, strict=True):
            optimiser.step(gradient.nan_to_num_(0, 0, 0), rate, _DECAY * (name != "noise"))
            self._averaged[name].lerp_(self._weights[name].detach(), 0.1)

    def _residuals(
        self, weights: Weights, rows: torch.Tensor, dropout: float = 0.0
    ) -> tuple[torch.Tensor, torch.Tensor]:
        def gated(drive: torch.Tensor, gate: torch.Tensor) -> torch.Tensor:
            return torch.dropout(torch.nn.functional.silu(drive) * gate, dropout, dropout > 0)

        weights = weights | self._fixed
        hidden = features(weights, self._x[rows], gated, torch)
        residual = network_mean(weights, hidden, torch).asinh() - self._z[rows]
        return residual, network_log_noise(weights, hidden.detach(), torch)

    def _keep_if_better(self) -> None:
        residual, _ = self._residuals(self._averaged, self._checked)
        # Capped, so that an outlier among the checked rows does not decide.
        errors = (residual.abs().clamp(max=1) * self._is_measured[self._checked]).mean(1)
        error = (errors + 1e-5).log().sum(-1)
        is_better = (error < self._least_error)[:, None, None]
        self._least_error = torch.fmin(error, self._least_error)
        for name, weight in self._averaged.items():
            self._best[name] = torch.where(is_better, weight, self._best[name])
