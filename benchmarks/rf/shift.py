"""False alarms in a shift of normal pulses: python -m benchmarks.rf.shift [MILLIONS]"""

import sys
import time

import numpy as np

from accgui.plugins.simulator.cavity import CavitySource
from accgui.rf.alarms import Judge
from accgui.rf.detector import Detector
from accgui.rf.training import train
from benchmarks.rf.faults import SPEC

_BATCH = 500

if __name__ == "__main__":
    source = CavitySource(SPEC, np.random.default_rng(30))
    detector = Detector(train(source.pulses(4000, [])))
    judge = Judge(detector, detector.chance)
    alarms, drifts, highest = 0, 0, 0.0
    for million in range(1, 1 + int(sys.argv[1] if sys.argv[1:] else 30)):
        for _ in range(1_000_000 // _BATCH):
            scores, states = judge.judge(source.pulses(_BATCH, []))
            alarms += np.count_nonzero(states)
            drifts += judge.is_drifting
            highest = max(highest, scores.max())
        print(
            f"{million} million pulses: {alarms} false alarms, {drifts} drift flags, highest score "
            f"{highest:.2f}, threshold {judge.threshold:.2f}, CPU {time.process_time():.0f} s",
            flush=True,
        )
