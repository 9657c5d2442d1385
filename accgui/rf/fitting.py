"""Fits a scorer to clean normal pulses. All but the hidden layer has a closed form."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils.extmath import randomized_svd

from accgui.rf.autoencoder import Autoencoder, gated
from accgui.rf.scan_fitting import fit_coarse, fit_fine, single, smooth
from accgui.rf.scorer import TESTS, Levels, Neighbours, Scaling, Scorer

Hidden = tuple[np.ndarray, np.ndarray]
"""The hidden layer's weights, from a pulse's difference from the mean, and its bias."""

_MOST_CODES = 32
_PULSES_A_CODE = 10
_HIDDEN_CODES = 6
_PULSES_FOR_HIDDEN = 300
_MOST_NEIGHBOURS = 512
_COMPANY, _LONE_SHARE = 8, 0.15
_MAJOR_CODES, _MINOR_SHARE = 3, 0.3
_NOISE_FLOOR = 0.3
"""No sample counts as quieter than this share of its signal's noise."""
_TINY = 1e-6


def fit_scaling(pulses: np.ndarray) -> Scaling:
    """The noise is what the linear path leaves, which in turn depends on the noise."""
    _, signals, samples = pulses.shape
    turns = np.array([_full_turn(pulses[:, signal]) for signal in range(signals)])
    mean = pulses.mean(axis=0, dtype=np.float64)
    for signal in np.flatnonzero(turns):
        radians = 2 * np.pi / turns[signal]
        mean[signal] = np.angle(np.exp(1j * radians * pulses[:, signal]).mean(axis=0)) / radians
    turn = np.repeat(turns, samples) if turns.any() else np.empty(0)
    differences = Scaling(mean.ravel(), np.ones(mean.size), turn).deviations(pulses)
    spread = np.sqrt(np.mean(differences.reshape(pulses.shape) ** 2, axis=(0, 2)))
    size = np.abs(mean).max(axis=1)
    least = np.where(spread > 1e-12 * size, 1e-3 * spread, _TINY * (size + (size == 0)))[:, None]
    noise = np.maximum(spread[:, None], least) * np.ones(samples)
    for _ in range(2):
        scaled = (differences / noise.ravel()).astype(np.float32)
        components, _ = _principal(scaled)
        left = np.mean((scaled - scaled @ components.T @ components) ** 2, axis=0)
        left /= np.maximum(1 - np.sum(components**2, axis=0), 0.1)
        variance = smooth(left.reshape(signals, samples) * noise**2, len(pulses))
        typical = np.median(variance, axis=1, keepdims=True) + 0.01 * variance.mean(1)[:, None]
        noise = np.maximum(np.sqrt(np.maximum(variance, _NOISE_FLOOR**2 * typical)), least)
    return Scaling(mean.ravel(), 1 / noise.ravel(), turn)


def fit_hidden(pulses: np.ndarray, seed: int) -> Hidden | None:
    """None where there are too few pulses for more than the linear path."""
    if len(pulses) < _PULSES_FOR_HIDDEN:
        return None
    from accgui.rf.network import train_hidden_layer

    scaling = fit_scaling(pulses)
    deviations = scaling.deviations(pulses).astype(np.float32)
    components, spreads = _principal(deviations)
    leading, spreads = components[:_HIDDEN_CODES], spreads[:_HIDDEN_CODES, None]
    rest = deviations - deviations @ leading.T @ leading
    directions = randomized_svd(rest, min(_MOST_CODES, rest.shape[1]), random_state=0)[2]
    encoder = (leading / spreads).T
    weights, bias = train_hidden_layer(deviations @ encoder, rest @ directions.T, seed)
    return scaling.gain[:, None] * (encoder @ weights), bias


def fit_scorer(pulses: np.ndarray, hidden: Hidden | None) -> Scorer:
    """Its tests are not yet levelled."""
    scaling, signals = fit_scaling(pulses), pulses.shape[1]
    deviations = scaling.deviations(pulses).astype(np.float32)
    weights, bias = hidden or (np.empty((deviations.shape[1], 0)), np.empty(0))
    weights, bias = single(weights / scaling.gain[:, None], bias)
    autoencoder = _fit_autoencoder(deviations, (weights, bias))
    straight, codes, residual = autoencoder.run(deviations)
    coarse = fit_coarse(straight, residual, autoencoder, scaling, signals)
    fine = fit_fine(residual, signals, len(coarse.cosines))
    neighbours = _fit_neighbours(codes, autoencoder.code_weights)
    levels = Levels(*np.ones((5, len(TESTS), 1), np.float32))
    return Scorer(scaling, autoencoder, coarse, fine, neighbours, levels)


