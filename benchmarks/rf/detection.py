"""Faint and gross faults: python -m benchmarks.rf.detection [CONDITION] [SEED]"""

import sys

import numpy as np
from sklearn.metrics import roc_auc_score

from accgui.plugins.simulator.faults import Fault
from accgui.rf.alarms import Judge
from accgui.rf.detector import Detector
from accgui.rf.training import train
from benchmarks.rf import faults, peers
from benchmarks.rf.conditions import CONDITIONS

_GROSS = (Fault.QUENCH, Fault.DETUNING, Fault.MULTIPACTING)


def auc(normal: np.ndarray, faulty: np.ndarray) -> float:
    return roc_auc_score([0] * len(normal) + [1] * len(faulty), np.r_[normal, faulty])


def main(condition: str = "simulator", seed: str = "1") -> None:
    rng = np.random.default_rng(int(seed))
    source = CONDITIONS[condition](faults.SPEC, rng)
    training, normal = source.pulses(4000, []), source.pulses(50_000, [])
    detector = Detector(train(training))
    methods = {"accgui": detector.score, "PCA": peers.pca(training)}
    if condition == "simulator":
        methods["recipe"] = peers.recipe(training)
    on_normal = [score(normal) for score in methods.values()]
    limits = np.quantile(on_normal, 0.999, axis=1, keepdims=True)
    print(f"{condition}: % missed at 1 false alarm in 1,000", *methods, sep="\t")
    missed = {}
    for name, shape in (faults.DESIGN | faults.HELD_OUT).items():
        pulses = faults.faint(shape, 2000, source, rng)
        missed[name] = 100 * np.mean([score(pulses) for score in methods.values()] <= limits, 1)
    for name, kinds in (("held out", faults.HELD_OUT), ("all", list(missed))):
        missed[name] = np.mean([missed[kind] for kind in kinds], axis=0)
    for name, shares in missed.items():
        ratio = f"{shares[0] / shares[1]:.2f} × PCA"
        print(f"{name:14}", *(f"{share:.1f}" for share in shares), ratio, sep="\t")
    for fault in _GROSS:
        pulses = source.pulses(500, [fault])
        areas = [
            auc(n, score(pulses)) for n, score in zip(on_normal, methods.values(), strict=True)
        ]
        alarming = np.mean(detector.score(pulses) > detector.threshold)
        print(f"gross {fault} AUC", *(f"{a:.4f}" for a in areas), f"{alarming:.0%} alarm", sep="\t")
    states = Judge(detector, detector.chance).judge(normal)[1]
    print(f"False alarms at the default threshold: {np.count_nonzero(states)} in {len(normal):,}")


if __name__ == "__main__":
    main(*sys.argv[1:])
