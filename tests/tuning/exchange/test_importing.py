import contextlib
import math

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from accgui.errors import CancelledError, InputError
from accgui.paths import locate
from accgui.records.archive import Archive
from accgui.records.runs import Status
from accgui.tuning.exchange import import_path, looks_importable, warm_start_routine
from accgui.tuning.routine import load_routine, parse_routine
from tests.tuning.exchange.samples import STAMP, VOCS, badger_data, badger_file

TYPED_VOCS = {
    "variables": {
        name: {"type": "ContinuousVariable", "domain": domain, "dtype": None}
        for name, domain in VOCS["variables"].items()
    },
    "objectives": {"size": {"type": "MinimizeObjective"}},
    "constraints": {"loss": {"type": "LessThanConstraint", "value": 1.0}},
    "observables": {},
}


def stored(run_id):
    with contextlib.closing(Archive()) as archive:
        return archive.run(run_id)


@pytest.fixture
def run_of(tmp_path):
    return lambda **changes: stored(
        *import_path(badger_file(tmp_path / "run.yaml", **changes)).runs
    )


@pytest.fixture
def template_of(tmp_path):
    def template_of(**changes):
        result = import_path(path := badger_file(tmp_path / "template.yaml", **changes))
        return load_routine(result.routines[path]), " ".join(result.notices[path])

    return template_of


@pytest.mark.parametrize(
    "form", [{}, {"vocs": None, "generator": {"name": "ucb", "beta": 9, "vocs": TYPED_VOCS}}]
)
def test_a_run_keeps_its_rows_in_order_and_its_routine(run_of, form):
    run = run_of(data=badger_data(), **form)
    assert run.column("size") == [20 - index for index in range(12)]
    assert [row.time for row in run.evaluations] == [STAMP + index for index in range(12)]
    assert (run.name, run.machine, run.best, run.started) == ("quads", "linac", 11, STAMP)
    assert set(run.columns) == {"Q1", "Q2", "size", "loss"}
    routine = parse_routine(run.routine, "run")
    assert (routine.generator.beta, routine.machine) == (3, None)
    assert routine.vocs.constraints == {"loss": ("LESS_THAN", 1)}
    assert load_routine(warm_start_routine(run)).warm_start == [run.id]


def test_failed_and_infeasible_rows_are_kept_and_never_best(run_of):
    data = badger_data(6)
    data["size"] |= {"1": [1.0, None, 3.0], "2": None, "3": 0.0, "4": -1.0, "5": "2.5e1"}
    data["xopt_error"]["3"], data["loss"]["4"] = True, 7.0
    data |= {"xopt_error_str": {"3": "Traceback\nTimeoutError: camera"}, "image": {"0": "a.h5"}}
    run = run_of(data=data, critical_constraint_names=["loss"])
    assert [row.status for row in run.evaluations] == [
        "ok",
        "ok",
        "failed",
        "failed",
        "critical",
        "ok",
    ]
    assert (run.best, run.evaluations[1]["size"], run.evaluations[5]["size"]) == (1, 2, 25)
    assert run.evaluations[3].note == "TimeoutError: camera"
    assert "became its mean: size" in run.notes
    assert "no numbers: image" in run.notes


def test_an_exploration_has_a_routine_and_no_best(run_of):
    vocs = VOCS | {"objectives": {}, "observables": ["size", "time"], "constants": {"screen": "S1"}}
    run = run_of(data=badger_data(), vocs=vocs, generator={"name": "bayesian_exploration"})
    routine = parse_routine(run.routine, "run")
    assert (run.best, routine.finish, routine.generator.name) == (
        None,
        "start",
        "bayesian_exploration",
    )


def test_rows_outlive_an_unusable_routine(run_of):
    run = run_of(data=badger_data(), vocs=VOCS | {"variables": {"Q1": [1, 1]}})
    assert (len(run.evaluations), run.routine) == (12, {})
    assert "not continued" in run.notes
    assert "Q1" in run.notes


def test_a_run_of_badger_0(tmp_path):
    config = {
        "variables": [{"Q1": [-1, 1]}],
        "objectives": [{"charge": "MAXIMIZE"}],
        "constraints": [{"loss": ["LESS_THAN", 1, "CRITICAL"]}],
    }
    data = {"timestamp_raw": [STAMP] * 2, "Q1": [0, 1], "charge": [3, 4], "loss": [0, 2]}
    routine = {"name": "old", "algo": "silly", "env": "linac", "config": config}
    (tmp_path / "old.yaml").write_text(yaml.safe_dump({"routine": routine, "data": data}))
    run = stored(*import_path(tmp_path / "old.yaml").runs)
    assert (run.name, run.best, run.evaluations[1].status) == ("old", 0, Status.CRITICAL)