def _fit_neighbours(codes: np.ndarray, code_weights: np.ndarray) -> Neighbours:
    """Two terms keep a fault that stayed among the training pulses from vouching for its kind.

    A lone pulse counts as further away, and large minor codes count wherever they lie.
    """
    halfway = np.sqrt(code_weights / code_weights.max())
    kept = halfway * codes[:: -(-len(codes) // _MOST_NEIGHBOURS)]
    apart = np.sort(cdist(kept, kept, "sqeuclidean"), axis=1)[:, min(_COMPANY, len(kept) - 1)]
    lengths = np.sum(kept**2, axis=1) + _LONE_SHARE * apart
    stretch = np.sqrt(1 + _MINOR_SHARE * (np.arange(len(halfway)) >= _MAJOR_CODES))
    return Neighbours(*single(halfway * stretch, -2 * kept / stretch, lengths[:, None]))


def _full_turn(signal: np.ndarray) -> float:
    """360 or 2π if the signal fills that range and jumps across it, as a wrapped phase does."""
    span, jump = np.ptp(signal.astype(float)), np.abs(np.diff(signal.astype(float))).max()
    for turn in (360.0, 2 * np.pi):
        starts_right = min(abs(signal.min()), abs(signal.min() + turn / 2)) < 0.01 * turn
        if starts_right and 0.99 * turn < span <= 1.0001 * turn and jump > 0.95 * turn:
            return turn
    return 0.0


def _principal(deviations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The components that stand out of the noise, at least one, and their spreads."""
    count, values = deviations.shape
    most = max(1, min(_MOST_CODES, count // _PULSES_A_CODE, values // 4))
    _, singular, components = randomized_svd(deviations, most, n_iter=3, random_state=0)
    variances = singular.astype(float) ** 2 / count
    total = np.sum(np.square(deviations), dtype=float) / count
    noise = (total - np.cumsum(variances)) / np.maximum(values - np.arange(1, most + 1), 1)
    edge = 1.05 * noise * (1 + np.sqrt(values / count)) ** 2  # Marchenko and Pastur's
    kept = max(1, int(np.sum(variances > edge)))
    return components[:kept], np.sqrt(variances[:kept]) + _TINY


def _fit_autoencoder(deviations: np.ndarray, hidden: Hidden) -> Autoencoder:
    bend, bias = _fit_bend(deviations, hidden)
    if len(bend):
        deviations = deviations - gated(deviations, *hidden) @ bend - bias
    components, spreads = _principal(deviations)
    return Autoencoder(*single(*hidden, bend, bias, components, 1 / np.maximum(spreads, 1)))


def _fit_bend(deviations: np.ndarray, hidden: Hidden) -> tuple[np.ndarray, np.ndarray]:
    """Least squares on the hidden units, keeping only the directions that beat chance."""
    values = deviations.shape[1]
    nothing = np.empty((0, values), np.float32), np.zeros(values, np.float32)
    if not hidden[1].size:
        return nothing
    leading = _principal(deviations)[0][:_HIDDEN_CODES]
    rest = deviations - deviations @ leading.T @ leading
    units = gated(deviations, *hidden).astype(float)
    basis, singular, rotation = np.linalg.svd(units - units.mean(axis=0), full_matrices=False)
    usable = singular > 1e-3 * singular[0]
    left, strengths, right = np.linalg.svd(basis[:, usable].T @ rest, full_matrices=False)
    spreads = (rest @ right.T).std(axis=0)
    by_chance = rest.std() * np.sqrt(values) + spreads * np.sqrt(usable.sum())
    real = strengths > 1.1 * by_chance
    if not real.any():
        return nothing
    bend = (rotation[usable].T / singular[usable]) @ (left[:, real] * strengths[real]) @ right[real]
    return bend.astype(np.float32), (-units.mean(axis=0) @ bend).astype(np.float32)
