"""Predictions in words, the same in the panel and on the command line."""

import math

from accgui.formatting import quantity
from accgui.twin.surrogate.predictor import Z95, Predictor

_MOST_DIGITS = 7


def digits_for(value: float, doubt: float) -> int:
    """Significant digits of `value`, down to the second of `doubt`."""
    if not (0 < doubt < abs(value) < math.inf):
        return 2 if doubt else _MOST_DIGITS
    places = math.floor(math.log10(abs(value))) - math.floor(math.log10(doubt))
    return min(_MOST_DIGITS, places + 2)


def interval(mean: float, std: float, unit: str) -> str:
    """With the half-width of the 95 % interval."""
    half = Z95 * std
    return f"{quantity(mean, digits=digits_for(mean, half))} ± {quantity(half, unit, 2)}"


def signed(change: float, unit: str = "") -> str:
    return "+" * bool(change > 0) + quantity(change, unit)


def accuracy(model: Predictor) -> list[str]:
    held_out = model.held_out
    if held_out is None:
        return []
    return [
        f"{output.name}: mean error {quantity(error, output.unit, 2)} on held-out data, "
        f"{100 * coverage:.1f} % of it inside the 95 % interval."
        for output, error, coverage in zip(
            model.outputs, held_out.mean_error, held_out.coverage(), strict=True
        )
    ]
