import math

import pytest

from accgui.cli.lattice import lattice as lattice_command
from accgui.machine import load_machine
from accgui.twin.lattice import Lattice
from accgui.twin.lattice_machine import machine_from_lattice
from tests.support.commands import accgui

LINE = """
h: hkick, kick=1e-3
time: quad, l=0.2, k1=0
thin: quad, k1=3
d: drift, l=2
w: watch
bpm: moni
slit: rcol, x_max=0.1
l: line=(h, d, w, time, thin, bpm, slit, d)
"""


def machine_of(path, text):
    path.write_text(text)
    written, notices = machine_from_lattice(path)
    return load_machine(written), " ".join(notices)


def test_magnets_are_knobs_and_screens_are_readings(tmp_path):
    machine, notices = machine_of(tmp_path / "line.lte", LINE)
    assert {name: knob.unit for name, knob in machine.knobs.items()} == {
        "h": "mrad",
        "time_": "1/m²",
    }
    assert "no knobs: thin" in notices
    model = Lattice(machine.model)
    assert model.design == {"h": 1, "time_": 0}
    readings = model.evaluate({"h": 1.5})
    assert [readings[name] for name in ("w_x", "bpm_x", "END_x")] == pytest.approx([3, 3.3, 6.3])
    assert readings["w_size_y"] == pytest.approx(1000 * math.sqrt(1e-8 * (5 + 2**2 / 5)))
    assert readings["transmission"] == pytest.approx(100)


def test_a_bmad_file_gives_the_beam_and_a_sextupole_gets_particles(tmp_path):
    text = """
        parameter[particle] = proton
        parameter[p0c] = 1e9
        beginning[beta_a] = 12
        s: sextupole, l = 0.1, k2 = 4
        l: line = (s)
    """
    machine, notices = machine_of(tmp_path / "line.bmad", text)
    beam = machine.model.beam
    assert (beam["species"], beam["beta_x"]) == ("proton", 12)
    assert beam["energy"] == pytest.approx(math.hypot(1e9, 938.272e6))
    assert "Assumed for the beam, in eV and m: beta_y 5," in notices
    size_mm = Lattice(machine.model).evaluate({})["END_size_x"]
    assert size_mm == pytest.approx(1000 * math.sqrt(12e-8), rel=0.05)


def test_an_earlier_machine_keeps_its_own_lattice(tmp_path):
    first, _ = machine_of(tmp_path / "line.lte", LINE)
    second, _ = machine_of(tmp_path / "line.lte", LINE.replace("kick=1e-3", "kick=2e-3"))
    assert [Lattice(each.model).design["h"] for each in (first, second)] == [1, 2]


def test_the_machine_works_without_the_original(tmp_path, capsys):
    (path := tmp_path / "line.lte").write_text(LINE)
    lattice_command(path)
    path.unlink()
    checked = accgui("check", capsys.readouterr().out.strip())
    assert checked.returncode == 0, checked.stderr
    assert "END_size_x" in checked.stdout
