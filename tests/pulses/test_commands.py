import io

import cheetah
import numpy as np
import pandas as pd
import pytest
import torch
from typer.testing import CliRunner

from accgui.cli.pulses import app
from accgui.errors import InputError
from tests.support.commands import accgui

TIME = np.linspace(-30, 30, 400)


@pytest.fixture(autouse=True)
def shots(tmp_path, monkeypatch):
    """A Gaussian of 3 ps rms, a dark shot and a 12 ps flat-top."""
    monkeypatch.chdir(tmp_path)
    rows = [np.exp(-(TIME**2) / 18), 0 * TIME, 0.5 ** ((TIME / 6) ** 8)]
    np.savez("shots.npz", time_ps=TIME, profiles=rows)
    np.save("bare.npy", rows)


def pulses(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_encode_names_the_bad_profile_and_writes_the_others():
    done = accgui("pulses", "encode", "bare.npy", "--out", "out.npz")
    assert (done.returncode, done.stderr) == (0, "bare.npy: bare[1] is all zero\n")
    out = np.load("out.npz")
    assert (out["profile"].shape, out["latent"].shape) == ((2, 512), (2, 32))
    assert out["reconstruction"] == pytest.approx(out["profile"], abs=0.01)
    assert list(out["index"]) == [0, 2]


def test_exports_are_in_real_time_and_cheetah_tracks_the_beam():
    pulses("export shots.npz --distgen t.dat --times t.csv --beam b.npz --count 20000")
    time, density = np.loadtxt("t.dat", skiprows=1).T
    assert list(pd.read_csv("t.dat", sep=r"\s+")) == ["t", "Pt"]
    assert density == pytest.approx(np.exp(-(time**2) / 18) / np.sqrt(18 * np.pi), abs=2e-4)
    times = pd.read_csv("t.csv")["time_ps"].to_numpy()
    assert times.std() == pytest.approx(3, rel=0.02)
    saved = np.load("b.npz")
    names = ("particles", "energy", "particle_charges")
    beam = cheetah.ParticleBeam(**{name: torch.tensor(saved[name]) for name in names})
    np.testing.assert_allclose(beam.tau, 2.99792458e-4 * times, rtol=1e-6)
    assert (float(beam.energy), float(beam.total_charge)) == pytest.approx((5e6, 1e-10), rel=1e-9)
    drifted = cheetah.Drift(torch.tensor(1.0, dtype=torch.float64)).track(beam)
    assert np.corrcoef(beam.p, drifted.tau - beam.tau)[0, 1] < -0.99  # so late is positive τ


def test_a_decoded_place_needs_a_duration_before_it_is_exported():
    pulses("decode --at 0.5,0.5 --out place.npz")
    with pytest.raises(InputError, match="no time axis"):
        pulses("export place.npz --distgen t.dat")
    pulses("export place.npz --distgen t.dat --fwhm-ps 9")
    pulses("locate t.dat --out where.csv")
    found = pd.read_csv("where.csv").iloc[0]
    assert found["fwhm_ps"] == pytest.approx(9, rel=0.01)
    assert found["snr_db"] > 35


def test_a_morph_changes_duration_evenly_and_nears_its_target():
    pulses("morph shots.npz --end 2 --points 5 --out morph.npz")
    assert np.load("morph.npz")["rho"] < 1.004
    pulses("locate morph.npz --target shots.npz --out where.csv")
    table = pd.read_csv("where.csv")
    assert table["fwhm_ps"].iloc[[0, -1]].tolist() == pytest.approx([7.06, 12], rel=0.01)
    assert table["w2_ps"].is_monotonic_increasing
    assert table["w2_ps"][0] < 0.05


def test_simulated_pulses_draws_and_clusters_are_written():
    pulses("simulate --pulses 6 --out six.npz")
    assert "Encoded 6" in pulses("encode six.npz --out out.npz")
    pulses("decode --draws 4 --out draws.npz")
    assert np.load("draws.npz")["profile"].shape == (4, 512)
    pulses("clusters --out clusters.npz")
    distances = np.load("clusters.npz")["w2_ps"]
    assert distances == pytest.approx(distances.T)
    assert np.count_nonzero(distances) == 30


def test_watch_prints_the_simulated_laser():
    table = pd.read_csv(io.StringIO(pulses("watch doublet --count 2")))
    assert len(table) == 2
    assert (table["snr_db"] > 35).all()


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("decode --at 1,nan --out o.npz", "--at takes"),
        ("morph shots.npz --out o.npz", "no usable profile at index 1"),
        ("export shots.npz", "at least one of"),
        ("export shots.npz --times t.csv --fwhm-ps 0", "must be positive"),
        ("export shots.npz --beam b.npz --energy-mev 0.1", "above 0.511 MeV"),
        ("encode shots.npz --out o.npz --time-unit h", "time unit"),
        ("watch doublet --waveform cavity1", "of kind 'profile'"),
    ],
)
def test_bad_input_is_named(line, complaint):
    with pytest.raises(InputError, match=complaint):
        pulses(line)
