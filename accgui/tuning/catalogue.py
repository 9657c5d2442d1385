"""The generators that a routine can name. Importing this loads none of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GeneratorKind:
    title: str
    uses_beta: bool = False
    constraints: bool = True
    one_objective: bool = True
    many_objectives: bool = False


GENERATORS = {
    "default": GeneratorKind("Default", uses_beta=True),
    "twin": GeneratorKind("Digital twin", uses_beta=True),
    "caribu": GeneratorKind("CARIBU", uses_beta=True),
    "expected_improvement": GeneratorKind("Xopt: expected improvement"),
    "upper_confidence_bound": GeneratorKind("Xopt: upper confidence bound", uses_beta=True),
    "turbo": GeneratorKind("Xopt: TuRBO trust region"),
    "mobo": GeneratorKind("Xopt: multi-objective", one_objective=False, many_objectives=True),
    "neldermead": GeneratorKind("Xopt: Nelder-Mead", constraints=False),
    "rcds": GeneratorKind("Xopt: RCDS", constraints=False),
    "extremum_seeking": GeneratorKind("Xopt: extremum seeking", constraints=False),
    "latin_hypercube": GeneratorKind("Xopt: Latin hypercube", many_objectives=True),
    "random": GeneratorKind("Xopt: random", many_objectives=True),
    "bayesian_exploration": GeneratorKind("Xopt: exploration only", many_objectives=True),
    "cnsga": GeneratorKind("Xopt: CNSGA", many_objectives=True),
    "nsga2": GeneratorKind("Xopt: NSGA-II", many_objectives=True),
    "mggpo": GeneratorKind("Xopt: MG-GPO", one_objective=False, many_objectives=True),
}
HAND_OVER = "The twin predicts badly"
"""How the mark begins that a run gets when the default tuner takes over from the twin."""
_ALIASES = {
    "ei": "expected_improvement",
    "ucb": "upper_confidence_bound",
    "nelder_mead": "neldermead",
}


def canonical_name(name: str) -> str:
    spelled = name.strip().lower().replace("-", "_").replace(" ", "_")
    return _ALIASES.get(spelled, spelled)


def to_xopt_beta(beta: float) -> float:
    """Ours is in μ + β·σ. Xopt, BoTorch and Badger use μ + √β·σ."""
    return beta**2


def from_xopt_beta(beta: float) -> float:
    return float(beta**0.5)
