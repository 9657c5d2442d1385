import numpy as np
import pandas as pd
import pytest
import torch
from botorch.acquisition import UpperConfidenceBound
from botorch.models import SingleTaskGP
from gpytorch.kernels import MaternKernel, ScaleKernel
from gpytorch.means import ZeroMean
from hypothesis import given
from hypothesis import strategies as st
from xopt import VOCS, Evaluator, Xopt

from accgui.tuning.generators.beliefs import Beliefs
from accgui.tuning.generators.caribu import CaribuGenerator
from accgui.tuning.generators.default import DefaultGenerator
from accgui.tuning.generators.gaussian_process import GaussianProcess, fit_kernel
from accgui.tuning.generators.objective import Objective
from accgui.tuning.generators.observations import Observations
from accgui.tuning.generators.warps import candidate_warps
from accgui.tuning.vocs import Vocs

SQUARE = {"x": [-1, 1], "y": [-1, 1]}


def tuned(function, steps, direction="MINIMIZE", constraints=None, **settings):
    vocs = VOCS(variables=SQUARE, objectives={"f": direction}, constraints=constraints or {})
    generator = DefaultGenerator(vocs=vocs, seed=0, **settings)
    xopt = Xopt(generator=generator, evaluator=Evaluator(function=function))
    xopt.evaluate_data({"x": -0.5, "y": 0.0})
    for _ in range(steps):
        xopt.step()
    return xopt.data, xopt.data.iloc[xopt.generator.best_row()]


def valley(point):
    return (point["x"] - point["y"] - 0.2) ** 2 * 10 + (point["x"] + point["y"] - 0.6) ** 2


def test_the_gaussian_process_agrees_with_botorchs_own():
    x, at = torch.rand(2, 25, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    y, no_slack = torch.sin(5 * (x[:, 0] - x[:, 1])), torch.zeros(25, dtype=torch.float64)
    kernel = fit_kernel(x, y, no_slack, None, 60)
    ours = GaussianProcess(x, y, no_slack + 1e-3, kernel)
    covariance = ScaleKernel(MaternKernel(2.5)).double()
    covariance.outputscale, covariance.base_kernel.lengthscale = kernel.variance, 1.0
    noise = torch.full((25, 1), kernel.noise + 1e-3, dtype=torch.float64)
    theirs = SingleTaskGP(
        x @ kernel.metric, y[:, None], noise,
        covar_module=covariance, mean_module=ZeroMean(), outcome_transform=None,
    )  # fmt: skip
    expected = UpperConfidenceBound(theirs, 4.0)((at @ kernel.metric)[:, None]).detach()
    mean, deviation = ours.marginals(at)
    torch.testing.assert_close(mean + 2 * deviation, expected, atol=1e-5, rtol=1e-5)
    torch.testing.assert_close(UpperConfidenceBound(ours, 4.0)(at[:, None]), mean + 2 * deviation)
    along, across = (torch.tensor([1.0, s, 0]).double() @ kernel.metric for s in (1, -1))
    assert across.norm() > 2 * along.norm()


@given(st.lists(st.floats(-1e6, 1e6).map(lambda v: round(v, 3)), min_size=3, max_size=9))
def test_every_warp_rises_and_can_be_undone(values):
    merit = np.sort(values)
    for warp in candidate_warps(merit):
        assert (np.diff(warp(merit)) >= 0).all()
        assert warp.inverse(warp(merit)) == pytest.approx(merit, abs=1e-6)


@pytest.mark.parametrize(("offset", "sign"), [(0.1, 1), (-3, 1), (1e6, 1), (5, -1)])
def test_plain_xopt_finds_a_tilted_valley_whatever_its_offset_and_sign(offset, sign):
    direction = "MINIMIZE" if sign > 0 else "MAXIMIZE"
    _, best = tuned(lambda point: {"f": offset + sign * valley(point)}, 28, direction)
    assert valley(best) < 0.05


def test_a_constraint_steers_it_where_the_acquisition_is_negative():
    def measure(point):
        return {"f": 100 + valley(point), "c": point["x"]}

    data, best = tuned(measure, 30, constraints={"c": ["LESS_THAN", 0.1]})
    assert best["x"] == pytest.approx(0.05, abs=0.05) and valley(best) < 0.6  # at best 0.33
    assert (data["c"] > 0.15).sum() <= 3


def test_a_higher_beta_explores_further():
    def spread(beta):
        data, _ = tuned(lambda point: {"f": 1 + valley(point)}, 25, beta=beta)
        return data[["x", "y"]][-12:].std().sum()

    assert spread(4) > 2 * spread(0.5)


def creased(x):
    """Two curved creases that cross at (0.6, 0.3), where the size is 0.02."""
    a, b = x[..., 0] - 0.6, x[..., 1] - 0.3
    return np.hypot(8 * a + 5 * b + 3 * a * b, 0.01) + np.hypot(2 * a - 6 * b + 2 * a**2, 0.01)


def grown(x, sizes):
    objective = None
    for count in range(3, len(x) + 1):
        objective = Objective(x[:count], -sizes[:count], objective)
    return objective


@pytest.mark.parametrize("seed", range(3))
def test_the_tip_of_a_creased_size_is_found_from_points_that_miss_it(seed):
    x = np.random.default_rng(seed).uniform([0.3, 0], [0.9, 0.6], (40, 2))
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 201)] * 2), axis=-1).reshape(-1, 2)
    objective = grown(x, creased(x))
    tip = grid[objective.predict(grid)[0].argmax()]
    assert creased(tip) < min(0.15, creased(x).min() / 2)


