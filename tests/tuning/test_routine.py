import copy
import json
import math
import re
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from accgui import schemas
from accgui.errors import InputError
from accgui.machine import MachineSpec, load_machine
from accgui.paths import built_in_names, locate
from accgui.tuning.formulas import Formula
from accgui.tuning.plan import check_fit
from accgui.tuning.routine import load_routine, parse_routine, save_routine
from tests.support.bench import MACHINE, ROUTINE
from tests.support.documents import anything, damaged

TYPED = {
    "variables": {name: {"type": "ContinuousVariable", "domain": [-8, 8]} for name in "ab"},
    "objectives": {"size": {"type": "MinimizeObjective"}},
    "constraints": {"loss": {"type": "GreaterThanConstraint", "value": 2}},
}


def test_both_spellings_of_vocs_mean_the_same():
    short = ROUTINE["vocs"] | {"constraints": {"loss": ["greater_than", 2]}}
    assert parse_routine({"vocs": TYPED}, "r") == parse_routine({"vocs": short}, "r")
    jsonschema.validate({"vocs": TYPED, "generator": "caribu"}, schemas.schema("routine"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"budjet": 5}, "did you mean 'budget'"),
        ({"budget": 0}, "budget: "),
        ({"critical": ["los"]}, "critical: unknown constraint"),
        ({"generator": "caribou"}, "did you mean 'caribu'"),
        ({"generator": "mobo"}, "at least two objectives"),
        ({"formulas": {"f": "g", "g": "f + 1"}}, "depends on itself"),
        ({"formulas": {"f": "sizes"}}, "unknown reading 'sizes'; did you mean 'size'"),
        ({"formulas": {"loss": "size"}}, "has a channel of that name"),
        ({"initial": {"points": [{"a": 9}]}}, "a = 9 is outside"),
        ({"vocs": ROUTINE["vocs"] | {"variables": {"d": [0, 1]}}}, "unknown knob 'd'"),
        ({"vocs": ROUTINE["vocs"] | {"variables": {"a": [0, 11]}}}, "wider than the machine's"),
    ],
)
def test_a_bad_routine_names_the_cause(changes, message):
    with pytest.raises(InputError, match=message):
        check_fit(parse_routine(ROUTINE | changes, "r"), MachineSpec.model_validate(MACHINE))


@given(st.data(), anything)
def test_any_damage_is_accepted_or_named(data, junk):
    whole = ROUTINE | {"vocs": TYPED, "formulas": {"f": "a"}, "generator": {"name": "default"}}
    try:
        routine = parse_routine(damaged(copy.deepcopy(whole), data, junk), "r.yaml")
    except InputError as error:
        assert str(error).startswith("r.yaml: ")
    else:
        assert parse_routine(routine.document(), "again") == routine


def test_a_routine_and_its_machine_can_move_together(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/m.yaml").write_text(yaml.safe_dump(MACHINE))
    routine = parse_routine(ROUTINE | {"machine": str(tmp_path / "old/m.yaml")}, "r")
    save_routine(routine, tmp_path / "old/r.yaml")
    (tmp_path / "old").rename(tmp_path / "new")
    assert load_routine(tmp_path / "new/r.yaml").machine == str(tmp_path / "new/m.yaml")


@pytest.mark.parametrize("name", built_in_names("routine"))
def test_the_built_in_routines_fit_their_machines(name):
    routine = load_routine(name)
    check_fit(routine, load_machine(routine.machine))
    assert routine.name == name


@pytest.mark.parametrize("kind", schemas.FILES)
def test_the_published_schemas_are_current_and_accept_the_built_in_files(kind):
    published = Path(__file__).parents[2] / "docs" / "schemas" / f"{kind}.json"
    assert json.loads(published.read_text()) == schemas.schema(kind)
    for name in built_in_names(kind):
        document = yaml.safe_load(locate(kind, name).read_bytes())
        jsonschema.validate(document, schemas.schema(kind))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("sqrt(`X:1`**2 + y^2) - abs(-1)", 4),
        ("max(1, y, 2) / min(y, 8) + log(exp(2))", 3),
        ("2 ** -1", 0.5),
        ("9**9**9**9", math.inf),
        ("1 / (y - 4)", math.inf),
    ],
)
def test_formulas(text, value):
    assert Formula(text)({"X:1": 3, "y": 4}) == pytest.approx(value)


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "y.real",
        "[y for y in y]",
        "'a' * 9",
        "X:1",
        "",
        "sqrt(1, 2)",
        "-" * 3000 + "1",
    ],
    ids=lambda text: text[:20],
)
def test_a_formula_is_only_arithmetic(text):
    with pytest.raises(ValueError, match=r"arithmetic|allowed|unknown function|cannot take|nested"):
        Formula(text)


def combined(left, right, choice):
    (a, x), (b, y) = left, right
    return [(f"({a} - {b})", x - y), (f"{a} * {b}", x * y), (f"max({a}, {b})", max(x, y))][choice]


sums = st.recursive(
    st.integers(-9, 9).map(lambda n: (f"({n})", n)) | st.just(("`a b`", 7)),
    lambda inner: st.builds(combined, inner, inner, st.integers(0, 2)),
    max_leaves=8,
)


@given(sums)
def test_any_arithmetic_gives_its_value(example):
    assert Formula(example[0])({"a b": 7}) == example[1]


WORDS = [*"+-*/^(),.`'[]=:@<e_ ", "a", "1", "9e99", "1j", "max", "sqrt", "if", "lambda", "\0", "é"]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@settings(max_examples=500)
@given(st.lists(st.sampled_from(WORDS), max_size=8).map("".join), st.floats())
def test_any_text_is_refused_or_gives_a_number(text, value):
    try:
        formula = Formula(text)
    except ValueError as error:
        assert re.search("arithmetic|allowed|unknown function|cannot take", str(error))
    else:
        assert isinstance(formula(dict.fromkeys(formula.names, value)), float)
