"""Learns normal pulses: clean them, fit, and calibrate on stretches of time left out in turn."""

from collections import Counter
from typing import Any

import numpy as np

from accgui.errors import InputError
from accgui.records.models import Card, StoredModel, hash_data
from accgui.rf import fitting
from accgui.rf.alarms import evidence_trail, surprise, threshold_for
from accgui.rf.calibration import central_pulses, find_faults, fit_levels
from accgui.rf.detector import KIND, LAYOUT, Detector, pack, shape_text
from accgui.rf.features import is_iq
from accgui.rf.health import Health
from accgui.rf.layout import Options, default_signals, mix_pairs
from accgui.rf.scorer import Scorer
from accgui.rf.states import State
from accgui.rf.validation import curves, stage_faults
from accgui.workers import Progress, part_of, silent

FEWEST_PULSES = 20
FEWEST_SAMPLES = 4
MOST_SIGNALS = 128
MOST_PULSE_VALUES = 65_536
MOST_PULSES = 20_000
MOST_VALUES = 20_000_000
"""Longer recordings are thinned evenly to these two."""
_LARGEST_VALUE = 1e100
_FOLDS = 5
_STAGED_FAULTS = 1000
_ROWS_AT_ONCE = 256


def train(
    pulses: np.ndarray,
    options: Options | None = None,
    rival: StoredModel | None = None,
    progress: Progress = silent,
) -> StoredModel:
    """From pulses of shape (pulses, signals, samples), in time order.

    A `rival`, the model in use, is scored on the same held-out pulses; the card holds both.
    """
    options = options or Options()
    _check_shape(pulses)
    signals = list(options.signals or default_signals(pulses.shape[1]))
    if len(signals) != pulses.shape[1]:
        raise InputError(f"{len(signals)} signals are named, but the pulses have {pulses.shape[1]}")
    stride = max(-(-len(pulses) // MOST_PULSES), -(-pulses.size // MOST_VALUES))
    progress(0.02, "Checking the pulses")
    sound, health, corrupt = _drop_corrupt(pulses[::stride], signals)
    kept = _find_normal(sound, part_of(progress, 0.05, 0.4))
    normal = mix_pairs(sound[kept]) if options.mixed_pairs else sound[kept]
    progress(0.4, "Training the autoencoder")
    scorer, stand_in, scores = _fit_and_calibrate(normal, options.seed, part_of(progress, 0.6, 0.9))
    progress(0.9, "Validating")
    newest = _folds(len(normal))[-1]
    rows = np.resize(newest, min(_STAGED_FAULTS, 8 * len(newest)))
    staged = stage_faults(normal[rows], is_iq(signals), np.random.default_rng(options.seed))
    fault_scores = scorer.levels.apply(_tests(stand_in, staged)).max(axis=0)
    chance = options.sensitivity.chance(options.rate_hz)
    normal_scores = np.sort(scores)
    threshold = threshold_for(normal_scores, chance)
    validation: dict[str, Any] = _figures(scores[newest], fault_scores, threshold) | {
        "threshold": threshold,
        "most_evidence": float(evidence_trail(surprise(normal_scores, scores)).max()),
        "has_repeats": bool(np.mean((sound[1:] == sound[:-1]).all(axis=(1, 2))) > 0.2),
        "pulses_given": len(pulses),
        "pulses_used": len(normal),
        "corrupt": corrupt,
        "left_out_as_faults": int(np.sum(~kept)),
    }
    if rival is not None and (old := Detector(rival)).shape == pulses.shape[1:]:
        old_threshold = threshold_for(old.normal_scores, chance)
        validation["rival"] = _figures(old.score(normal[newest]), old.score(staged), old_threshold)
        validation["rival"]["accepts_them"] = not old.misfit(normal)
    card = Card(
        kind=KIND,
        data_hash=hash_data(pulses),
        seed=options.seed,
        settings=_settings(options, signals, pulses.shape[2]),
        validation=validation,
        notes=_notes(validation, stride),
    )
    band = np.quantile(normal, [0.005, 0.995], axis=0)
    extras = {"normal_scores": normal_scores, "band": band}
    extras |= {"newest_scores": scores[newest], "fault_scores": fault_scores}
    return StoredModel(card, pack(scorer, health, **extras))


def _check_shape(pulses: np.ndarray) -> None:
    if pulses.ndim != 3:
        raise InputError(f"pulses need the shape (pulses, signals, samples), not {pulses.shape}")
    _, signals, samples = pulses.shape
    if samples < FEWEST_SAMPLES or signals > MOST_SIGNALS or signals * samples > MOST_PULSE_VALUES:
        raise InputError(
            f"a pulse has {shape_text(pulses.shape[1:])}; it needs at least {FEWEST_SAMPLES} "
            f"samples, and at most {MOST_SIGNALS} signals and {MOST_PULSE_VALUES:,} values in all"
        )
    _check_count(len(pulses), "pulses")


def _check_count(count: int, what: str) -> None:
    if count < FEWEST_PULSES:
        raise InputError(f"only {count} {what}: learning needs {FEWEST_PULSES}, and better 1,000")


def _drop_corrupt(
    pulses: np.ndarray, signals: list[str]
) -> tuple[np.ndarray, Health, dict[str, int]]:
    pulses = pulses.astype(np.result_type(pulses, np.float32), copy=False)
    finite = pulses[np.abs(pulses).max(axis=(1, 2)).astype(float) < _LARGEST_VALUE]
    _check_count(len(finite), f"of {len(pulses)} pulses are free of NaN and infinity")
    health = Health.fit(finite, signals)
    states = health.flat_states(finite)
    states[health.is_off(finite)] = State.RF_OFF
    counts = Counter(State(state).text for state in states[states != 0])
    counts += Counter({State.NOT_A_NUMBER.text: len(pulses) - len(finite)})
    sound = finite[states == 0]
    _check_count(len(sound), f"of {len(pulses)} pulses are not corrupt")
    if not np.any(sound != sound[0]):
        raise InputError("all the pulses are the same, so they show nothing of the normal noise")
    return sound, health, dict(counts)


def _folds(count: int) -> list[np.ndarray]:
    return np.array_split(np.arange(count), _FOLDS)


def _tests(scorer: Scorer, pulses: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):  # a wild pulse may overflow, and then counts as a fault
        chunks = np.array_split(pulses, -(-len(pulses) // _ROWS_AT_ONCE))
        deviations = (scorer.scaling.deviations(chunk).astype(np.float32) for chunk in chunks)
        return np.hstack([scorer.tests(each)[0] for each in deviations])


def _held_out_tests(
    pulses: np.ndarray, kept: np.ndarray, hidden: fitting.Hidden | None, progress: Progress
) -> tuple[np.ndarray, Scorer]:
    """Each stretch is tested by a scorer fitted on the others. Also gives the last such scorer."""
    tests = []
    for number, fold in enumerate(_folds(len(pulses))):
        progress(number / _FOLDS, "Testing on pulses left out")
        others = kept.copy()
        others[fold] = False
        scorer = fitting.fit_scorer(pulses[others], hidden)
        tests.append(_tests(scorer, pulses[fold]))
    return np.hstack(tests), scorer


def _find_normal(pulses: np.ndarray, progress: Progress) -> np.ndarray:
    """The second round lets back in what only the narrow first guess found strange."""
    kept = central_pulses(pulses)
    for start in (0.0, 0.5):
        tests, _ = _held_out_tests(pulses, kept, None, part_of(progress, start, start + 0.5))
        kept = ~find_faults(tests)
    return kept


def _fit_and_calibrate(
    normal: np.ndarray, seed: int, progress: Progress
) -> tuple[Scorer, Scorer, np.ndarray]:
    """The scorer, its stand-in that never saw the newest stretch, and the held-out scores."""
    hidden = fitting.fit_hidden(normal[: _folds(len(normal))[-1][0]], seed)
    tests, stand_in = _held_out_tests(normal, np.ones(len(normal), bool), hidden, progress)
    levels = fit_levels(tests)
    scorer = fitting.fit_scorer(normal, hidden)._replace(levels=levels)
    return scorer, stand_in, levels.apply(tests).max(axis=0).astype(float)


def _figures(normal: np.ndarray, faults: np.ndarray, threshold: float) -> dict[str, Any]:
    found = curves(normal, faults)
    return {
        "roc_auc": found.roc_auc,
        "pr_auc": found.pr_auc,
        "best_f1": found.best_f1,
        "normal_alarming": float(np.mean(normal > threshold)),
        "faults_alarming": float(np.mean(faults > threshold)),
    }


def _settings(options: Options, signals: list[str], samples: int) -> dict[str, Any]:
    return options.sensitivity._asdict() | {
        "layout": LAYOUT,
        "signals": signals,
        "samples": samples,
        "rate_hz": options.rate_hz,
        "mixed_pairs": options.mixed_pairs,
        "source": options.source,
    }


def _notes(validation: dict[str, Any], stride: int) -> list[str]:
    corrupt = validation["corrupt"]
    kinds = ", ".join(f"{count} {kind}" for kind, count in corrupt.items())
    notes = [
        f"Learned from {validation['pulses_used']:,} of {validation['pulses_given']:,} pulses.",
        f"Dropped {sum(corrupt.values())} corrupt pulses" + (f" ({kinds})." if kinds else "."),
        f"Left out {validation['left_out_as_faults']} that look like faults.",
    ]
    return notes + [f"Took one pulse in {stride}, to bound the memory."] * (stride > 1)
