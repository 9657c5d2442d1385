import copy

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from accgui.documents import validate
from accgui.errors import InputError
from accgui.machine import MachineSpec, load_machine, save_machine
from accgui.paths import built_in_names
from tests.support.bench import MACHINE
from tests.support.documents import anything, damaged

HEAD = "name: m\nbackend: epics\nknobs:\n"
BOMB = "l0: &l0 [x]\n" + "".join(f"l{n + 1}: &l{n + 1} [{f'*l{n},' * 9}]\n" for n in range(20))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "  Q: {channel: X, limit: [0, 1]}", "knobs.Q: .*'limit'; did you mean 'limits'"),
        (HEAD + "  Q: {channel: X}", "knobs.Q.limits: is required"),
        (HEAD + "  Q: {channel: X, limits: [1, 0]}", "knobs.Q.limits: must be .low, high."),
        (HEAD + "  Q: {channel: X, limits: [0, .inf]}", "knobs.Q.limits.1: .*finite"),
        (HEAD + "  Q: {channel: X, limits: [no, yes]}", "must be a number"),
        (HEAD + "  Q: {channel: X, limits: [0, 1], readback: Y}", "tolerance is required"),
        (HEAD + "  Q: {channel: X, limits: [0, 1]}\n" * 2, "line 5.*'Q' appears twice"),
        (HEAD + "  Q: &q {channel: X, limits: [0, 1]}\n  R: *q", "Q and R share X"),
        (HEAD + "  time: {channel: X, limits: [0, 1]}", "'time' is already in use"),
        (HEAD + "\tQ: 1", r"line 4: not valid YAML.*\\tQ: 1"),
        ("name: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("", "expected lines of the form"),
        ("a: " + "[" * 50 + "]" * 50, "nested deeper"),
        ("a: &a [*a]", "alias"),
        (BOMB, "alias"),
        ("#" * 1_000_001, "larger than"),
    ],
    ids=lambda text: text[-30:],
)  # fmt: skip
def test_a_bad_file_names_the_cause(tmp_path, text, message):
    path = tmp_path / "m.yaml"
    path.write_text(text)
    with pytest.raises(InputError, match=f"m.yaml.*{message}"):
        load_machine(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_type_it(tmp_path, encoding):
    text = (
        HEAD.replace("epics", "EPICS")
        + "  1: {channel: X, limits: [-1e-3, 1E2], unit: 1/m²}\npermits:\n"
    )
    (tmp_path / "m.yaml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    spec = load_machine(tmp_path / "m.yaml")
    knob = spec.knobs["1"]
    assert spec.backend == "epics"
    assert (knob.limits, knob.unit) == ((-0.001, 100), "1/m²")


def test_paths_are_relative_to_the_file(tmp_path):
    document = MACHINE | {"model": {"lattice": "line.json", "beam": {}}}
    (tmp_path / "m.yaml").write_text(yaml.safe_dump(document))
    assert load_machine(tmp_path / "m.yaml").model.lattice == tmp_path / "line.json"


@pytest.mark.parametrize("name", built_in_names("machine"))
def test_a_saved_machine_opens_unchanged(tmp_path, name):
    save_machine(load_machine(name), tmp_path / "m.yaml")
    assert load_machine(tmp_path / "m.yaml") == load_machine(name)


@given(st.data(), anything)
def test_any_damage_is_accepted_or_named(data, junk):
    try:
        spec = validate(MachineSpec, damaged(copy.deepcopy(MACHINE), data, junk), "m.yaml")
    except InputError as error:
        assert str(error).startswith("m.yaml: ")
    else:
        assert all(knob.limits[0] < knob.limits[1] for knob in spec.knobs.values())


PIECES = [*"[]{},:-?|>'\"#\n\t ", "&a ", "*a ", "<<: ", "name: ", "1", "1:1", "2027-13-01", "\0"]
TAGS = ["int", "float", "bool", "timestamp", "binary", "set", "map", "seq", "omap", "pairs"]
yaml_like = st.lists(st.sampled_from([*PIECES, *(f"!!{tag} " for tag in TAGS)]), max_size=6)


@settings(max_examples=300)
@given(yaml_like.map("".join))
@example("!!int ''")
@example("!!bool x")
@example("!!timestamp x")
@example("!!set [a]")
def test_any_text_is_read_or_named(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text(f"name: m\nbackend: epics\noptions:\n  key: {text}")
    try:
        assert load_machine(path).name == "m"
    except InputError as error:
        assert str(error).startswith(str(path))


def test_thousands_of_knobs_may_share_their_settings_by_an_alias(tmp_path):
    first = "  Q: &quad {channel: Q, limits: [-1, 1], max_step: 0.1, tolerance: 0.01, unit: A}\n"
    others = "".join(f"  Q{n}: {{<<: *quad, channel: Q{n}}}\n" for n in range(5000))
    (tmp_path / "m.yaml").write_text(HEAD + first + others)
    assert load_machine(tmp_path / "m.yaml").knobs["Q4999"].max_step == 0.1
