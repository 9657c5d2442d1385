"""Fits a scorer to clean normal pulses. All but the hidden layer has a closed form."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.utils.extmath import randomized_svd

from accgui.rf import templates
from accgui.rf.autoencoder import Autoencoder, gated
from accgui.rf.scan import CoarseScan, FineScan
from accgui.rf.scorer import TESTS, Levels, Neighbours, Scaling, Scorer

Hidden = tuple[np.ndarray, np.ndarray]
"""The hidden layer's weights, from a pulse's difference from the mean, and its bias."""

_MOST_CODES = 32
_PULSES_A_CODE = 10
_HIDDEN_CODES = 6
_PULSES_FOR_HIDDEN = 300
_MOST_NEIGHBOURS = 512
_MOST_COSINES = 64
_MOST_COSINES_IN_ALL = 1024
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
        variance = _smooth(left.reshape(signals, samples) * noise**2, len(pulses))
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
    weights, bias = _single(weights / scaling.gain[:, None], bias)
    autoencoder = _fit_autoencoder(deviations, (weights, bias))
    straight, codes, residual = autoencoder.run(deviations)
    coarse = _fit_coarse(straight, residual, autoencoder, scaling.gain.reshape(signals, -1))
    fine = _fit_fine(residual, signals, len(coarse.cosines))
    kept = codes[:: -(-len(codes) // _MOST_NEIGHBOURS)]
    neighbours = Neighbours(*_single(-2 * kept, np.sum(kept**2, axis=1, keepdims=True)))
    levels = Levels(*np.ones((4, len(TESTS), 1), np.float32))
    return Scorer(scaling, autoencoder, coarse, fine, neighbours, levels)


def _single(*arrays: np.ndarray) -> list[np.ndarray]:
    return [np.ascontiguousarray(array, np.float32) for array in arrays]


def _full_turn(signal: np.ndarray) -> float:
    """360 or 2π if the signal fills that range and jumps across it, as a wrapped phase does."""
    span, jump = np.ptp(signal.astype(float)), np.abs(np.diff(signal.astype(float))).max()
    for turn in (360.0, 2 * np.pi):
        starts_right = min(abs(signal.min()), abs(signal.min() + turn / 2)) < 0.01 * turn
        if starts_right and 0.99 * turn < span <= 1.0001 * turn and jump > 0.95 * turn:
            return turn
    return 0.0


def _smooth(variances: np.ndarray, count: int) -> np.ndarray:
    """Variances estimated from few pulses borrow from their neighbours, but never hide a peak."""
    smoothed = uniform_filter1d(variances, 1 + 2 * min(4, 1000 // count), axis=-1)
    return np.maximum(smoothed, variances * (1 - 3 * np.sqrt(2 / count))).clip(0)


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
    return Autoencoder(*_single(*hidden, bend, bias, components, 1 / np.maximum(spreads, 1)))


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


def _fit_coarse(
    straight: np.ndarray, residual: np.ndarray, autoencoder: Autoencoder, gain: np.ndarray
) -> CoarseScan:
    signals, samples = gain.shape
    count = min(samples, _MOST_COSINES, max(8, _MOST_COSINES_IN_ALL // signals))
    cosines = templates.cosine_basis(samples, count).astype(np.float32)

    def amplitudes(rows: np.ndarray) -> np.ndarray:
        return (rows.reshape(-1, samples) @ cosines.T).reshape(len(rows), -1)

    modes = amplitudes(autoencoder.components).astype(float)
    noise = np.mean(amplitudes(residual) ** 2, axis=0) / np.maximum(1 - np.sum(modes**2, 0), 0.1)
    noise = _smooth(noise.reshape(signals, count), len(straight)).ravel() + 0.01
    jitter = modes / autoencoder.code_weights[:, None]
    precision = np.linalg.inv(jitter.T @ jitter + np.diag(noise))
    weighed = (amplitudes(straight) @ precision).reshape(-1, signals, count).swapaxes(0, 1)
    covariance = weighed.swapaxes(1, 2) @ weighed / len(straight)
    own = np.einsum("sisj->sij", precision.reshape(signals, count, signals, count))
    covariance += 0.05 * own  # a signal that never moved in training has no covariance

    def standardise(bank: np.ndarray) -> np.ndarray:
        projected = bank @ (cosines * gain[:, None] / gain.max(axis=1)[:, None, None]).swapaxes(
            1, 2
        )
        variance = np.sum((projected @ covariance) * projected.conj(), axis=2, keepdims=True).real
        return np.asarray(projected / np.sqrt(variance + 1e-30))

    tones = standardise(templates.slow_tones(samples, count))
    shapes = standardise(templates.shapes(samples, count))
    return CoarseScan(*_single(cosines, precision, shapes, np.hstack([tones.real, tones.imag])))


def _fit_fine(residual: np.ndarray, signals: int, cosines: int) -> FineScan:
    samples = residual.shape[1] // signals
    positions = templates.block_samples(samples)
    length = positions.shape[1]
    blocks = residual.reshape(-1, signals, samples)[:, :, positions].swapaxes(0, 1)
    blocks = blocks.reshape(signals, -1, length)
    covariance = (blocks.swapaxes(1, 2) @ blocks).astype(float) / blocks.shape[1]
    covariance += (0.02 + length / blocks.shape[1]) * np.eye(length)
    precision = np.linalg.inv(covariance)
    spikes, tones = templates.spikes(length), templates.fast_tones(length, cosines / samples / 2)
    bank = np.vstack([spikes, tones.real, tones.imag])
    filters = bank @ precision
    filters /= np.sqrt(np.sum(filters * bank, axis=2, keepdims=True))
    halves = templates.windows(length, max(1, length // 2), 1.0)
    energy = np.pad(np.vstack([np.ones(length), halves]), ((0, 0), (0, len(bank) - length)))
    pairs = np.hstack([np.zeros((len(tones), len(spikes))), *[np.eye(len(tones))] * 2])
    bands, runs = np.vstack([energy, pairs]), templates.block_runs(len(positions))
    ones = np.ones((signals * len(runs) * len(bands), 1))
    parts = filters[:, None], np.zeros(len(spikes)), bands, runs, ones, 0 * ones
    scan = FineScan(positions, *_single(*parts))
    roots = scan.powers(residual[:: 1 + len(residual) // 2000])[1]
    spread = np.maximum(roots.std(axis=1, keepdims=True), 0.5)
    gain, offset = _single(1 / spread, roots.mean(axis=1, keepdims=True) / spread)
    return scan._replace(run_gain=gain, run_offset=offset)
