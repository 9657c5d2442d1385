"""The table that `accgui rf score` writes."""

from pathlib import Path

import numpy as np
import pandas as pd

from accgui.records.tables import write_table
from accgui.rf.alarms import Judge
from accgui.rf.detector import Detector
from accgui.rf.layout import Recording
from accgui.rf.states import State


def write_scores(detector: Detector, recording: Recording, chance: float, out: Path) -> int:
    """A row a pulse. Whatever is not normal is an alarm here. Returns their number."""
    scores, states = Judge(detector, chance).judge(recording.pulses)
    names = np.array([state.text for state in State])
    columns = {"pulse": np.arange(len(scores)), "time": recording.times, "score": scores}
    columns |= {"alarm": (states != State.NORMAL).astype(int), "state": names[states]}
    write_table(pd.DataFrame({k: v for k, v in columns.items() if v is not None}), out)
    return int(np.count_nonzero(states))
