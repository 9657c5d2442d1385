"""Numbers as people read them."""

import math


def quantity(value: float | None, unit: str = "", digits: int = 3) -> str:
    """`digits` significant digits and the unit. A missing value is a dash."""
    if value is None or not math.isfinite(value):
        return "–"
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits}g}")))) if value else digits
    if -4 <= magnitude < 7:
        text = f"{value + 0.0:.{max(0, digits - 1 - magnitude)}f}"
    else:
        text = f"{value:.{digits - 1}e}"
    return f"{text.replace('-', '−')} {unit}".rstrip()


def setpoint(value: float | None, limits: tuple[float, float], unit: str = "") -> str:
    """Enough decimals to resolve a ten-thousandth of the knob's range, whatever its offset."""
    if value is None or not math.isfinite(value):
        return "–"
    places = decimals(limits)
    number = f"{round(value, places) + 0.0:.{places}f}".replace("-", "−")
    return f"{number} {unit}".rstrip()


def decimals(limits: tuple[float, float]) -> int:
    return max(0, 4 - math.floor(math.log10(limits[1] - limits[0] or 1)))


def with_unit(name: str, unit: str) -> str:
    """An axis label or column heading."""
    return f"{name} ({unit})" if unit else name
