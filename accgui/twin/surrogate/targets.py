"""Finds settings that give wanted outputs, without leaving the trusted region."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from accgui.documents import unknown
from accgui.errors import InputError
from accgui.formatting import quantity
from accgui.twin.surrogate.predictor import Z95, Prediction, Predictor
from accgui.workers import Progress, silent

_POPULATION = 96
_GENERATIONS = 300
_WEIGHTS = {"min": 1.0, "max": 1.0, "=": 30.0, "<": 100.0, ">": 100.0}
_PULL_TO_START = 1e-3
_UNTRUSTED = 1e30
_CLOSE_ENOUGH = 0.01


@dataclass(frozen=True)
class Target:
    output: int
    kind: str
    """min, max, =, < or >."""
    value: float = 0.0

    def shortfall(self, prediction: Prediction) -> np.ndarray:
        """Lower is better. Doubt counts against a setting, so the search does not exploit it."""
        mean, doubt = prediction.mean[..., self.output], prediction.epistemic[..., self.output]
        margin = Z95 * prediction.std[..., self.output]
        if self.kind == "=":
            return np.abs(mean - self.value) + 0.1 * doubt
        if self.kind in ("min", "max"):
            return (mean if self.kind == "min" else -mean) + doubt
        excess = mean - self.value if self.kind == "<" else self.value - mean
        return np.maximum(excess + margin, 0)

    def is_met(self, prediction: Prediction) -> bool:
        miss = prediction.mean[self.output] - self.value
        close = max(Z95 * prediction.std[self.output], _CLOSE_ENOUGH * abs(self.value))
        return bool({"=": abs(miss) <= close, "<": miss <= 0, ">": miss >= 0}.get(self.kind, True))


@dataclass(frozen=True)
class Found:
    setting: np.ndarray
    prediction: Prediction
    missed: list[str]

    @property
    def verdict(self) -> str:
        if self.missed:
            return f"Not reached inside the trusted region: {', '.join(self.missed)}."
        return "Found inside the trusted region."


def parse_targets(model: Predictor, texts: Mapping[str, str]) -> list[Target]:
    """By output: "1.5", "<2", ">80", "min" or "max". An empty text leaves that output free."""
    names = [output.name for output in model.outputs]
    targets = []
    for name, typed in texts.items():
        if name not in names:
            raise InputError(unknown("output", name or typed, names))
        if text := typed.strip().lower().replace("−", "-"):
            targets.append(_parse(names.index(name), name, text))
    if not targets:
        raise InputError("give a target for at least one output")
    return targets


def _parse(output: int, name: str, text: str) -> Target:
    if text in ("min", "max"):
        return Target(output, text)
    try:
        value = float(text.lstrip("<>= "))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{name}: '{text}' is no target; write 1.5, <2, >80, min or max")
    return Target(output, text[0] if text[0] in "<>" else "=", value)


def find_setting(
    model: Predictor,
    targets: list[Target],
    start: np.ndarray | None = None,
    limits: np.ndarray | None = None,
    progress: Progress = silent,
) -> Found:
    """Among equally good settings it prefers the nearest to `start`. `limits` is (inputs, 2)."""
    from scipy.optimize import differential_evolution  # slow to import, and the panel parses first

    low, high = np.array([(variable.low, variable.high) for variable in model.inputs]).T
    if limits is not None:
        low, high = low.clip(*limits.T), high.clip(*limits.T)
    examples = model.examples.clip(low, high)
    scales = _scales(model, model.predict(examples).mean)

    def cost(columns: np.ndarray) -> np.ndarray:
        settings = columns.T.reshape(-1, len(low))
        prediction = model.predict(settings)
        total = sum(_WEIGHTS[t.kind] * t.shortfall(prediction) / scales[t.output] for t in targets)
        if start is not None:
            travel = (settings - start) / np.where(high > low, high - low, np.inf)
            total = total + _PULL_TO_START * np.linalg.norm(travel, axis=1)
        return np.where(prediction.in_domain, total, _UNTRUSTED)

    def report(intermediate_result: Any) -> None:
        progress(intermediate_result.nit / _GENERATIONS, "Searching")

    best_examples = examples[np.resize(cost(examples.T).argsort(), _POPULATION)]
    search = differential_evolution(
        cost,
        list(zip(low, high, strict=True)),
        strategy="currenttobest1bin",
        init=best_examples,
        maxiter=_GENERATIONS,
        tol=1e-5,
        recombination=0.9,
        callback=report,
        polish=False,
        vectorized=True,
        updating="deferred",
        seed=0,
    )
    if search.fun >= _UNTRUSTED:
        raise InputError("no trusted setting lies within the knobs' limits")
    setting = search.x.clip(low, high)
    prediction = model.predict(setting[None])[0]
    missed = [_described(model, target) for target in targets if not target.is_met(prediction)]
    return Found(setting, prediction, missed)


def _scales(model: Predictor, means: np.ndarray) -> np.ndarray:
    """Outputs of one unit share a scale, so that "min" on two sizes minimises their sum."""
    spreads = np.subtract(*np.quantile(means, [0.75, 0.25], axis=0))
    spreads = np.where(spreads > 0, spreads, means.std(0) + 1e-30)
    kinds = np.array([output.unit or f"only {output.name}" for output in model.outputs])
    return np.array([spreads[kinds == kind].mean() for kind in kinds])


def _described(model: Predictor, target: Target) -> str:
    output = model.outputs[target.output]
    return f"{output.name} {target.kind} {quantity(target.value, output.unit)}"
