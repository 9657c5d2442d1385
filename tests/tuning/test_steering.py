"""What an operator does during a run, and the rules that end it."""

import itertools

import numpy as np
import pytest

from accgui.errors import InputError
from accgui.records.runs import Ending
from accgui.tuning.catalogue import GENERATORS
from accgui.tuning.state import Phase
from tests.support.commands import wait_until

SPREAD = {"points": [{"a": 2, "b": 1}, {"a": -1, "b": -2}, {"a": 2, "b": -3}]}


def waiting(run, rows):
    state = run.state
    is_waiting = state.phase is Phase.WAITING and len(state.record.evaluations) == rows
    return is_waiting and state.routine is run.controls.routine and state.suggestion


def test_beta_ranges_knobs_and_budget_change_without_losing_data(bench):
    run = bench.run(budget=6, initial=SPREAD, finish="stay")
    ranges = {"a": [-8, 8], "b": [0, 1], "c": [-1, 1]}
    bench.on_write(1, lambda: run.controls.edit(beta=3, variables=ranges, frozen=["a"], budget=9))
    record = run.execute().record
    assert len(record.evaluations) == 9 and record.evaluations[0].values["c"] == 0
    assert {row["a"] for row in record.evaluations[1:]} == {2}
    assert all(0 <= row["b"] <= 1 for row in record.evaluations)
    assert any(row["c"] for row in record.evaluations)
    assert {mark.text for mark in bench.archive.run(record.id).marks} == {
        "β 2 → 3",
        "a frozen",
        "b range 0 … 1",
        "c range -1 … 1",
        "budget 6 → 9",
    }


def test_an_operator_cannot_widen_the_hard_limits(bench):
    controls = bench.run().controls
    with pytest.raises(InputError, match="wider than the machine's limits"):
        controls.edit(variables={"a": [-11, 8], "b": [-8, 8]})
    with pytest.raises(InputError, match="outside its limits"):
        controls.try_point({"a": 11})


def test_manual_assist_moves_only_when_told(bench):
    run = bench.run({"manual": True}, budget=20)
    result = bench.pool.submit(run.execute)
    for rows, point in enumerate(SPREAD["points"], start=1):
        wait_until(lambda rows=rows: waiting(run, rows))
        run.controls.try_point(point)
    first = wait_until(lambda: waiting(run, 4))
    assert (
        first.predicted["size"].low < first.predicted["size"].value < first.predicted["size"].high
    )
    run.controls.skip(first.setting)
    second = wait_until(lambda: (now := waiting(run, 4)) and now is not first and now)
    assert max(abs(second.setting[n] - first.setting[n]) for n in "ab") > 1
    assert bench.position == {"a": 2, "b": -3}
    run.controls.accept(second.setting)
    wait_until(lambda: waiting(run, 5))
    assert bench.position == second.setting
    run.controls.finish()
    origins = [row.origin for row in result.result().record.evaluations]
    assert origins == ["as found", "operator", "operator", "operator", "tuner"]


def test_suggestions_work_on_a_read_only_machine(bench):
    bench.gate.disarm("test")
    run = bench.run({"manual": True})
    result = bench.pool.submit(run.execute)
    wait_until(lambda: waiting(run, 1))
    bench.backend.setpoints["A"] = 7.0
    wait_until(lambda: "Turned by hand: a 0 → 7" in run.state.alert)
    run.controls.measure_here()
    wait_until(lambda: waiting(run, 2))
    run.controls.finish()
    assert result.result().record.column("size") == [14, 21]
    assert bench.writes == []


def test_an_infeasible_start_is_steered_to_feasibility(bench):
    """Badger aborts, and leaves the machine at a random point."""
    for generator in ("default", "expected_improvement"):
        bench.backend.setpoints.update(A=4.0, B=0.0)
        limit = {"loss": ["LESS_THAN", -2]}
        state = bench.run(generator=generator, budget=10, constraints=limit).execute()
        assert state.record.ending is Ending.FINISHED
        assert bench.position["a"] <= -2


