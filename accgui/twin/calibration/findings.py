"""The fitted errors with their uncertainties, and which of them the data cannot tell apart."""

from collections.abc import Mapping

import numpy as np

from accgui.twin.calibration.fit import Fit
from accgui.twin.calibration.report import FittedError, Knowledge, Report
from accgui.twin.calibration.unknowns import Unknown
from accgui.twin.surrogate.predictor import Z95

_WELL_KNOWN, _NARROWED = 0.15, 0.5  # of the prior's width
_ENTANGLED = 0.5  # the width if all other errors were known, over the width as it is
_LEAST_CORRELATION = 0.25
_MOST_PARTNERS = 3
_LENGTHS = ("offset", "misalignment", "monitor")
_WORDS = {"monitor": "offset", "misalignment": "offset", "zero": "zero point"}


def report_of(fit: Fit, knob_units: Mapping[str, str]) -> Report:
    unknowns, covariance = fit.physics.unknowns, fit.covariance
    widths = np.sqrt(covariance.diagonal())
    alone = 1 / np.sqrt(np.linalg.inv(covariance).diagonal())
    correlations = np.abs(covariance / np.outer(widths, widths)) - np.eye(len(widths))
    errors = []
    for number, each in enumerate(unknowns):
        closest = np.argsort(-correlations[number])[:_MOST_PARTNERS]
        closest = closest[correlations[number, closest] > _LEAST_CORRELATION]
        partners: tuple[str, ...] = ()
        knowledge = Knowledge.WEAK
        if max(_WELL_KNOWN, alone[number] / _ENTANGLED) < widths[number] and len(closest):
            knowledge, partners = Knowledge.ENTANGLED, tuple(_title(unknowns[n]) for n in closest)
        elif widths[number] < _NARROWED:
            knowledge = Knowledge.MEASURED
        deviate = float(fit.members[0, number])
        errors.append(_fitted(each, deviate, widths[number], knob_units, knowledge, partners))
    errors += [_fitted(each, 0, 1, knob_units, Knowledge.UNFELT) for each in fit.physics.unfelt]
    is_read = np.isfinite(fit.shots.values).any(0)
    settings = np.array([*fit.shots.settings.values()]).T[is_read]
    return Report(
        int(is_read.sum()),
        len(np.unique(settings, axis=0)),
        tuple(errors),
        float(fit.misfit_of(np.zeros(len(unknowns))).max()),
        float(fit.misfit.max()),
        fit.worst_miss,
    )


def _fitted(
    unknown: Unknown,
    deviate: float,
    width: float,
    knob_units: Mapping[str, str],
    knowledge: Knowledge,
    partners: tuple[str, ...] = (),
) -> FittedError:
    factor, unit = _display(unknown, knob_units)
    values = unknown.value(
        np.array([deviate - Z95 * width, deviate, deviate + Z95 * width, -Z95, Z95])
    )
    shown = factor * (np.expm1(values) if unknown.is_logarithm else values)
    low, value, high, prior_low, prior_high = shown.tolist()
    return FittedError(
        unknown.name,
        _title(unknown),
        unit,
        value,
        (high - low) / 2,
        (prior_low, prior_high),
        knowledge,
        is_significant=low * high > 0 and abs(value) > (high - low) / 2,
        is_reversed=bool(unknown.kind == "scale" and values[2] < -1),
        partners=partners,
    )


def _title(unknown: Unknown) -> str:
    kind, _, plane = unknown.kind.partition("_")
    return f"{unknown.place or 'Beam'} {_WORDS.get(kind, kind)} {plane}".rstrip()


def _display(unknown: Unknown, knob_units: Mapping[str, str]) -> tuple[float, str]:
    """The factor from SI, and the unit."""
    if unknown.kind.startswith(_LENGTHS):
        return 1e6, "µm"
    if unknown.kind.startswith("angle"):
        return 1e6, "µrad"
    return (1, knob_units.get(unknown.place, "")) if unknown.kind == "zero" else (100, "%")
