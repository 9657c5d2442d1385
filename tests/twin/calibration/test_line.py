"""The twin's quick tracking against Cheetah's own."""

import numpy as np
import pytest

from accgui.machine.spec import SimulatorSpec
from accgui.plugins.simulator.optics import Optics
from accgui.twin.calibration.line import Line
from accgui.twin.lattice import Lattice

ELEMENTS = {
    "SOL": ["Solenoid", {"length": 0.2, "k": 0.8}],
    "D0": ["Drift", {"length": 0.5}],
    "CAV": ["Cavity", {"length": 1.0, "voltage": 2e7, "phase": 10.0, "frequency": 1.3e9}],
    "QA": ["Quadrupole", {"length": 0.2, "k1": 3.0, "tilt": 0.1, "misalignment": [1e-4, 0.0]}],
    "KICK": ["CombinedCorrector", {"length": 0.1}],
    "BEND": ["Dipole", {"length": 0.5, "angle": 0.2, "dipole_e1": 0.05}],
    "BPM": ["BPM", {"misalignment": [1e-4, -2e-4]}],
    "QB": ["Quadrupole", {"length": 0.2, "k1": -4.0}],
    "SEXT": ["Sextupole", {"length": 0.1, "k2": 0.0, "tracking_method": "linear"}],
    "SLIT": ["Aperture", {"x_max": 1e-3, "y_max": 2e-3}],
    "CAV2": ["Cavity", {"length": 1.0, "voltage": 1e7, "frequency": 1.3e9}],
    "END": ["Screen", {}],
}
KNOBS = {
    "sol": ("SOL", "k", 0, 2),
    "volts": ("CAV", "voltage", 1e7, 3e7),
    "qa": ("QA", "k1", -20, 20),
    "h": ("KICK", "horizontal_angle", -1e-3, 1e-3),
    "v": ("KICK", "vertical_angle", -1e-3, 1e-3),
    "bend": ("BEND", "angle", 0.1, 0.3),
}
QUANTITIES = ("mu_x", "mu_py", "sigma_x", "sigma_y", "beta_y", "energy", "transmission")


def test_every_kind_of_element_and_reading_agrees_with_cheetah(model_of):
    spec = model_of(
        ELEMENTS,
        beam={"energy": 5e7, "sigma_x": 3e-4, "sigma_y": 2e-4, "mu_x": 1e-4, "sigma_p": 1e-4},
        knobs={n: {"element": e, "attribute": a} for n, (e, a, *_) in KNOBS.items()},
        readings={q: {"element": "END", "quantity": q} for q in QUANTITIES}
        | {"bpm": {"element": "BPM", "quantity": "mu_y", "scale": 1e3}},
    )
    rng = np.random.default_rng(0)
    settings = {name: rng.uniform(*knob[2:], 6) for name, knob in KNOBS.items()}
    expected = Lattice(spec).evaluate(settings)
    for step_m in (None, 0.1):
        found = Line(Lattice(spec), step_m).readings({}, settings)
        for name, values in expected.items():
            # Cheetah's cavity also has second-order terms in the energy spread.
            assert found[name][0] == pytest.approx(values, rel=2e-3), name


def test_errors_act_as_they_do_in_the_simulator(ares):
    hidden = SimulatorSpec(
        beam={"mu_x": 4e-4, "mu_py": 5e-5, "sigma_x": 5e-4, "sigma_py": 5e-5},
        misalignments={"Q2": (2e-4, -1e-4), "SCREEN": (0, 3e-4)},
        scales={"Q1": 1.1, "CH": -1},
    )
    errors = {
        ("offset_x", ""): 4e-4,
        ("angle_y", ""): 5e-5,
        ("size_x", ""): np.log(2),
        ("divergence_y", ""): np.log(2),
        ("misalignment_x", "Q2"): 2e-4,
        ("misalignment_y", "Q2"): -1e-4,
        ("monitor_y", "SCREEN"): 3e-4,
        ("scale", "Q1"): 0.1,
        ("scale", "CH"): -2,
    }
    line, optics = Line(Lattice(ares.model)), Optics(ares.model, hidden)
    for strength in (1, 29, 400, -7):  # the tables must grow, and shrink again
        setting = {"Q1": strength, "Q2": -12, "Q3": 5, "CH": 2, "CV": -1}
        found = {name: value.item() for name, value in line.readings(errors, setting).items()}
        assert found == pytest.approx(optics.readings(setting), rel=1e-7)
