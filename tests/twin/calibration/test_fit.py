"""Fits to shots of a machine whose errors the test knows."""

import numpy as np
import pytest

from accgui.errors import InputError
from accgui.machine.spec import Priors, SimulatorSpec
from accgui.plugins.simulator.optics import Optics
from accgui.twin.calibration.envelope import Draughtsman
from accgui.twin.calibration.evidence import LiveShots
from accgui.twin.calibration.findings import report_of
from accgui.twin.calibration.fit import MOST_SHOTS, Fit, Shots
from accgui.twin.calibration.physics import Physics
from accgui.twin.calibration.report import Knowledge
from accgui.twin.lattice import Lattice


def physics_of(spec, readings=None, **priors):
    links = {name: spec.model.readings[name] for name in readings or spec.readings}
    model = spec.model.model_copy(update={"priors": Priors(**priors), "readings": links})
    ranges = {name: knob.limits for name, knob in spec.knobs.items()}
    return Physics(Lattice(model), ranges)


def shoot(spec, count, noise=0.0, hidden=None, seed=0):
    optics, rng = Optics(spec.model, hidden or spec.simulator), np.random.default_rng(seed)
    rows = []
    for _ in range(count):
        setting = {name: rng.uniform(*knob.limits) / 2 for name, knob in spec.knobs.items()}
        read = optics.readings(setting).items()
        rows.append(setting | {name: value * rng.normal(1, noise) for name, value in read})
    return rows


def fitted(physics, rows, ages_s=None):
    return Fit(physics, Shots.of(physics, rows, physics.line.lattice.design, ages_s))


def errors_of(fit):
    return {error.name: error for error in report_of(fit, {}).errors}


def table(rows, names):
    return {name: np.array([row[name] for row in rows]) for name in names}


def test_it_finds_the_errors_and_the_noise_and_its_intervals_hold(ares):
    fit = fitted(physics_of(ares), shoot(ares, 30, noise=0.01))
    errors = errors_of(fit)
    for name, percent in (("beam.size_x", 52), ("beam.size_y", -44), ("Q2.scale", 4)):
        error = errors[name]
        assert error.is_significant and abs(error.value - percent) < 1.5 * error.half_width
        assert error.half_width < error.prior[1] / 2
    scatter = np.hypot(fit.levels.noise, fit.levels.gap)
    assert (scatter > 0.004).all() and (scatter < 0.025).all()
    assert fit.worst_miss is None
    unseen = shoot(ares, 40, seed=1)
    predicted = fit.predict(table(unseen, ares.knobs))
    for name, truth in table(unseen, ares.readings).items():
        miss = np.abs(predicted[name][0] - truth)
        assert np.median(miss) < 15  # µm, where readings span millimetres
        assert np.mean(miss < 3 * predicted[name].std(0)) > 0.75


def test_it_says_what_the_data_cannot_tell(ares):
    """Shifting the beam, the magnets and the screen together changes no reading."""
    errors = errors_of(fitted(physics_of(ares), shoot(ares, 20)))
    offset = errors["beam.offset_x"]
    assert offset.knowledge is Knowledge.ENTANGLED and offset.half_width > 100
    assert all(partner.endswith(" x") for partner in offset.partners)
    assert errors["beam.size_x"].knowledge is Knowledge.MEASURED
    sizes_only = errors_of(fitted(physics_of(ares, ["sigma_x"]), shoot(ares, 3)))
    for name in ("Q1.misalignment_x", "CH.scale", "beam.size_y"):
        assert sizes_only[name].knowledge is Knowledge.UNFELT


def test_it_finds_a_reversed_magnet(ares):
    rows = shoot(ares, 10, 0.01, SimulatorSpec(scales={"Q3": -1}))
    errors = errors_of(fitted(physics_of(ares), rows))
    assert [name for name, error in errors.items() if error.is_reversed] == ["Q3.scale"]