def test_best_is_not_the_luckiest_reading(bench):
    """It is also always a measured setting, with both values to show."""
    rng, exact = np.random.default_rng(0), bench.backend.outputs["SIZE"]
    luck = {-3: -8}
    bench.backend.outputs["SIZE"] = lambda: (
        100 + exact() + luck.get(bench.position["b"], rng.normal(0, 3))
    )
    points = [
        {"a": 1.0 if b == -3 else 3, "b": b + 0.01 * n * (b != -3)}
        for n in range(6)
        for b in (-2, 1, -6)
    ]
    points += [
        {"a": 1, "b": -3.01},
        {"a": 1, "b": -3},
        {"a": 1.01, "b": -2.99},
        {"a": 0.99, "b": -3.02},
    ]
    luck[-3] = -10
    state = bench.run(budget=len(points) + 1, initial={"points": points}).execute()
    sizes = state.record.column("size")
    assert state.record.evaluations[int(np.argmin(sizes))]["b"] == -3
    assert state.best_setting["a"] == 3
    assert state.assessment.modelled[state.record.best].value == pytest.approx(101, abs=2.5)


def test_travel_is_limited_between_evaluations(bench):
    rows = bench.run(max_travel=0.05).execute().record.evaluations
    steps = [abs(b[n] - a[n]) for a, b in itertools.pairwise(rows) for n in "ab"]
    assert 0.7 < max(steps) <= 0.8 + 1e-9


def test_a_knob_at_zero_still_gets_a_relative_range(bench):
    bench.backend.setpoints["B"] = 4.0
    around = {"a": {"share_of_now": 0.1}, "b": {"share_of_now": 0.1}}
    ranges = bench.run(budget=1, around_now=around).execute().routine.vocs.variables
    assert ranges == {"a": (-0.8, 0.8), "b": (3.6, 4.4)}


def test_a_start_just_outside_the_routines_range_is_fine(bench):
    bench.backend.setpoints["B"] = 8.0000001
    assert bench.run(budget=4).execute().record.ending is Ending.FINISHED


@pytest.mark.parametrize(
    ("rule", "reason"),
    [({"target": 3}, "target"), ({"converged": 5}, "converged"), ({"seconds": 0.01}, "passed")],
)
def test_stop_rules(bench, rule, reason):
    record = bench.run(budget=80, stop=rule).execute().record
    assert reason in record.reason and len(record.evaluations) < 80


def test_shots_are_averaged_and_formulas_recorded_with_their_unit(bench):
    shots = itertools.cycle([1, 2, 3, 4, 5])
    bench.backend.outputs["LOSS"] = lambda: next(shots)
    bench.station.monitor.close()
    formulas = {"double": "size + size", "ratio": "loss / size"}
    record = bench.run(budget=1, shots=5, formulas=formulas).execute().record
    assert record.evaluations[0].values == {
        "a": 0,
        "b": 0,
        "c": 0,
        "size": 14,
        "loss": 3,
        "double": 28,
        "ratio": 3 / 14,
    }
    assert (record.units["double"], record.units["ratio"]) == ("mm", "")


def test_no_beam_advises_a_higher_beta(bench):
    rng = np.random.default_rng(1)
    bench.backend.outputs["SIZE"] = lambda: rng.poisson(30)
    state = bench.run(budget=20, objectives={"size": "MAXIMIZE"}).execute()
    assert "No beam found yet: raise β" in state.notices


def test_a_run_is_continued_or_starts_warm(bench):
    first = bench.run(budget=15, finish="start").execute().record
    warm = bench.run(budget=3, warm_start=[first.id], finish="start").execute().record
    assert min(warm.column("size")) < 3
    more = bench.run({"continuing": first}, budget=18).execute().record
    assert more.id == first.id and more.evaluations[:15] == first.evaluations
    assert len(bench.archive.run(first.id).evaluations) == 18


@pytest.mark.parametrize("name", [name for name in GENERATORS if name != "twin"])
def test_every_generator_runs_with_a_point_of_the_operators_in_between(bench, name):
    objectives = {"size": "MINIMIZE"} | (
        {} if GENERATORS[name].one_objective else {"loss": "MINIMIZE"}
    )
    run = bench.run(generator=name, budget=6, objectives=objectives)
    bench.on_write(3, lambda: run.controls.try_point({"a": 1, "b": 1}))
    record = run.execute().record
    assert record.ending is Ending.FINISHED, record.reason
    assert len({(row["a"], row["b"]) for row in record.evaluations}) >= 4


def test_a_wrong_generator_setting_is_refused_before_any_write(bench):
    with pytest.raises(InputError, match="nosie"):
        bench.run(generator={"name": "rcds", "nosie": 1}).execute()
    assert bench.writes == []
