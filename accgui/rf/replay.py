"""Scored pulses to step through: an archived event, or a recorded file."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from accgui.errors import InputError
from accgui.rf.alarms import DEFAULT_RATE_HZ, Judge, Sensitivity
from accgui.rf.detector import Detector
from accgui.rf.events import Event, EventStore
from accgui.rf.history import ROWS, Trace, waterfall_row
from accgui.rf.layout import Options, Recording
from accgui.rf.library import Version
from accgui.rf.pulses import Pulses
from accgui.rf.recorder import alarming, worst_pulse
from accgui.rf.views import PulseView, view_pulse
from accgui.workers import Progress, run_in_process, silent

MOST_BYTES = 200_000_000


@dataclass(frozen=True)
class Replay:
    title: str
    remark: str
    pulses: Pulses
    detector: Detector | None
    threshold: float
    signals: Sequence[str]
    sample_period_s: float | None
    trace: Trace | None
    """Its times are the pulses' positions."""
    event: Event | None = None
    """None for a recording."""

    @property
    def alarms(self) -> np.ndarray:
        return np.flatnonzero(alarming(self.pulses.states))

    def view(self, position: int) -> PulseView:
        pulse = self.pulses.rows([position])
        return view_pulse(pulse, self.detector, self.signals, self.sample_period_s)


def replay_event(store: EventStore, number: int) -> Replay:
    event, pulses = store.event(number), store.clip(number)
    detector = None
    with contextlib.suppress(InputError):  # without its model, the pulses are still worth seeing
        detector = Version(*event.model).load() if event.model else None
    return Replay(
        f"Event {number} in {event.cavity}",
        "They lie around the event's first alarm.",
        *(pulses, detector, event.threshold, event.signals, event.sample_period_s),
        _trace(pulses, detector),
        event,
    )


def replay_file(
    path: Path, model: Version | None, sensitivity: Sensitivity, progress: Progress = silent
) -> Replay:
    """Judged by `model` if the file's pulses are of its kind, or else by the file's own bulk."""
    detector = model.load() if model else None
    recording: Recording = run_in_process(
        "accgui.rf.replay:read_for_replay", path, detector and detector.shape, progress=progress
    )
    values = recording.pulses
    rate_hz = recording.rate_hz or DEFAULT_RATE_HZ
    if model and detector and not all(map(detector.misfit, _stretches(values))):
        remark = f"Judged by the selected cavity's {model.text}."
    else:
        options = Options(recording.signals, sensitivity, rate_hz, source=path.name)
        trained = run_in_process("accgui.rf.training:train", values, options, progress=progress)
        detector = Detector(trained)
        remark = "No cavity's model was applied: normal was learned from the bulk of this file."
    progress(0.95, "Scoring")
    judge = Judge(detector, sensitivity.chance(rate_hz))
    positions = np.arange(len(values))
    stamps = positions / rate_hz if recording.times is None else recording.times
    pulses = Pulses(values, positions, stamps, *judge.judge(values))
    return Replay(
        path.name,
        " ".join([remark, *recording.notes]),
        *(pulses, detector, judge.threshold, detector.signals),
        recording.sample_period_s,
        _trace(pulses, detector),
    )


def read_for_replay(path: Path, shape: tuple[int, int] | None, progress: Progress) -> Recording:
    """Runs in a job's process, which keeps pandas out of the window's."""
    from accgui.rf.recordings import read_recording

    try:
        recording = read_recording(path, shape)
    except InputError:
        recording = read_recording(path)
    if recording.pulses.nbytes > MOST_BYTES:
        raise InputError(f"{path}: a replay holds 200 MB of pulses; use `accgui rf score` for more")
    return recording


def _stretches(values: np.ndarray) -> list[np.ndarray]:
    """A recording of a fault is normal only in places."""
    starts = np.linspace(0, max(0, len(values) - 20), 8).astype(int)
    return [values[start : start + 20] for start in starts]


def _trace(pulses: Pulses, detector: Detector | None) -> Trace | None:
    if detector is None:
        return None
    groups = np.array_split(np.arange(pulses.number), min(ROWS, pulses.number))
    rows = np.array([group[worst_pulse(pulses.rows(group))] for group in groups])
    waterfall = np.array(
        [waterfall_row(detector, pulses.values[n], pulses.states[n]) for n in rows]
    )
    return Trace(rows.astype(float), pulses.scores[rows], pulses.states[rows], waterfall)
