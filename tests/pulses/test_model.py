from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist

from accgui.errors import InputError
from accgui.pulses import training
from accgui.pulses.fitting import mmd
from accgui.pulses.landmarks import find_landmarks
from accgui.pulses.laser import FLAT_TOP, GAUSSIAN
from accgui.pulses.model import load_pulse_model, put_into_use, use_shipped
from accgui.pulses.network import Network
from accgui.pulses.placement import nearest_lasers, place_measured
from accgui.pulses.preprocessing import preprocess
from accgui.pulses.shapes import TICKS, snr_db
from accgui.records.models import save_model
from benchmarks.pulses.other_laser import TIME_PS, other_pulses


def rebuilt(model, profiles):
    return model.autoencoder.decode(model.autoencoder.encode(profiles))


def test_numpy_and_torch_agree(model, held_out):
    network, profiles = Network(), held_out[1]
    network.load_weights(model.autoencoder.weights)
    with torch.no_grad():
        expected = network(torch.from_numpy(profiles)).numpy()
    np.testing.assert_allclose(rebuilt(model, profiles), expected, atol=1e-4)


def test_the_shipped_model_reconstructs_held_out_pulses_and_keeps_distances(model, held_out):
    indices, profiles = held_out
    latents = model.autoencoder.encode(profiles)
    assert len(model.atlas.latents) == 20_000
    np.testing.assert_allclose(latents, model.atlas.latents[indices], atol=0.02)
    assert snr_db(profiles, rebuilt(model, profiles), pooled=True) > 35
    assert np.corrcoef(pdist(profiles), pdist(latents))[0, 1] > 0.85


def test_pulses_from_another_simulator_reconstruct(model):
    profiles = np.array([preprocess(trace, TIME_PS).profile for trace in other_pulses(100, 0)])
    assert snr_db(profiles, rebuilt(model, profiles), pooled=True) > 35


def test_decoded_intensity_is_never_negative(model):
    wild = np.random.default_rng(0).normal(0, 30, (200, 32))
    assert model.autoencoder.decode(wild).min() >= 0


def test_prior_draws_look_like_preprocessed_pulses(model):
    pulses = model.autoencoder.decode(model.prior.draw(500, np.random.default_rng(0)))
    is_centred = np.abs(pulses @ TICKS / pulses.sum(axis=1)) < 10
    has_dark_ends = pulses[:, [0, -1]].max(axis=1) < 0.05
    assert np.mean(is_centred & has_dark_ends & (np.abs(pulses.max(axis=1) - 1) < 0.3)) > 0.9


def test_mmd_matches_its_definition():
    first, second = np.random.default_rng(0).normal([[[0]], [[1]]], 1, (2, 6, 3))

    def kernel(a, b):
        return np.mean(
            [6 * s / (6 * s + np.sum((a - b) ** 2)) for s in (0.1, 0.2, 0.5, 1, 2, 5, 10)]
        )

    within = sum(
        np.mean([kernel(points[i], points[j]) for i in range(6) for j in range(i)])
        for points in (first, second)
    )
    across = np.mean([kernel(a, b) for a in first for b in second])
    found = mmd(torch.tensor(first), torch.tensor(second), variance=3)
    assert float(found) == pytest.approx(within - 2 * across, rel=1e-5)


def test_super_gaussians_run_from_the_gaussian_to_the_flat_top(model):
    marks = find_landmarks(model)
    gaps = np.linalg.norm(marks.order_path - marks.fibre_paths[FLAT_TOP][0], axis=1)
    assert marks.order_path[0] == pytest.approx(marks.fibre_paths[GAUSSIAN][0], abs=1e-3)
    assert (np.diff(gaps) < 0).all()
    assert gaps[-1] < 0.05 * gaps[0]
    assert np.corrcoef(model.atlas.places[:, 0], model.atlas.fill)[0, 1] > 0.9


def test_the_map_returns_the_place_asked_for_and_knows_where_it_is_empty(model):
    atlas = model.atlas
    assert atlas.components(atlas.latent_with([0.5, -1, 2]))[:3] == pytest.approx([0.5, -1, 2])
    inside = atlas.latent_with(np.median(atlas.places, axis=0))
    assert atlas.is_populated(inside)
    assert not atlas.is_populated(atlas.latent_with([-3, 2]))
    assert not atlas.is_populated(atlas.moved(inside, 2, 12))


def test_the_nearest_laser_is_scaled_to_the_measured_duration(model):
    time = np.linspace(-200, 200, 1000)
    placement = place_measured(model, preprocess(0.5 ** ((time / 30) ** 2), time))
    width, unit, family = nearest_lasers(model, placement)[0].replace(",", "").split()[:3]
    assert (unit, family) == ("ps", "Gaussian")
    assert 40 < float(width) <= 61


def test_training_from_nothing_makes_a_file_that_loads(tmp_path):
    trained = training.train(count=200, steps=3, seed=0)
    save_model(trained.stored(), tmp_path / "m")
    loaded = load_pulse_model(tmp_path / "m")
    assert loaded.card.validation["snr_mean_db"] > 30
    assert loaded.atlas.places == pytest.approx(trained.atlas.places)


def test_fine_tuning_learns_new_shapes_keeps_the_old_and_can_be_undone(model, held_out):
    time = np.linspace(-3, 3, 600)
    rippled = [np.exp(-(time**2)) * (1 + a * np.cos(50 * time)) for a in np.linspace(0.1, 0.2, 10)]
    own = np.array([preprocess(trace).profile for trace in rippled])
    small = replace(model, atlas=replace(model.atlas, latents=model.atlas.latents[:1000]))
    tuned = training.fine_tune(small, own, steps=40, seed=0)
    scores = tuned.card.validation
    assert scores["snr_pooled_db"] > scores["snr_pooled_before_db"] + 1
    assert snr_db(held_out[1], rebuilt(tuned, held_out[1]), pooled=True) > 35
    put_into_use(tuned)
    assert load_pulse_model().card == tuned.card
    use_shipped()
    assert load_pulse_model().card == model.card
    with pytest.raises(InputError, match="at least 5"):
        training.fine_tune(model, own[:2], steps=1, seed=0)


def test_a_model_file_of_another_layout_or_with_parts_missing_is_refused(model, tmp_path):
    stored = model.stored()
    newer = stored.card.model_copy(update={"settings": {"layout": 2}})
    save_model(replace(stored, card=newer), tmp_path / "newer")
    save_model(replace(stored, weights={"network.mean": np.zeros(3)}), tmp_path / "partial")
    for name, complaint in (("newer", "layout 2"), ("partial", "lacks")):
        with pytest.raises(InputError, match=complaint):
            load_pulse_model(tmp_path / name)
