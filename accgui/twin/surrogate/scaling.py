"""Chooses how inputs and outputs are scaled, in ways that outliers do not upset."""

import numpy as np

_SIZE_RATIO = 3.0
_SATURATED = 0.03


def scaling(x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> dict[str, np.ndarray]:
    centre, scale, typical_size = np.array([_warp(column[np.isfinite(column)]) for column in y.T]).T
    varies = np.ptp(x, axis=0) > 0
    return {
        "x_centre": x.mean(0),
        "x_gain": varies / np.where(varies, x.std(0), 1),
        "y_centre": centre,
        "y_scale": scale,
        "y_floor": -_ceilings(-y, groups),
        "y_ceiling": _ceilings(y, groups),
        "typical_size": typical_size.astype(np.float32),
    }


def warp(arrays: dict[str, np.ndarray], y: np.ndarray) -> np.ndarray:
    return np.arcsinh((y - arrays["y_centre"]) / arrays["y_scale"])


def _ceilings(y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Where each output saturates, as a transmission does at 100 %: infinite if it does not."""
    highest = np.nanmax(y, axis=0)
    settings = np.array([len(np.unique(groups[reaches])) for reaches in (y == highest).T])
    return np.where(settings >= max(3, _SATURATED * groups.max()), highest, np.inf)


def _warp(values: np.ndarray) -> tuple[float, float, float]:
    """The centre, the scale and, for a size, its usual value in units of that scale."""
    lowest, low, middle, high, highest = np.quantile(values, [0.02, 0.1, 0.5, 0.9, 0.98])
    # A value far below zero among positive ones marks a failure, as −999 does.
    is_positive = high > 0 and ((values >= 0) | (values < -5 * high)).all()
    if is_positive and highest > _SIZE_RATIO * lowest:
        scale = max(low, 1e-3 * high, 0.1 * middle if low > 0 else 0.1 * high)
        return 0.0, scale, max(middle / scale, 1.0)
    return middle, (high - low) or values.std() or 1e-9 * abs(middle) or 1e-12, 0.0