def test_the_gaussian_process_covers_what_the_physics_lacks(ares):
    def bent(rows):
        return [row | {"sigma_x": row["sigma_x"] * (1 + 0.1 * row["CH"])} for row in rows]

    fit, unseen = fitted(physics_of(ares), bent(shoot(ares, 60))), bent(shoot(ares, 30, seed=1))
    settings, truth = table(unseen, ares.knobs), table(unseen, ["sigma_x"])["sigma_x"]
    bare = fit.physics.unwarp(fit.physics.predict(fit.members[:1], settings))[0, 1]
    whole = fit.predict(settings)["sigma_x"][0]
    assert np.abs(whole / truth - 1).mean() < 0.5 * np.abs(bare / truth - 1).mean()
    assert fit.worst_miss[0] == "sigma_x"


def test_it_follows_a_drift(ares):
    before = shoot(ares, 15, 0.005, SimulatorSpec())
    moved = SimulatorSpec(beam={"mu_x": 3e-4})
    setting = {name: before[-1][name] for name in ares.knobs}
    now = Optics(ares.model, moved).readings(setting)
    fit = fitted(physics_of(ares), before + [setting | now] * 5, [*range(615, 600, -1), *[0] * 5])
    change = now["mu_x"] - before[-1]["mu_x"]
    assert abs(change) > 50
    assert fit.predict(setting)["mu_x"][0, 0] == pytest.approx(now["mu_x"], abs=abs(change) / 10)


def test_priors_can_be_overridden_and_a_wrong_name_is_refused(ares):
    physics = physics_of(ares, misalignment=0, each={"Q1.misalignment_x": 1e-3, "Q2.scale": 0})
    widths = {each.name: each.width for each in physics.unknowns}
    assert widths["Q1.misalignment_x"] == 1e-3
    assert not widths.keys() & {"Q2.misalignment_x", "Q2.scale"}
    with pytest.raises(InputError, match=r"priors.each.*did you mean 'Q1.scale'"):
        physics_of(ares, each={"Q1.scal": 0.1})


def test_with_nothing_unknown_or_nothing_read_it_is_the_design(ares):
    trusting = physics_of(ares, **{name: 0 for name in Priors.model_fields if name != "each"})
    lattice, rows = Lattice(ares.model), shoot(ares, 3, hidden=SimulatorSpec())
    for fit in (fitted(trusting, rows), fitted(physics_of(ares), [])):
        found = {name: values[0, 0] for name, values in fit.predict(lattice.design).items()}
        assert found == pytest.approx({n: float(v) for n, v in lattice.evaluate({}).items()})
        assert report_of(fit, {}).worst_miss is None


def test_missing_readings_drop_out_and_long_histories_are_thinned(ares):
    physics, rows = physics_of(ares), shoot(ares, 10)
    gappy = [row | {"mu_x": np.nan} if number % 3 else row for number, row in enumerate(rows)]
    assert fitted(physics, gappy).misfit.max() < 0.01
    shots = Shots.of(physics, [*rows * 30, {"Q1": 1}], physics.line.lattice.design)
    assert len(shots) == MOST_SHOTS and shots.values[0, -1] == rows[-1]["mu_x"]
    live = LiveShots()
    for number in range(100):
        live.add({"Q1": number // 50}, {"size": number})
    assert [shot["size"] for shot in live.shots] == [47, 48, 49, *range(80, 100)]


def test_the_envelope_runs_from_the_incoming_beam_to_the_measurement(ares):
    rows = shoot(ares, 12)
    fit, draughtsman = fitted(physics_of(ares), rows), Draughtsman(Lattice(ares.model))
    envelope = draughtsman.envelope(fit, rows[-1])
    plane = envelope.planes["x"]
    assert envelope.positions_m[[0, -1]] == pytest.approx([0, 2.046])
    assert [each.name for each in envelope.elements] == ["Q1", "Q2", "CV", "Q3", "CH", "SCREEN"]
    assert (plane.design[1, 0], plane.calibrated[1, 0]) == pytest.approx((0.25, 0.38), rel=0.02)
    assert plane.measured[0] == pytest.approx([2.046, *plane.calibrated[:, -1]], abs=0.005)
    assert not len(draughtsman.envelope(fit, rows[-1] | {"Q1": 29}).planes["x"].measured)
