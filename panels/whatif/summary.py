"""The panel's answer in words."""

import numpy as np

from accgui.formatting import quantity
from accgui.panels.whatif.scene import Answer
from accgui.records.wording import shortened
from accgui.twin.surrogate.predictor import Z95
from accgui.twin.surrogate.wording import digits_for, interval, signed

_MOST_OUTPUTS = 3
_BETWEEN = "     "


def shown_outputs(answer: Answer) -> range:
    """The first few, or as many around the chosen one. The Scenarios tab lists them all."""
    count = len(answer.scene.subject.outputs)
    first = max(0, answer.scene.focus + 1 - _MOST_OUTPUTS)
    return range(first, min(count, first + _MOST_OUTPUTS))


def predictions(answer: Answer) -> str:
    outputs, here = answer.scene.subject.outputs, answer.here
    text = _BETWEEN.join(
        f"{shortened(outputs[n].name, 16)} {interval(here.mean[n], here.std[n], outputs[n].unit)}"
        for n in shown_outputs(answer)
    )
    return text if here.in_domain else f"Untrusted: {text}"


def detail(answer: Answer) -> str:
    trust = (
        "Inside the trusted region; ± is the 95 % interval."
        if answer.here.in_domain
        else "The model has seen nothing like this setting, so the interval may not hold."
    )
    return f"{_change(answer)} {trust}"


def _change(answer: Answer) -> str:
    subject = answer.scene.subject
    if answer.now is None:
        return "Waiting for the machine." if subject.link else "Not a model of the open machine."
    if answer.scene.is_at_now:
        return "This is the machine's present setting: drag a knob."
    changes = []
    for number in shown_outputs(answer):
        output, before = subject.outputs[number], answer.now.mean[number]
        change = answer.here.mean[number] - before
        has_share = output.low > 0 and abs(change) < 10 * before and output.unit != "%"
        share = f" ({100 * change / before:+.0f} %)".replace("-", "−") if has_share else ""
        changes.append(f"{output.name} {signed(change, output.unit)}{share}")
    return f"From now: {', '.join(changes)}."


def comparison(answer: Answer, tracked: np.ndarray) -> tuple[str, bool]:
    """Tracking beside the prediction, and whether it lies within every interval."""
    lines, agrees = ["Full tracking gives:"], True
    for number in np.flatnonzero(np.isfinite(tracked)):
        output, half = answer.scene.subject.outputs[number], Z95 * answer.here.std[number]
        is_inside = bool(abs(tracked[number] - answer.here.mean[number]) <= half)
        value = quantity(tracked[number], output.unit, digits_for(tracked[number], half))
        lines.append(f"{output.name} {value}, {'within' if is_inside else 'OUTSIDE'} the interval")
        agrees &= is_inside
    if len(lines) == 1:
        return "Full tracking gives no readings: the beam is lost.", False
    return "\n".join(lines), agrees
