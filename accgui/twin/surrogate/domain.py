"""Where a model was trained: not just the box around the samples, but the holes inside it.

A setting is trusted if it passes four tests. It is inside the box. The empty space around it is
no larger than that around the samples themselves. The same holds in each plane of two inputs,
because with many inputs all samples are far apart and a hole hides among them. And it keeps to any
linear relation that the samples obey, as when two magnets were only ever scanned together.
"""

import itertools
from collections.abc import Mapping
from typing import Self

import numpy as np
from scipy.spatial import KDTree

_CELLS = 96
_MOST_INPUTS_FOR_PLANES = 12
_THIN = 0.2
"""A direction is a relation if the samples spread along it by less than this of the widest."""
_BOX_SLACK = 0.01
_VOLUME_SLACK = 1.1
_PLANE_SLACK = 1.5
_LEAST_REACH = 0.03
"""Of the range. A smaller gap between dense samples is no hole."""


class Box:
    """The domain of samples that were spread on purpose over all of it."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays = arrays

    @classmethod
    def around(cls, settings: np.ndarray) -> Self:
        low, high = settings.min(0), settings.max(0)
        # The ends of a few samples fall short of the range that they were drawn from.
        slack = np.clip(3 / len(np.unique(settings, axis=0)), _BOX_SLACK, 0.08)
        # An input that never varied is trusted at that value alone.
        margin = np.where(high > low, slack * (high - low), 1e-5 * np.abs(low) + 1e-12)
        return cls({"least": low - margin, "most": high + margin, **cls._inside(settings)})

    def contains(self, settings: np.ndarray) -> np.ndarray:
        is_within = (settings >= self.arrays["least"]) & (settings <= self.arrays["most"])
        return np.asarray(is_within.all(1))

    @staticmethod
    def _inside(settings: np.ndarray) -> dict[str, np.ndarray]:
        return {}


class Domain(Box):
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__(arrays)
        self._tree = KDTree(arrays["points"])
        self._varies = arrays["gain"] > 0
        # The first neighbour is often a twin, and chance sways the distance to a later one less.
        self._neighbour = int(np.clip(self._tree.n // 50, 2, 4))
        self._largest_void = self._void_limit()
        self._planes = np.array(_planes(arrays["points"].shape[1]), dtype=int).reshape(-1, 2).T

    @staticmethod
    def _inside(settings: np.ndarray) -> dict[str, np.ndarray]:
        low, span = settings.min(0), np.ptp(settings, axis=0)
        gain = 1 / np.where(span > 0, span, np.inf)
        points = _distinct((settings - low) * gain)
        planes = [_occupied(points[:, list(pair)]) for pair in _planes(len(low))]
        return {
            "low": low,
            "gain": gain,
            "points": points.astype(np.float32),
            "planes": np.array(planes, dtype=bool).reshape(len(planes), _CELLS, _CELLS),
            **_relations(points),
        }

    def contains(self, settings: np.ndarray) -> np.ndarray:
        arrays, inside = self.arrays, super().contains(settings)
        unit = (np.where(inside[:, None], settings, arrays["low"]) - arrays["low"]) * arrays["gain"]
        cells = np.rint(unit.clip(0, 1) * (_CELLS - 1)).astype(int)
        first, second = self._planes
        inside &= arrays["planes"][np.arange(len(first)), cells[:, first], cells[:, second]].all(1)
        inside &= (np.abs((unit - arrays["centre"]) @ arrays["relations"]) <= 1).all(1)
        unit = unit[inside]
        nearest, reach = self._tree.query(unit, k=[1, self._neighbour], p=np.inf)[0].T
        is_crowded = self._void(unit, reach) <= self._largest_void
        inside[inside] = is_crowded | (nearest <= _LEAST_REACH)
        return inside

    def _void(self, centres: np.ndarray, reaches: np.ndarray) -> np.ndarray:
        """The volume of each cube that lies within the box.

        A mere distance would not do: it is largest in the corners, which would hide any hole.
        """
        centres, reaches = centres[:, self._varies].clip(0, 1), reaches[:, None]
        return (np.minimum(centres, reaches) + np.minimum(1 - centres, reaches)).prod(1)

    def _void_limit(self) -> float:
        some = self._tree.data[:: 1 + self._tree.n // 2000]
        voids = self._void(some, self._tree.query(some, k=self._neighbour + 1, p=np.inf)[0][:, -1])
        # Among few samples a void may fill most of the box, and the slack must not cover it all.
        usual = float(np.quantile(voids, 0.98))
        return 1 - (1 - usual) ** _VOLUME_SLACK


def domain_from(arrays: Mapping[str, np.ndarray]) -> Box:
    return Domain(arrays) if "points" in arrays else Box(arrays)


def _planes(inputs: int) -> list[tuple[int, int]]:
    has_planes = 2 < inputs <= _MOST_INPUTS_FOR_PLANES
    return list(itertools.combinations(range(inputs), 2)) if has_planes else []


def _distinct(points: np.ndarray) -> np.ndarray:
    """Repeats would make the samples look closer together than they are."""
    return points[np.sort(np.unique(points.round(3), axis=0, return_index=True)[1])]


def _reach(points: np.ndarray) -> float:
    """How far a trusted setting may be from a sample, in a plane."""
    if len(points) < 3:
        return _LEAST_REACH
    gaps = KDTree(points).query(points[:: 1 + len(points) // 2000], k=3)[0][:, 2]
    return max(_LEAST_REACH, _PLANE_SLACK * float(np.quantile(gaps, 0.98)))


def _occupied(points: np.ndarray) -> np.ndarray:
    points = _distinct(points)
    ticks = np.linspace(0, 1, _CELLS)
    centres = np.stack(np.meshgrid(ticks, ticks, indexing="ij"), axis=-1)
    reach = _reach(points)
    return np.isfinite(KDTree(points).query(centres, distance_upper_bound=reach)[0])


def _relations(points: np.ndarray) -> dict[str, np.ndarray]:
    """Directions in which the samples are thin, each scaled so that ±1 is its limit."""
    centre = points.mean(0)
    count, inputs = points.shape
    _, spreads, axes = np.linalg.svd(points - centre, full_matrices=False)
    # Few samples look thin by chance.
    thin = axes[(spreads < _THIN * spreads[0]) & (count >= 5 * inputs)].T
    limits = 1.25 * np.abs((points - centre) @ thin).max(0) + _LEAST_REACH
    return {"centre": centre, "relations": thin / limits}
