"""The surrogate beside the published recipe, both trained on the same 5,000 lattice samples.

python -m benchmarks.surrogate.lattices [CASE…]
"""

import sys
import time

import cheetah
import numpy as np

from accgui.machine.spec import load_machine
from accgui.twin.lattice import Lattice
from accgui.twin.surrogate.options import Method, Options
from accgui.twin.surrogate.predictor import HeldOut
from accgui.twin.surrogate.samples import Samples
from accgui.twin.surrogate.sampling import spread_over
from accgui.twin.surrogate.training import train
from benchmarks.surrogate.recipe import train_recipe
from benchmarks.tuner.problems import drift, quadrupole

SAMPLES = 5000
CASES = {  # lattice, multiplicative noise, method
    "gentle": ("gentle", 0.0, Method.ENSEMBLE),
    "doublet": ("doublet", 0.0, Method.ENSEMBLE),
    "matching": ("matching", 0.0, Method.ENSEMBLE),
    "doublet-noisy": ("doublet", 0.04, Method.ENSEMBLE),
    "matching-noisy": ("matching", 0.04, Method.ENSEMBLE),
    "doublet-dropout": ("doublet", 0.0, Method.DROPOUT),
}


def lattice_and_limit(name: str) -> tuple[Lattice, float]:
    spec = load_machine("doublet" if name == "gentle" else name).model
    assert spec
    if name != "gentle":
        return Lattice(spec), 15.0
    beam = spec.beam | {"beta_x": 1.0, "beta_y": 1.0}
    elements = [drift(0.5), quadrupole("Q1", 0.1), drift(1.0), quadrupole("Q2", 0.1), drift(0.5)]
    segment = cheetah.Segment([*elements, cheetah.Marker(name="SCREEN")])
    gentle = Lattice(spec.model_copy(update={"beam": beam}), segment)
    assert abs(sum(gentle.evaluate({}).values()) - 4.83) < 0.01  # the lecture's figure, in mm
    return gentle, 10.0


def run(name: str, lattice_name: str, noise: float, method: Method) -> None:
    lattice, limit = lattice_and_limit(lattice_name)
    rng, knobs = np.random.default_rng(2), tuple(lattice.design)
    x = spread_over(np.array([(-limit, limit)] * len(knobs)), SAMPLES, seed=2)
    new_x = rng.uniform(-limit, limit, (10_000, len(knobs)))
    y, exact = (
        np.column_stack(list(lattice.evaluate(dict(zip(knobs, each.T, strict=True))).values()))
        for each in (x, new_x)
    )
    y, new_y = (each * rng.normal(1, noise, each.shape) for each in (y, exact))
    cpu, wall = time.process_time(), time.perf_counter()
    model = train(Samples(knobs, ("size_x", "size_y"), x, y, name), Options(method))
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    ours = model.predict(new_x)
    print(f"{name}: trained in {cpu:.0f} s of CPU, {wall:.0f} s of wall clock")
    for who, predicted in (("accgui", ours.mean), ("recipe", train_recipe(x, y)(new_x))):
        errors = np.abs(predicted - exact)
        print(
            f"  {who}: MAE {errors.mean():.3g} mm, of the sum "
            f"{np.abs((predicted - exact).sum(1)).mean():.3g} mm, "
            f"median {100 * np.median(errors / exact):.3g} %"
        )
    print(
        f"  inside the interval {HeldOut(new_y, ours.mean, ours.std).coverage()}, aleatoric "
        f"{100 * np.median(ours.aleatoric / exact):.3g} %, trusted {ours.in_domain.mean():.4f}",
        flush=True,
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        run(name, *CASES[name])
