import json

import cheetah
import pytest
import torch

from accgui.errors import InputError
from accgui.twin.lattice_files import open_lattice, read_lattice

ELEGANT = """
! A cell, with a 50 µm wire
q: quad, l=0.2, &
   k1=1.5
d: drift, l=1; b: sben, l=0.5, angle=0.1, e1=0.05
cell: line=(q, d,
            b)
"""
BMAD = """
strength = 3 / 2
q: quadrupole, l = 0.2, k1 = strength
d: drift, l = 1
b: sbend, l = 0.5, angle = 0.1, e1 = 0.05
cell: line = (q, d, b)
use, cell
"""


@pytest.fixture
def lattice_of(tmp_path):
    def lattice_of(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return open_lattice(tmp_path / name)

    return lattice_of


def matrix(segment):
    energy = torch.tensor(1e8, dtype=torch.float64)
    return segment.first_order_transfer_map(
        energy, cheetah.Species("electron", dtype=torch.float64)
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_each_format_gives_what_cheetah_itself_reads(lattice_of, tmp_path, encoding):
    ours = [
        lattice_of("any name.LTE", ELEGANT.replace("\n", "\r\n"), encoding),
        lattice_of("a.bmad", BMAD),
    ]
    theirs = cheetah.Segment.from_bmad(str(tmp_path / "a.bmad"), dtype=torch.float64)
    theirs.to_lattice_json(str(tmp_path / "a.json"))
    for lattice in [*ours, open_lattice(tmp_path / "a.json")]:
        assert (lattice.segment.element_names, lattice.notices) == (["q", "d", "b"], [])
        torch.testing.assert_close(matrix(lattice.segment), matrix(theirs))


def test_repetitions_and_reversals_are_written_out(lattice_of):
    lattice = lattice_of("a.lte", ELEGANT + "ring: line=(2*cell, -cell, 2*(q, -(d, b)))")
    assert "".join(lattice.segment.element_names) == "qdbqdbbdqqbdqbd"
    assert "The line ring was taken" in lattice.notices[0]
    assert "2*cell" in lattice.notices[1]


def test_abbreviations_variables_and_included_files(lattice_of, tmp_path):
    (tmp_path / "magnets.bmad").write_text("q: quad, l = 0.2\nb: sbend, l = 1")
    bmad = lattice_of(
        "a.bmad", 'title, "x"\ncall, file = "magnets.bmad"\nq[k1] = 2\nl: line = (q, b)'
    )
    elegant = lattice_of(
        "a.lte",
        "% 3 2 - 2e-1 * 10 * sto kq\n"
        'q: QUADRUPOLE, L="kq 10 /", K1="kq"\nb: SBEND, L=1\nl: LINE=(q,b)',
    )
    for lattice in (bmad, elegant):
        quadrupole, bend = lattice.segment.elements
        assert (float(quadrupole.k1), type(bend), lattice.notices) == (2, cheetah.Dipole, [])


def test_what_cheetah_drops_is_named(lattice_of, tmp_path, caplog):
    extra = "o1: octupole, l = 0.3\no2: o1\nq[x_offset] = 1e-3\nov: overlay = {q[k1]}, var = {k}\n"
    lattice = lattice_of("a.bmad", BMAD + extra + "all: line = (cell, o1, o2)\nuse, all")
    assert lattice.notices == [
        "Cheetah drops the overlay ov, and whatever it sets.",
        "Cheetah ignores x_offset of a quadrupole: q.",
        "Cheetah has no octupole, and puts a drift in its place: o1, o2.",
    ]
    assert float(read_lattice(tmp_path / "a.bmad").length) == pytest.approx(2.3)
    assert "octupole" in caplog.text


def cheetah_json(element):
    return json.dumps({"root": "l", "elements": {"a": element}, "lattices": {"l": ["a"]}})


def test_a_parameter_of_another_cheetah_version_is_named(lattice_of):
    lattice = lattice_of("a.json", cheetah_json(["Drift", {"length": 2.0, "colour": "red"}]))
    assert lattice.notices == ["Cheetah ignores colour of a Drift: a."]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.lte", "d: drift\n\nwhat is this", "line 3: Cheetah cannot read 'what is this'"),
        ("a.lte", "d: drift\nl: line=(d, q9)", "uses q9, which is not defined"),
        ("a.lte", "q: quad, l=1, k1=kx\nl: line=(q)", "convert q: no number comes of k1 = kx"),
        ("a.lte", "d: drift", "defines no line"),
        ("a.lte", "l: line=(m)\nm: line=(l)", "contains itself"),
        ("a.lte", "d: drift\nl: line=(9999*(9999*(9999*d)))", "more than 20,000 elements"),
        ("a.bmad", "call, file = a.bmad", "includes itself"),
        ("a.bmad", "call, file = gone.bmad", "gone.bmad: no such file"),
        ("a.bmad", BMAD + "use, other", "'use' names other"),
        ("a.json", "{\n,", "line 2: not valid JSON"),
        ("a.json", "[]", "not a Cheetah lattice"),
        ("a.json", cheetah_json(["Wormhole", {}]), "Cheetah has no Wormhole"),
        ("a.madx", "", "Elegant's .lte"),
    ],
)
def test_a_bad_file_gets_its_cause(lattice_of, name, text, message):
    with pytest.raises(InputError, match=message):
        lattice_of(name, text)
