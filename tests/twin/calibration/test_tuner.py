"""`generator: twin`, in the compute step and through the run loop."""

import itertools

import pytest

from accgui.errors import InputError
from accgui.machine import Station, load_machine
from accgui.machine.spec import SimulatorSpec
from accgui.plugins.simulator.optics import Optics
from accgui.records.archive import Archive
from accgui.records.runs import Ending, Evaluation, Status
from accgui.tuning import plan
from accgui.tuning.routine import load_routine
from accgui.tuning.run import Run


def test_it_tunes_ares_in_a_handful_of_moves_and_predicts_the_last(session):
    run = session("ares")
    run.run(5)
    suggestion = run.suggest()
    run.measure(suggestion.setting)
    errors = [row["error"] for row in run.question.evaluations]
    assert errors[0] > 300 and min(errors) < 20
    assert suggestion.predicted["error"].value == pytest.approx(errors[-1], abs=10)
    assert errors[run.compute.assess(run.question).best] < min(errors) + 2
    across = run.compute.insight(run.question, "CH", None).across
    assert across.value.min() < 30 and across.value.max() > 300
    assert not suggestion.notice


def test_it_keeps_to_constraints_frozen_knobs_and_the_travel_limit(session):
    vocs = load_routine("matching").vocs.model_dump()
    vocs |= {"objectives": {"size_x": "MINIMIZE"}, "constraints": {"size_y": ["LESS_THAN", 12]}}
    changes = {"vocs": vocs, "critical": ["size_y"], "frozen": ["Q3"], "max_travel": 0.1}
    rows = session("matching", {"scales": {"Q1": 1.05}}, 0.01, **changes).run(6)
    assert max(row["size_y"] for row in rows) < 12
    assert rows[-1]["size_x"] < rows[0]["size_x"] / 5
    assert {row["Q3"] for row in rows} == {0}
    for before, after in itertools.pairwise(rows):
        assert max(abs(after[name] - before[name]) for name in vocs["variables"]) <= 3 + 1e-9


def test_beta_a_skip_and_a_lost_beam_each_change_the_suggestion(session):
    run = session("doublet", noise=0.04)
    run.run(1)
    first = run.suggest().setting

    def distance(**changes):
        return max(abs(value - first[n]) for n, value in run.suggest(**changes).setting.items())

    lost = (*run.question.evaluations, Evaluation(first, Status.LOST_BEAM))
    assert distance() == 0
    assert distance(routine=run.routine.changed(beta=30)) > 0.01
    assert distance(skipped=(first,)) > 0.5
    assert distance(evaluations=lost) > 0.3


def test_a_machine_unlike_its_lattice_is_handed_to_the_default_tuner(session):
    def bowl(setting):
        size = 1 + ((setting["Q1"] - 6) ** 2 + (setting["Q2"] - 7) ** 2) / 10
        return {"size_x": size, "size_y": size}

    run = session("doublet", truth=bowl)
    rows = run.run(22)
    assert "the default tuner took over" in run.suggest().notice
    assert min(row["size"] for row in rows) < 2.3
    # The default tuner has all the data, and not only what came after.
    assert all(run.compute.assess(run.question).modelled)


@pytest.mark.parametrize(
    ("changes", "obstacle"),
    [
        ({"formulas": {"size": "size_x + loss"}}, "model.readings lacks loss"),
        ({"formulas": {"size": "Q1"}}, "use no reading"),
    ],
)
def test_a_routine_that_the_model_does_not_cover_is_refused(changes, obstacle):
    spec, covered = load_machine("doublet"), load_routine("doublet")
    routine = covered.changed(generator="twin", readings={"loss": {"channel": "L"}}, **changes)
    assert [plan.default_generator(r, spec) for r in (covered, routine)] == ["twin", "default"]
    with pytest.raises(InputError, match=obstacle):
        plan.check_fit(routine, spec)


def test_without_a_model_nothing_is_written(bench):
    with pytest.raises(InputError, match="the machine file has no model block"):
        bench.run(generator="twin")
    assert not bench.writes


def test_a_run_tells_the_twin_of_untuned_magnets_and_of_nothing_hidden(ares, advisor, monkeypatch):
    simulator = ares.simulator.model_copy(update={"start": {"Q1": -6}, "noise": 0, "seed": 1})
    spec, archive = ares.model_copy(update={"simulator": simulator}), Archive()
    vocs = {"variables": {"Q2": [-30, 30], "Q3": [-30, 30]}, "objectives": {"error": "MINIMIZE"}}
    formulas = {"error": "abs(sigma_x - 200) + abs(sigma_y - 200)"}
    routine = load_routine("ares").changed(vocs=vocs, formulas=formulas, budget=6)
    asked, suggest = [], advisor.suggest
    monkeypatch.setattr(advisor, "suggest", lambda q, c: asked.append(q) or suggest(q, c))
    with Station(spec, archive.journal) as station:
        station.gate.arm()
        record = Run(routine, station, archive, advisor, seed=1).execute().record
    assert record.ending is Ending.FINISHED
    assert set(record.column("Q1")) == {-6}
    assert record.evaluations[record.best]["error"] < record.evaluations[0]["error"] / 10
    assert asked[-1].lattice == load_machine("ares").model


def test_the_simulator_refuses_to_misalign_what_it_cannot(ares):
    with pytest.raises(InputError, match=r"simulator.misalignments: unknown element 'D0'"):
        Optics(ares.model, SimulatorSpec(misalignments={"D0": (1e-4, 0)}))
