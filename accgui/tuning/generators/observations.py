"""A run's data as arrays, with the knobs scaled to the unit box."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from accgui.records.runs import Evaluation, Status
from accgui.tuning.vocs import Vocs

LOST_BEAM = "lost_beam"
"""An optional column: true where a setting lost the beam."""

_SAME_PLACE = 0.05  # of a range


def as_frame(vocs: Vocs, rows: Sequence[Evaluation]) -> pd.DataFrame:
    """A row for each evaluation. Outputs that were not measured well are NaN."""
    knobs = list(vocs.variables)
    names = list(dict.fromkeys([*knobs, *vocs.outputs]))
    table = np.array([[row[name] for name in names] for row in rows]).reshape(-1, len(names))
    table[np.array([not row.is_measured for row in rows], bool), len(knobs) :] = np.nan
    is_lost = np.array([row.status is Status.LOST_BEAM for row in rows], bool)
    # A latched interlock outlasts the retreat, so it shows as failures in one place.
    failed = np.flatnonzero([row.status is Status.FAILED for row in rows])
    places = table[failed, : len(knobs)] / np.ptp(list(vocs.variables.values()), axis=1)
    neighbours = (np.abs(places[:, None] - places).max(-1, initial=0) < _SAME_PLACE).sum(1)
    is_lost[failed[neighbours > 1]] = True
    return pd.DataFrame(table, columns=names).assign(**{LOST_BEAM: is_lost})


class Observations:
    def __init__(self, vocs: Vocs, frame: pd.DataFrame) -> None:
        self.vocs = vocs
        self.knobs = list(vocs.variables)
        self._low, self._high = np.array(list(vocs.variables.values())).T
        settings = self._to_unit(np.column_stack([frame[n].to_numpy(float) for n in self.knobs]))
        outputs = {name: frame[name].to_numpy(float) for name in vocs.outputs}
        self.is_complete = np.isfinite(np.column_stack([settings, *outputs.values()])).all(1)
        self.x = settings[self.is_complete]
        self.y = {name: values[self.is_complete] for name, values in outputs.items()}
        is_lost = frame[LOST_BEAM].eq(True).to_numpy() if LOST_BEAM in frame else slice(0)
        self.lost = settings[is_lost]
        self.margins = {name: -vocs.excess(name, self.y[name]) for name in vocs.constraints}
        """Positive where the constraint is met."""

    @cached_property
    def is_feasible(self) -> np.ndarray:
        return np.all([np.ones(len(self.x)), *(m >= 0 for m in self.margins.values())], axis=0)

    def is_same(self, other: "Observations") -> bool:
        pairs = [(self.x, other.x), (self.lost, other.lost)]
        return self.vocs == other.vocs and all(
            np.array_equal(*pair) for pair in [*pairs, *((self.y[n], other.y[n]) for n in self.y)]
        )

    def point(self, setting: Mapping[str, float]) -> np.ndarray:
        return self._to_unit(np.array([setting[name] for name in self.knobs]))

    def setting(self, point: np.ndarray) -> dict[str, float]:
        values = self._low * (1 - point) + self._high * point  # exact at both bounds
        return dict(zip(self.knobs, values.tolist(), strict=True))

    def _to_unit(self, values: np.ndarray) -> np.ndarray:
        return (values - self._low) / (self._high - self._low)