def test_a_template_keeps_what_it_can_and_lists_the_rest(template_of):
    region = {"name": "OptimizeTurboController", "length": 0.5, "failure_counter": 3}
    routine, notices = template_of(
        generator={
            "name": "upper_confidence_bound", "beta": 2.0, "max_travel_distances": [0.2, 0.1],
            "turbo_controller": region, "n_restrats": 5, "vocs": {"variables": "{'x': 1}"},
        },
        critical_constraint_names=["loss", "gone"],
        initial_point_actions=[
            {"type": "add_curr"}, {"type": "add_rand", "config": {"n_points": 3, "fraction": 0.2}}
        ],
        stopping_condition={"name": "MaxEvaluationsCondition", "max_evaluations": 25},
        script="raise SystemExit",
        description="Two lines\nbudget: 1",
    )  # fmt: skip
    assert routine.generator.beta == math.sqrt(2)
    assert routine.generator.turbo_controller == {"name": "OptimizeTurboController", "length": 0.5}
    assert (routine.critical, routine.max_travel, routine.budget) == (["loss"], 0.1, 25)
    assert (routine.initial.nearby, routine.initial.spread) == (3, 0.2)
    for dropped in ("n_restrats", "turbo_controller.failure_counter", "script", "linac", "settle"):
        assert dropped in notices


@pytest.mark.parametrize(
    ("index", "expected"),
    [(0, {"share_of_now": 0.1}), (1, {"share_of_range": 0.2}), (2, {"delta": 3})],
)
def test_relative_ranges_become_half_widths(template_of, index, expected):
    option = {"limit_option_idx": index, "ratio_curr": 0.2, "ratio_full": 0.4, "delta": 3}
    routine, notices = template_of(
        relative_to_current=True,
        vrange_limit_options={"Q1": option},
        vrange_hard_limit={"Q1": [-9, 9]},
    )
    assert routine.around_now["Q1"].model_dump(exclude_none=True) == expected
    assert routine.around_now["Q2"].share_of_now == 0.05
    assert routine.vocs.variables == {"Q1": (-9, 9), "Q2": (0, 10)}
    assert "no hard limits for Q2" in notices


@pytest.mark.parametrize(
    ("name", "formulas", "expected"),
    [
        ("np.sqrt(`np.A:X`**2 + power(`B`, 2))", {}, 5),
        ("mean(`B`) * pi", {}, 4 * math.pi),
        ("f", {"f": {"formula_str": "square(b) - 1", "variable_mapping": {"b": "B"}}}, 15),
    ],
)
def test_formulas(template_of, name, formulas, expected):
    routine, _ = template_of(vocs=VOCS | {"objectives": {name: "MAXIMIZE"}}, formulas=formulas)
    assert routine.parsed_formulas.extend({"np.A:X": 3, "B": 4})[name] == pytest.approx(expected)


def test_what_has_no_equal_is_named(template_of):
    vocs = VOCS | {"objectives": {"percentile80(`B`)": "MAXIMIZE"}}
    routine, notices = template_of(vocs=vocs, generator={"name": "neldermead"})
    assert (routine.formulas, routine.generator.name) == ({}, "default")
    assert "Dropped the formula percentile80(`B`)" in notices
    assert "neldermead cannot steer by constraints" in notices


def test_an_edited_routine_is_not_overwritten(tmp_path):
    path = badger_file(tmp_path / "template.yaml")
    first = import_path(path).routines[path]
    first.write_text("edited")
    assert import_path(path).routines[path] != first
    assert first.read_text() == "edited"


def test_a_folder_goes_on_past_bad_files_and_after_a_cancel(tmp_path):
    for day in range(4):
        badger_file(tmp_path / "2024" / f"day{day}" / "run.yaml", data=badger_data())
    (tmp_path / "2024" / "run.pickle").write_bytes(b"never read")
    (tmp_path / "torn.yaml").write_text("data: [1, ")

    def cancel_halfway(share, step):
        if share >= 0.4:
            raise CancelledError

    with pytest.raises(CancelledError):
        import_path(tmp_path, cancel_halfway)
    result = import_path(tmp_path)
    assert result.runs == [1, 2, 3, 4]
    assert result.summary() == "2 runs imported, 2 runs already in the archive, 1 file not read"
    assert "torn.yaml" in result.failures[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yaml", "colour: red", "no 'vocs' and no 'data'"),
        ("a.yaml", "data: !!python/object/apply:print [1]", "not valid YAML"),
        ("a.yaml", "data: {a: [x, y]}", "holds no numbers"),
        ("a.yaml", "vocs: {variables: {x: [0, 1]}}", "vocs.objectives"),
        ("a.pickle", "", "could run code"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        import_path(tmp_path / name)


def test_our_own_files_are_left_to_other_panels(tmp_path):
    assert looks_importable(badger_file(tmp_path / "template.yaml"))
    assert not any(looks_importable(locate(kind, "doublet")) for kind in ("machine", "routine"))


ODD = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["", "Q1", "`"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["Q1", "name", "type", "config", "beta", "status", "variables"]), inner
        )
    ),
    max_leaves=5,
)
KEYS = (
    "generator environment name data formulas vocs initial_points initial_point_actions "
    "vrange_hard_limit vrange_limit_options stopping_condition critical_constraint_names"
)


@given(changes=st.dictionaries(st.sampled_from(KEYS.split()), ODD, min_size=1, max_size=3))
def test_odd_values_give_an_import_or_a_message(tmp_path_factory, changes):
    path = badger_file(
        tmp_path_factory.getbasetemp() / "odd.yaml", relative_to_current=True, **changes
    )
    try:
        assert import_path(path).summary()
    except InputError as error:
        assert "odd.yaml" in str(error)