def test_a_size_without_creases_is_left_to_the_smooth_model():
    x, at = np.random.default_rng(0).random((2, 60, 2))

    def rolling(x):
        return np.exp(2 * np.sin(7 * x[:, 0]) * np.cos(6 * x[:, 1]))

    objective = grown(x, rolling(x))
    expected = -objective.smooth.restore(objective.predict(at)[0])
    assert np.median(np.abs(np.log(expected / rolling(at)))) < 0.06


@pytest.mark.parametrize("seed", range(8))
def test_awkward_sizes_get_finite_predictions(seed):
    rng = np.random.default_rng(seed)
    x = rng.random((30, 3)).round(seed % 3)  # repeats
    x[:, 0] *= seed % 2  # a knob that never moved
    sizes = 10.0 ** rng.integers(-12, 12) * np.exp(rng.normal(0, 1 + seed, 30))
    objective = Objective(x, -sizes, None)
    assert np.isfinite([*objective.predict(x), objective.promise(rng.random((30, 3)), 5)]).all()


def test_a_noise_free_error_is_driven_far_down_its_creases():
    _, best = tuned(lambda point: {"f": creased(np.array([point["x"], point["y"]]))}, 32)
    assert best["f"] < 0.04


def test_it_looks_around_after_many_ties_unless_that_could_end_the_run():
    rng = np.random.default_rng(0)
    x = np.vstack([rng.uniform(-1, 1, (12, 2)), rng.normal([0.4, 0.2], 1e-3, (10, 2))])
    frame = pd.DataFrame(x, columns=["x", "y"]).assign(f=lambda at: 100 + valley(at), c=0.0)
    vocs = Vocs(variables=SQUARE, objectives={"f": "MINIMIZE"}, constraints={"c": ["LESS_THAN", 1]})

    def unrest(frame, critical=()):
        return Beliefs(Observations(vocs, frame)).unrest(critical)

    assert unrest(frame) > 2
    assert unrest(frame[:13]) == 1
    assert unrest(frame, critical=["c"]) == 1
    assert unrest(frame.assign(lost_beam=frame.index == 0)) == 1


def test_pure_noise_is_told_from_a_small_signal_on_a_large_offset():
    def is_flat(signal, seed):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.uniform(-1, 1, (16, 2)), columns=["x", "y"])
        frame["f"] = 1000 + signal * valley(frame) + rng.normal(size=16)
        vocs = Vocs(variables=SQUARE, objectives={"f": "MINIMIZE"})
        return Beliefs(Observations(vocs, frame)).is_flat

    assert all(is_flat(0, seed) for seed in range(20))
    assert sum(is_flat(3, seed) for seed in range(20)) <= 1


def test_caribu_has_the_published_model():
    generator = CaribuGenerator(VOCS(variables=SQUARE, objectives={"f": "MAXIMIZE"}))
    generator.add_data(pd.DataFrame({"x": [0, 0.5, -0.5], "y": [0.2, 0, 1], "f": [1, 2, 0]}))
    kernel = generator.train_model().models[0].covar_module
    priors = kernel.base_kernel.lengthscale_prior, kernel.outputscale_prior
    assert [float(v) for p in priors for v in (p.concentration, p.rate)] == pytest.approx(
        [3, 6, 2, 0.15]
    )
    assert (kernel.base_kernel.nu, kernel.base_kernel.lengthscale.numel()) == (2.5, 2)
    assert generator.beta == 4
