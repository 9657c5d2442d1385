"""A calibration in words."""

import math

from accgui.formatting import quantity
from accgui.records.wording import counted
from accgui.twin.calibration.report import FittedError, Knowledge, Report

_MOST_NAMED = 3


def verdict(report: Report) -> tuple[str, str]:
    """How well the twin fits, and the tone to say it in."""
    if not report.shots:
        return "No readings yet: this is the design. Follow the machine, or choose a run.", ""
    if report.worst_miss:
        name, share = report.worst_miss
        text = f"▲ The twin predicts badly: its physics misses {name} by {_percent(share)}."
        return f"{text} Check the lattice.", "warning"
    basis = f"Fitted to {counted(report.shots, 'shot')} at {counted(report.settings, 'setting')}"
    misses = f"{_percent(report.misfit)} off, where the design is {_percent(report.design_misfit)}"
    return f"{basis}: {misses} off.", ""


def findings(report: Report) -> str:
    errors = sorted(report.errors, key=lambda error: -abs(error.value) / (error.half_width or 1))
    found = [
        f"{error.title.removesuffix(' scale')} is reversed"
        if error.is_reversed
        else f"{error.title} {amount(error)}"
        for error in errors
        if error.is_significant
    ]
    entangled = sum(error.knowledge is Knowledge.ENTANGLED for error in errors)
    first = f"Found: {'; '.join(found[:_MOST_NAMED])}." if found else "No error stands out yet."
    return f"{first} {entangled} errors cannot be told apart from others." if entangled else first


def in_order(report: Report) -> list[FittedError]:
    """The best known first. It holds still as the fit wanders."""
    return sorted(report.errors, key=lambda e: (not e.is_reversed, e.knowledge.value))


def amount(error: FittedError) -> str:
    if error.knowledge is Knowledge.UNFELT:
        return "–"
    places = max(0, 1 - math.floor(math.log10(error.half_width or 1)))
    text = f"{error.value:+z.{places}f} ± {error.half_width:.{places}f} {error.unit}"
    return text.replace("-", "−").rstrip()


def prior(error: FittedError) -> str:
    low, high = error.prior
    start = "± " if math.isclose(-low, high) else f"{quantity(low, digits=2)} … +"
    return start + quantity(high, error.unit, 2)


def knowledge(error: FittedError) -> str:
    if error.is_reversed:
        return "▲ Reversed: check its polarity"
    return {
        Knowledge.MEASURED: "Differs from design" if error.is_significant else "As designed",
        Knowledge.ENTANGLED: f"Cannot be told from {', '.join(error.partners)}",
        Knowledge.WEAK: "These readings say little about it",
        Knowledge.UNFELT: "No reading depends on it",
    }[error.knowledge]


def _percent(share: float) -> str:
    return quantity(100 * share, "%", 2) if share >= 1e-3 else "under 0.1 %"
