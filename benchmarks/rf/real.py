"""Public data: python -m benchmarks.rf.real ECG5000_TRAIN.tsv [CEBAF_CAPTURE...]"""

import sys
from pathlib import Path

import numpy as np

from accgui.rf.alarms import Judge
from accgui.rf.detector import Detector
from accgui.rf.layout import Options
from accgui.rf.recordings import read_recording
from accgui.rf.training import train
from benchmarks.rf import peers
from benchmarks.rf.detection import auc


def _methods(normal: np.ndarray, detector: Detector) -> list[peers.Score]:
    return [detector.score, peers.pca(normal), peers.recipe(normal)]


def heartbeats(path: Path) -> None:
    """Each fifth of the normal beats is held out in turn."""
    table = np.loadtxt(path)
    normal, others = table[table[:, 0] == 1, None, 1:], table[table[:, 0] != 1, None, 1:]
    areas, alarms, spoiled_areas = [], [], []
    for fold in np.array_split(np.arange(len(normal)), 5):
        rest = np.delete(normal, fold, axis=0)
        detector = Detector(train(rest))
        areas.append(
            [auc(score(normal[fold]), score(others)) for score in _methods(rest, detector)]
        )
        both = detector.score(normal[fold]), detector.score(others)
        alarms.append([np.mean(scores > detector.threshold) for scores in both])
        rest[::40] = others[len(areas) :: 30][: len(rest[::40])]
        spoiled = Detector(train(rest))
        spoiled_areas.append(auc(spoiled.score(normal[fold]), spoiled.score(others)))
    print(f"With abnormal beats as 2.5 % of the training: AUC {np.mean(spoiled_areas):.4f}")
    print("ECG5000 AUC of accgui, PCA and the recipe:", np.mean(areas, axis=0).round(4))
    print("  accgui by fold:", np.array(areas)[:, 0].round(4))
    print("  share of normal and other beats that alarm by default:", np.mean(alarms, 0).round(3))


def trip(path: Path) -> None:
    """Learns from the first two thirds of the time before the trip, which is at time 0."""
    recording = read_recording(path)
    before = int(np.sum(recording.times <= 0)) - 1  # the windows that end before the trip
    mean, spread = (f(recording.pulses[:before], (0, 2), keepdims=True) for f in (np.mean, np.std))
    learned = 2 * before // 3
    detector = Detector(train(recording.pulses[:learned], Options(recording.signals)))
    alarms = np.flatnonzero(Judge(detector, detector.chance).judge(recording.pulses)[1])
    print(f"{path.name}: {len(alarms)} alarms, from window {alarms[0]}; the trip is in {before}")
    scaled = (recording.pulses - mean) / np.where(spread > 0, spread, 1)
    peer_scores = [score(scaled) for score in _methods(scaled[:learned], detector)[1:]]
    all_scores = [detector.score(recording.pulses), *peer_scores]
    print("  AUC:", [auc(scores[learned:before], scores[before:]) for scores in all_scores])


if __name__ == "__main__":
    heartbeats(Path(sys.argv[1]))
    for capture in sys.argv[2:]:
        trip(Path(capture))
