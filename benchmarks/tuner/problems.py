"""Seven families of tuning problems. A seed draws one instance of a family."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import cheetah
import numpy as np

from accgui.machine.spec import LatticeSpec
from accgui.twin.lattice import Lattice, as_tensor

Setting = dict[str, float]
DEVELOPMENT_SEEDS = range(100, 200)
REPORT_SEEDS = range(8)
HELD_OUT = ("quads4", "offset")

PROTONS = {"species": "proton", "energy": 1088.3e6}


@dataclass
class Problem:
    """A tuner sees `measure` alone. `loss` is the noise-free judge: positive, lower is better."""

    bounds: dict[str, tuple[float, float]]
    start: Setting
    budget: int
    direction: str
    measure: Callable[[Setting, np.random.Generator], dict[str, float]]
    loss: Callable[[Setting], float]
    constraints: dict[str, list[object]] = field(default_factory=dict)
    violates: Callable[[Setting], bool] = lambda setting: False


def drift(length_m: float) -> cheetah.Drift:
    return cheetah.Drift(length=as_tensor(length_m))


def quadrupole(name: str, length_m: float, misalignment_m: object = (0, 0)) -> cheetah.Quadrupole:
    return cheetah.Quadrupole(
        as_tensor(length_m), misalignment=as_tensor(misalignment_m), name=name
    )


def _lattice(
    elements: list[cheetah.Element], beam: dict[str, object], readings: dict[str, tuple[str, str]]
) -> Lattice:
    """Elements named Q… are knobs in 1/m², and those named C… in mrad."""
    links = {"Q": {"attribute": "k1"}, "C": {"attribute": "angle", "scale": 1e-3}}
    spec = LatticeSpec.model_validate(
        {
            "lattice": Path(),
            "beam": beam,
            "knobs": {
                e.name: {"element": e.name, **links[e.name[0]]}
                for e in elements
                if e.name[0] in links
            },
            "readings": {
                name: {"element": element, "quantity": quantity}
                for name, (element, quantity) in readings.items()
            },
        }
    )
    return Lattice(spec, cheetah.Segment(elements))


def _twiss(beta_x_m: float, beta_y_m: float, emittance_m: float) -> dict[str, object]:
    return {
        "beta_x": beta_x_m,
        "beta_y": beta_y_m,
        "emittance_x": emittance_m,
        "emittance_y": emittance_m,
    }


def quadrupole_line(count: int, rng: np.random.Generator | None) -> Lattice:
    """The lecture's doublet, continued with more quadrupoles. Lengths vary by ±15 %.

    Six quadrupoles stand closer, so that random search gets the published 5 mm or so.
    """
    length_m, spacing_m = (0.25, 0.4) if count == 6 else (0.3, 0.6)

    def vary(value: float) -> float:
        return value * (rng.uniform(0.85, 1.15) if rng else 1)

    elements = [drift(vary(2.1))]
    for number in range(1, count + 1):
        gap_m = 0.3 if number == count else spacing_m
        elements += [quadrupole(f"Q{number}", length_m), drift(vary(gap_m))]
        if number == count - 1:
            elements.append(cheetah.Marker(name="neck"))
    elements.append(cheetah.Marker(name="screen"))
    readings = {
        f"{place}_{plane}": (place, f"sigma_{plane}")
        for place in ("neck", "screen")
        for plane in "xy"
    }
    return _lattice(elements, {**PROTONS, **_twiss(vary(0.3), vary(0.3), 1e-6)}, readings)


def _size_mm(lattice: Lattice, setting: Setting, place: str = "screen") -> float:
    sizes = lattice.evaluate(setting)
    return 1e3 * float(sizes[f"{place}_x"] + sizes[f"{place}_y"])


def focusing(lattice: Lattice, budget: int) -> Problem:
    """Minimise σx + σy under 4 % noise, from quadrupoles off."""
    return Problem(
        bounds=dict.fromkeys(lattice.design, (-15.0, 15.0)),
        start=dict.fromkeys(lattice.design, 0.0),
        budget=budget,
        direction="MINIMIZE",
        measure=lambda setting, rng: {"f": _size_mm(lattice, setting) * rng.normal(1, 0.04)},
        loss=lambda setting: _size_mm(lattice, setting),
    )


def constrained(rng: np.random.Generator) -> Problem:
    """Focus with three quadrupoles while the beam stays narrow before the last one."""
    lattice = quadrupole_line(3, rng)
    problem = focusing(lattice, 60)
    limit_mm = _size_mm(lattice, problem.start, "neck") * rng.uniform(0.75, 1.15)
    measure_size = problem.measure
    problem.constraints = {"c": ["LESS_THAN", limit_mm]}
    problem.violates = lambda setting: _size_mm(lattice, setting, "neck") > limit_mm
    problem.measure = lambda setting, noise: {
        **measure_size(setting, noise),
        "c": _size_mm(lattice, setting, "neck") * noise.normal(1, 0.02),
    }
    return problem


def offset(rng: np.random.Generator) -> Problem:
    """Maximise a gain that peaks in a tilted 5-D valley, read around zero or on a large offset."""
    names = [f"K{number}" for number in range(1, 6)]
    centre = rng.uniform(-0.5, 0.5, 5)
    axes = np.linalg.qr(rng.normal(size=(5, 5)))[0] / np.geomspace(0.25, 1.2, 5)
    pedestal = rng.choice([-0.5, 1e4])

    def loss(setting: Setting) -> float:
        distance = (np.array([setting[name] for name in names]) - centre) @ axes
        return float(1 + distance @ distance)

    return Problem(
        bounds=dict.fromkeys(names, (-1.0, 1.0)),
        start=dict(zip(names, rng.uniform(-0.6, 0.6, 5).tolist(), strict=True)),
        budget=60,
        direction="MAXIMIZE",
        measure=lambda setting, noise: {"f": pedestal + 1 / loss(setting) + noise.normal(0, 0.01)},
        loss=loss,
    )


def ares(rng: np.random.Generator) -> Problem:
    """The ARES task as a black box: the mean absolute error of centre and size, in µm."""
    elements = [
        *(drift(0.175), quadrupole("Q1", 0.122, rng.uniform(-4e-4, 4e-4, 2))),
        *(drift(0.428), quadrupole("Q2", 0.122, rng.uniform(-4e-4, 4e-4, 2))),
        *(drift(0.204), cheetah.VerticalCorrector(as_tensor(0.02), name="CV")),
        *(drift(0.204), quadrupole("Q3", 0.122, rng.uniform(-4e-4, 4e-4, 2))),
        *(drift(0.179), cheetah.HorizontalCorrector(as_tensor(0.02), name="CH")),
        drift(0.45),
        cheetah.Screen(misalignment=as_tensor(rng.uniform(-4e-4, 4e-4, 2)), name="screen"),
    ]
    beam: dict[str, object] = {"energy": rng.uniform(80e6, 160e6)}
    target_m = {}
    for plane in "xy":
        beam[f"mu_{plane}"] = rng.uniform(-1e-3, 1e-3)
        beam[f"mu_p{plane}"] = rng.uniform(-1e-4, 1e-4)
        beam[f"sigma_{plane}"] = rng.uniform(1e-5, 5e-4)
        beam[f"sigma_p{plane}"] = rng.uniform(1e-6, 5e-5)
        target_m[f"mu_{plane}"] = rng.uniform(-2e-3, 2e-3)
        target_m[f"sigma_{plane}"] = rng.uniform(0, 5e-4)
    lattice = _lattice(elements, beam, {name: ("screen", name) for name in target_m})

    def loss(setting: Setting) -> float:
        seen = lattice.evaluate(setting)
        return 1e6 * float(np.mean([abs(seen[name] - target_m[name]) for name in target_m]))

    return Problem(
        bounds={name: (-30, 30) if name[0] == "Q" else (-6.18, 6.18) for name in lattice.design},
        start={"Q1": 10, "Q2": -10, "CV": 0, "Q3": 10, "CH": 0},
        budget=100,
        direction="MINIMIZE",
        measure=lambda setting, _: {"f": loss(setting)},
        loss=loss,
    )


def ion(rng: np.random.Generator, almost_no_beam: bool) -> Problem:
    """Maximise Poisson counts behind apertures with 10 to 14 knobs. The loss is 1/transmission."""
    cells = int(rng.integers(3, 6))
    elements: list[cheetah.Element] = []
    good: Setting = {}
    for cell in range(cells):
        if cell in (0, cells - 1):
            elements.append(cheetah.HorizontalCorrector(as_tensor(0.05), name=f"CH{cell}"))
            elements.append(cheetah.VerticalCorrector(as_tensor(0.05), name=f"CV{cell}"))
            good |= {f"CH{cell}": 0, f"CV{cell}": 0}
        for name, k1 in ((f"QF{cell}", 18.0), (f"QD{cell}", -18.0)):
            elements += [drift(0.25), quadrupole(name, 0.15), drift(0.15)]
            good[name] = k1
        elements.append(cheetah.Aperture(as_tensor(8e-3), as_tensor(8e-3), name=f"slit{cell}"))
    beam = {**PROTONS, **_twiss(0.8, 0.8, 8e-6)}
    lattice = _lattice(elements, beam, {"passed": (f"slit{cells - 1}", "transmission")})
    half_range = {name: 10.0 if name[0] == "Q" else 15.0 for name in good}
    wanted = (2e-4, 2e-3) if almost_no_beam else (0.05, 0.2)

    def transmission(setting: Setting) -> float:
        return float(lattice.evaluate(setting)["passed"])

    while True:
        start = {name: good[name] + half_range[name] * rng.uniform(-0.8, 0.8) for name in good}
        if wanted[0] < transmission(start) < wanted[1]:
            break
    return Problem(
        bounds={name: (x - half_range[name], x + half_range[name]) for name, x in start.items()},
        start=start,
        budget=90,
        direction="MAXIMIZE",
        measure=lambda setting, noise: {"f": noise.poisson(5000 * transmission(setting) + 5) / 10},
        loss=lambda setting: 1 / max(transmission(setting), 1e-6),
    )


FAMILIES: dict[str, Callable[[int], Problem]] = {
    "doublet": lambda seed: focusing(quadrupole_line(2, np.random.default_rng([1, seed])), 60),
    "quads4": lambda seed: focusing(quadrupole_line(4, np.random.default_rng([2, seed])), 80),
    "quads6": lambda seed: focusing(quadrupole_line(6, np.random.default_rng([3, seed])), 120),
    "ares": lambda seed: ares(np.random.default_rng([4, seed])),
    "ion": lambda seed: ion(np.random.default_rng([5, seed]), almost_no_beam=seed % 4 == 3),
    "constrained": lambda seed: constrained(np.random.default_rng([6, seed])),
    "offset": lambda seed: offset(np.random.default_rng([7, seed])),
}
