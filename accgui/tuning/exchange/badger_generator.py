"""The `generator` block of a Badger or Xopt file: the known settings, and a list of the rest."""

import math
import re
from typing import Any

from accgui.records.wording import listed
from accgui.tuning.catalogue import GENERATORS, canonical_name, from_xopt_beta
from accgui.tuning.exchange.foreign import mapping, number, sequence
from accgui.tuning.vocs import Vocs

_NUMERIC_SETTINGS = {
    "rcds": ("noise", "step"),
    "extremum_seeking": ("k", "oscillation_size", "decay_rate"),
    "cnsga": ("population_size", "crossover_probability", "mutation_probability"),
    "nsga2": ("population_size",),
    "mggpo": ("population_size",),
}
_TRUST_REGIONS = {
    "optimize": "OptimizeTurboController",
    "safety": "SafetyTurboController",
    "entropy": "EntropyTurboController",
}
_TRUST_REGION_SETTINGS = (
    "length", "length_min", "length_max", "scale_factor", "success_tolerance", "failure_tolerance",
)  # fmt: skip
_TAKES_TRUST_REGION = (
    "expected_improvement",
    "upper_confidence_bound",
    "mobo",
    "bayesian_exploration",
)
_NOT_SETTINGS = re.compile(
    r"name|vocs|data|model|supports_.*|computation_time|max_travel_distances"
)


def convert_generator(
    block: dict[str, Any], vocs: Vocs, critical: list[str], notices: list[str]
) -> dict[str, Any]:
    name = _choose(str(block.get("name") or ""), vocs, critical, notices)
    generator: dict[str, Any] = {"name": name}
    for key in _NUMERIC_SETTINGS.get(name, ()):
        if number(block.get(key)) > 0:
            generator[key] = block[key] if isinstance(block[key], int) else number(block[key])
    if (beta := number(block.get("beta"))) >= 0 and GENERATORS[name].uses_beta:
        generator["beta"] = from_xopt_beta(beta)
        notices.append(f"Xopt's β = {beta:g} is β = {from_xopt_beta(beta):.4g} in μ + β·σ.")
    reference = {key: number(value) for key, value in mapping(block.get("reference_point")).items()}
    is_whole = set(reference) == set(vocs.objectives) and math.isfinite(sum(reference.values()))
    if is_whole and name in ("mobo", "mggpo"):
        generator["reference_point"] = reference
    if name in _TAKES_TRUST_REGION and (region := _trust_region(block.get("turbo_controller"))):
        generator["turbo_controller"] = region
    if dropped := _unused(block, generator):
        notices.append(f"Dropped generator settings: {listed(dropped, most=30)}.")
    return generator


def convert_travel(block: dict[str, Any], notices: list[str]) -> float | None:
    shares = [s for s in map(number, sequence(block.get("max_travel_distances"))) if s > 0]
    if len(set(shares)) > 1:
        notices.append(f"The smallest of max_travel_distances, {min(shares):g}, limits every knob.")
    return min(*shares, 1.0) if shares else None


def _choose(given: str, vocs: Vocs, critical: list[str], notices: list[str]) -> str:
    name, has_many = canonical_name(given), len(vocs.objectives) > 1
    kind = GENERATORS.get(name)
    if kind is None:
        problem = "is not one of ours"
    elif not (kind.many_objectives if has_many else kind.one_objective):
        problem = "does not take this many objectives"
    elif set(vocs.constraints) - set(critical) and not kind.constraints:
        problem = "cannot steer by constraints"
    else:
        return name
    substitute = "mobo" if has_many else "default"
    if given:
        notices.append(f"The generator {given} {problem}; {substitute} takes its place.")
    return substitute


def _trust_region(entry: Any) -> dict[str, Any]:
    """It is null, a word, or a mapping of settings and stale state."""
    fields = {"name": entry} if isinstance(entry, str) else mapping(entry)
    word = str(fields.get("name")).lower().removesuffix("turbocontroller")
    if word not in _TRUST_REGIONS:
        return {}
    settings = {k: v for k in _TRUST_REGION_SETTINGS if isinstance(v := fields.get(k), int | float)}
    return {"name": _TRUST_REGIONS[word], **settings}


def _unused(block: dict[str, Any], taken: dict[str, Any]) -> list[str]:
    """The keys that hold something and were not taken, those of the trust region too."""
    unused = [
        k for k, v in block.items() if v and k not in taken and not _NOT_SETTINGS.fullmatch(k)
    ]
    if region := taken.get("turbo_controller"):
        stale = _unused(mapping(block["turbo_controller"]), region)
        unused += [f"turbo_controller.{key}" for key in stale]
    return unused
