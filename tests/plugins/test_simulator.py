import math

import numpy as np
import pytest

from accgui.errors import InputError
from accgui.machine import HoldError, State, Station, load_machine
from accgui.machine.spec import CounterSpec, KnobSpec, SimulatorSpec
from accgui.plugins.simulator import supplies
from accgui.plugins.simulator.counters import Counter
from accgui.records.archive import Archive
from accgui.twin.lattice import Lattice


@pytest.fixture(scope="module")
def doublet(tmp_path_factory):
    archive = Archive(tmp_path_factory.mktemp("doublet") / "archive.sqlite")
    with Station(
        load_machine("doublet").model_copy(update={"timeout": 1}), archive.journal
    ) as station:
        yield station


@pytest.mark.parametrize(("q1", "q2", "size_mm"), [(0, 0, 13.19), (-5, 11.5, 0.80)])
def test_the_doublet_gives_the_lectures_sizes(q1, q2, size_mm):
    sizes = Lattice(load_machine("doublet").model).evaluate({"Q1": q1, "Q2": q2})
    assert sizes["size_x"] + sizes["size_y"] == pytest.approx(size_mm, abs=0.005)


def test_six_quadrupoles_agree_with_transfer_matrices():
    strengths = np.random.default_rng(0).uniform(-8, 8, 6)

    def size_mm(sign):
        matrix = np.array([[1, 2.1], [0, 1]])
        for k, gap_m in zip(sign * strengths, [0.4] * 5 + [0.3], strict=True):
            root = np.sqrt(complex(k))
            cos, sin = np.cos(root * 0.25), np.sin(root * 0.25)
            matrix = (
                [[1, gap_m], [0, 1]] @ np.real([[cos, sin / root], [-root * sin, cos]]) @ matrix
            )
        return 1e3 * math.sqrt(1e-6 * (0.3 * matrix[0, 0] ** 2 + matrix[0, 1] ** 2 / 0.3))

    setting = {f"Q{number}": k for number, k in enumerate(strengths, start=1)}
    sizes = Lattice(load_machine("matching").model).evaluate(setting)
    assert [sizes["size_x"], sizes["size_y"]] == pytest.approx([size_mm(1), size_mm(-1)], rel=1e-5)


def test_the_ion_line_has_drifted_from_over_90_to_under_10_percent():
    spec = load_machine("ion-line")
    lattice = Lattice(spec.model)
    drifted = {name: lattice.design[name] + error for name, error in spec.simulator.offsets.items()}
    good, found, shut = map(lattice.evaluate, ({}, drifted, {"shutter": 2000}))
    assert good["rate5"] / good["rate0"] > 0.9
    assert found["rate5"] / found["rate0"] < 0.1
    assert shut["rate0"] < 1e-3


def test_an_aperture_passes_what_it_passes_of_particles():
    model = load_machine("ion-line").model
    model = model.model_copy(update={"readings": {"rate1": model.readings["rate1"]}})
    setting = {"S1_X1": 90, "S1_Y1": -60}
    moments = Lattice(model).evaluate(setting)["rate1"]
    particles = Lattice(model.model_copy(update={"particles": 20_000})).evaluate(setting)["rate1"]
    assert 500 < moments < 4500
    assert moments == pytest.approx(particles, rel=0.08)


def test_each_shot_has_its_noise(doublet):
    shots = [doublet.machine.fresh(doublet.spec.readings)["size_x"].value for _ in range(150)]
    assert np.std(shots) / np.mean(shots) == pytest.approx(0.04, abs=0.012)


def test_a_supply_settles_and_its_field_drifts_unseen(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(supplies, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    knob, spec = KnobSpec(channel="Q", limits=(0, 10)), SimulatorSpec(settling_time=2, drift=0.01)
    supply = supplies.Supply("Q", knob, 0, spec, np.random.default_rng(0))
    supply.set(5)
    clock[0] = 2
    assert supply.output() == pytest.approx(5 * (1 - 1 / math.e))
    clock[0] = 150
    assert supply.output() == pytest.approx(5)
    assert 0.02 < abs(supply.field() - 5) <= 0.1


def test_a_counter_builds_up_with_poisson_counts():
    counter = Counter(CounterSpec(half_lives=(1, 1e6), counting_time=4), np.random.default_rng(0))
    counter.implant(0, until_s=0)
    counter.implant(200, until_s=1)
    counts = [4 * counter.count_rate() for _ in range(2000)]
    assert np.mean(counts) == pytest.approx(400, rel=0.01)
    assert np.var(counts) == pytest.approx(400, rel=0.1)


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        ("beam loss", State.INVALID),
        ("frozen reading", State.STALE),
        ("disconnect", State.DISCONNECTED),
    ],
)
def test_a_staged_fault_shows_and_clears(doublet, fault, state):
    doublet.faults.set_fault(fault, True)
    with pytest.raises(HoldError, match=state):
        doublet.machine.fresh(doublet.spec.readings)
    doublet.faults.set_fault(fault, False)
    doublet.machine.require_permits()
    assert doublet.machine.fresh(doublet.spec.readings)["size_x"].value > 5


def test_a_wrong_model_names_its_key():
    model = load_machine("doublet").model
    wrong = model.knobs["Q1"].model_copy(update={"element": "QQ1"})
    with pytest.raises(
        InputError, match=r"model\.knobs\.Q1: unknown element 'QQ1'; did you mean 'Q1'"
    ):
        Lattice(model.model_copy(update={"knobs": {"Q1": wrong}}))
