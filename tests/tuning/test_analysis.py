import numpy as np
import pytest
from scipy.stats import pearsonr

from accgui.records.runs import Evaluation, Status
from accgui.tuning import analysis
from accgui.tuning.vocs import Vocs

VOCS = Vocs(
    variables={"x": (0, 9)},
    objectives={"f": "MINIMIZE", "g": "MAXIMIZE"},
    constraints={"c": ("LESS_THAN", 1)},
)
ROWS = [
    Evaluation({"x": 0, "f": 0, "g": 9, "c": 2}),
    Evaluation({"x": 1, "f": 5, "g": 5, "c": 0}),
    Evaluation({"x": 2}, Status.FAILED),
    Evaluation({"x": 3, "f": 6, "g": 4, "c": 0}),
    Evaluation({"x": 4, "f": 2, "g": 1, "c": 1}),
]


def test_best_so_far_and_the_pareto_front_count_only_feasible_measurements():
    trace = analysis.best_so_far(VOCS, ROWS, np.array([row["f"] for row in ROWS]))
    np.testing.assert_array_equal(trace, [np.nan, 5, 5, 5, 2])
    assert analysis.pareto_front(VOCS, ROWS) == [1, 4]


def test_pearson_skips_gaps_and_leaves_a_constant_column_blank():
    a, b = np.random.default_rng(0).normal(size=(2, 20))
    matrix = analysis.pearson({"a": [*a, 1], "b": [*b, np.nan], "still": [0.1] * 21})
    assert matrix[0, 1] == pytest.approx(pearsonr(a, b).statistic)
    assert np.isnan(matrix[2]).all()
