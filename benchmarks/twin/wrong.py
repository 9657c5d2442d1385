"""The twin with a wrong model, against the default tuner at an equal budget.

python -m benchmarks.twin.wrong [TRIALS [FIRST_SEED [CASE ...]]]
"""

import functools
import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from accgui.machine import Setting, load_machine
from accgui.machine.spec import SimulatorSpec
from accgui.plugins.simulator.optics import Optics
from accgui.tuning.routine import load_routine
from accgui.twin.lattice import Lattice, as_tensor
from benchmarks.tuner.problems import drift, quadrupole
from benchmarks.twin.trials import Trial, ares, play, six_quadrupoles, with_elements

BUDGET = 40


def _either(seed: int) -> Trial:
    return six_quadrupoles(seed) if seed % 2 else ares(seed, noise=0.02)


def _scaled(trial: Trial, scales: dict[str, float]) -> Trial:
    def truth(setting: Setting) -> dict[str, float]:
        return trial.truth({name: value * scales.get(name, 1) for name, value in setting.items()})

    return replace(trial, truth=truth)


def scale_errors(seed: int) -> Trial:
    """Every magnet is 20 % too strong or too weak."""
    trial, rng = _either(seed), np.random.default_rng([10, seed])
    return _scaled(trial, {name: rng.choice([0.8, 1.2]) for name in trial.start})


def reversed_magnet(seed: int) -> Trial:
    trial = _either(seed)
    return _scaled(trial, {np.random.default_rng([11, seed]).choice(list(trial.start)): -1})


def missing_element(seed: int) -> Trial:
    """In the middle of one drift stands a quadrupole of 1 m focal length that the twin lacks."""
    trial, rng = _either(seed), np.random.default_rng([12, seed])
    elements = list(trial.exact.elements)
    long_drifts = [n for n, each in enumerate(elements) if each.length > 0.3 and n > 0]
    place = rng.choice(long_drifts)
    stray, gap = quadrupole("stray", 0.1), drift(float(elements[place].length) / 2 - 0.05)
    stray.k1 = as_tensor(rng.choice([-10.0, 10.0]))
    elements[place : place + 1] = [gap, stray, gap]
    spec = trial.exact.spec.model_copy(update={"readings": trial.model.readings})
    lattice = Lattice(with_elements(spec, elements))
    return replace(trial, truth=lambda s: {n: float(v) for n, v in lattice.evaluate(s).items()})


def space_charge(seed: int) -> Trial:
    """The space-charge demo with its constraint. The twin tracks moments, so it has no kicks."""
    model, rng = load_machine("spacecharge").model, np.random.default_rng([13, seed])
    hidden = SimulatorSpec(beam={"total_charge": rng.uniform(1.5e-10, 3.5e-10)})
    optics = Optics(model.model_copy(update={"particles": 5000}), hidden)
    track = functools.cache(lambda items: optics.readings(dict(items)))
    routine = load_routine("spacecharge").changed(generator="twin")
    return Trial(routine, model, lambda s: track(tuple(s.items())), optics.design(), 0.01)


CASES: dict[str, Callable[[int], Trial]] = {
    case.__name__: case for case in (scale_errors, reversed_magnet, missing_element, space_charge)
}


def main(count: int, first_seed: int, cases: list[str]) -> None:
    for case in cases:
        ratios = []
        for seed in range(first_seed, first_seed + count):
            trial = CASES[case](seed)
            twin, default = (play(trial, BUDGET, seed, generator=g) for g in ("twin", "default"))
            ratios.append(twin.left_at[-1] / default.left_at[-1])
            print(f"  {trial.routine.name} {seed}: twin {twin.left_at[-1]:.3g},", end=" ")
            print(f"default {default.left_at[-1]:.3g}; handed over at {twin.handed_over_at}")
        print(f"{case}: twin / default, median {np.median(ratios):.2f}, worst {max(ratios):.2f}")
        sys.stdout.flush()


if __name__ == "__main__":
    count, first_seed = [*map(int, sys.argv[1:3]), *(6, 0)[len(sys.argv[1:3]) :]]
    main(count, first_seed, sys.argv[3:] or list(CASES))
