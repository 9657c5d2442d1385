"""Suggestions from three labels a kind: python -m benchmarks.rf.kinds"""

from collections import Counter

import numpy as np

from accgui.plugins.simulator.cavity import CavitySource
from accgui.rf.explain import explain
from accgui.rf.kinds import Classifier, signature
from accgui.rf.library import SHIPPED_NAME, Version
from accgui.rf.states import State
from benchmarks.rf import faults

_LABELLED = ("quench", "detuning", "multipacting")

if __name__ == "__main__":
    rng, detector = np.random.default_rng(0), Version(SHIPPED_NAME, 0).load()
    source = CavitySource(faults.SPEC, rng)
    forms = {}
    for kind, shape in (faults.DESIGN | faults.HELD_OUT).items():
        pulses = faults.faint(shape, 300, source, rng)
        alarming = pulses[detector.score(pulses) > detector.threshold]
        forms[kind] = [signature(explain(detector, p, State.FAULT), State.FAULT) for p in alarming]
    answers = {kind: Counter() for kind in forms}
    for first in range(0, 30, 3):
        labels = ((form, kind) for kind in _LABELLED for form in forms[kind][first : first + 3])
        classifier = Classifier(labels)
        for kind, examples in forms.items():
            answers[kind].update(map(classifier.suggest, examples[30:]))
    for kind, counts in answers.items():
        print(f"{kind:14}", *(f"{k} {n / counts.total():.0%}" for k, n in counts.most_common()))
