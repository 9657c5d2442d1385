"""Watches one cavity: assembles its pulses, judges them, and keeps its events and history."""

import collections
import math
import time
from collections.abc import Sequence

import numpy as np

from accgui.errors import InputError
from accgui.machine.waveforms import ArrayUpdate
from accgui.rf.alarms import DEFAULT_RATE_HZ, Judge
from accgui.rf.assembly import Assembler
from accgui.rf.detector import Detector
from accgui.rf.events import Event, EventStore
from accgui.rf.explain import explain, plain_text
from accgui.rf.history import History, RecentPulses
from accgui.rf.kinds import signature
from accgui.rf.library import Cavity, Version
from accgui.rf.pulses import Pulses
from accgui.rf.recorder import Recorder
from accgui.rf.settings import Settings
from accgui.rf.states import State
from accgui.rf.trial import Trial
from accgui.rf.views import CavityStatus, PulseView, view_pulse

_SILENCE_S = 2.0
_SILENT_PERIODS = 5
_LONGEST_ROUND_S = 5.0
_RATE_SPAN_S = 5.0


class CavityWatch:
    def __init__(self, cavity: Cavity, store: EventStore, settings: Settings) -> None:
        self.cavity = cavity
        self.recorder = Recorder(store, self._describe)
        self.history = History()
        self.recent = RecentPulses()
        self.settings = settings
        self.is_connected = False
        self._assembler = Assembler(cavity.spec)
        self._arrivals: collections.deque[tuple[float, int]] = collections.deque(maxlen=200)
        self._scored = 0
        self._taken_at = 0.0
        self._is_off = False
        self._judge: Judge | None = None
        self._judged_rate_hz = 0.0
        self.load_model()

    @property
    def detector(self) -> Detector | None:
        return self._judge.detector if self._judge else None

    @property
    def rate_hz(self) -> float:
        if len(self._arrivals) < 2:
            return 0.0
        newest = self._arrivals[-1][0]
        recent = [each for each in self._arrivals if each[0] >= newest - _RATE_SPAN_S]
        (start, _), *others = recent if len(recent) > 1 else list(self._arrivals)[-2:]
        return sum(count for _, count in others) / max(newest - start, 1e-3)

    def load_model(self) -> None:
        self._judge = None
        self._trial: Trial | None = None
        self._model: tuple[Version, Detector] | None = None
        try:
            self._model = self.cavity.in_use()
        except InputError as error:
            self._remark = str(error)
            return
        if self._model is None:
            self._remark = "No model yet"
        elif problem := self.cavity.why_unfit(self._model[1]):
            self._refuse(problem)
        elif self._model[1].card.settings["source"] == self.cavity.live_source:
            self._adopt("")
        else:
            self._trial, self._remark = Trial(self._model[1]), "Checking that the model fits"

    def configure(self, settings: Settings) -> None:
        is_changed = settings.sensitivity != self.settings.sensitivity
        self.settings = settings
        if is_changed and self._judge:
            self._adopt(self._remark)

    def take(self, updates: Sequence[ArrayUpdate], now: float) -> None:
        """`now` is monotonic."""
        self._taken_at = now
        if updates and (pulses := self._assembler.add(updates)) is not None:
            self._arrivals.append((now, pulses.number))
            rate_hz = self.cavity.spec.rate or self.rate_hz
            self.recent.add(pulses.values, now, self.settings.learn_span_s, rate_hz)
            if self._trial:
                pulses = self._run_trial(self._trial, pulses, now)
            self._score(pulses, rate_hz)
            self.recorder.record(pulses, time.time())
            self.history.add(pulses, self.detector, now)
        self.recorder.tick(time.time(), not self._is_silent(now))

    def status(self, now: float) -> CavityStatus:
        channels = ", ".join(self.cavity.spec.channel_names)
        return CavityStatus(
            self.cavity.name,
            self._state(now),
            self.recorder.is_latched,
            self.recorder.event,
            0.0 if self._is_silent(now) else self.rate_hz,
            self._scored,
            self._assembler.lost,
            self._judge.threshold if self._judge else math.nan,
            self._model[0] if self._judge and self._model else None,
            self._remark if self.is_connected else f"No answer from {channels}",
        )

    def view(self) -> PulseView | None:
        spec, pulse = self.cavity.spec, self.history.shown
        if pulse is None:
            return None
        return view_pulse(pulse, self.detector, spec.signals, spec.sample_period)

    def _refuse(self, problem: str) -> None:
        assert self._model is not None
        self._remark = f"The {self._model[0].text} does not fit these pulses: {problem}"

    def _adopt(self, remark: str) -> None:
        assert self._model is not None
        self._judged_rate_hz = self.cavity.spec.rate or self.rate_hz or DEFAULT_RATE_HZ
        chance = self.settings.sensitivity.chance(self._judged_rate_hz)
        self._judge, self._remark = Judge(self._model[1], chance), remark

    def _run_trial(self, trial: Trial, pulses: Pulses, now: float) -> Pulses:
        assert self._model is not None
        passed = trial.add(pulses, now)
        if passed is not None:
            self._trial = None
            source = self._model[1].card.settings["source"] or "other pulses"
            self._adopt(f"Learned from {source}, and found to fit")
        elif trial.problem:
            self._refuse(trial.problem)
        return pulses if passed is None else passed

    def _score(self, pulses: Pulses, rate_hz: float) -> None:
        """Fills in their scores and states."""
        is_malformed = pulses.states == State.WRONG_LENGTH
        if self._judge is None:
            is_finite = np.isfinite(pulses.values).all(axis=(1, 2))
            pulses.states[:] = np.where(is_finite, State.NO_MODEL, State.NOT_A_NUMBER)
        else:
            if rate_hz and not 0.5 < rate_hz / self._judged_rate_hz < 2:
                self._adopt(self._remark)
            pulses.scores[:], pulses.states[:] = self._judge.judge(pulses.values)
            self._scored += pulses.number - int(is_malformed.sum())
        pulses.states[is_malformed] = State.WRONG_LENGTH
        self._is_off = pulses.states[-1] == State.RF_OFF

    def _is_silent(self, now: float) -> bool:
        """A frozen IOC stays connected for over half a minute."""
        if not self._arrivals:
            return True
        rate_hz = self.cavity.spec.rate or self.rate_hz or 1.0
        # A round that is merely late, on a busy computer, has pulses waiting for it.
        looked_at = max(self._taken_at, now - _LONGEST_ROUND_S)
        return looked_at - self._arrivals[-1][0] > max(_SILENCE_S, _SILENT_PERIODS / rate_hz)

    def _state(self, now: float) -> State:
        if not self.is_connected:
            return State.DISCONNECTED
        if self._is_silent(now):
            return State.NO_PULSES
        if self.recorder.is_active and self.recorder.event:
            return self.recorder.event.state
        if self._judge is None:
            return State.NO_MODEL
        if self._is_off:
            return State.RF_OFF
        return State.DRIFT if self._judge.is_drifting else State.NORMAL

    def _describe(self, pulse: Pulses, now: float) -> Event:
        spec, state = self.cavity.spec, State(pulse.states[0])
        text, form = plain_text(state), [10.0 * state]
        if self._judge:
            found = explain(self._judge.detector, pulse.values[0], state, spec.sample_period)
            text, form = found.text, [float(value) for value in signature(found, state)]
        return Event(
            *(self.cavity.machine, self.cavity.name, now, now, state, text),
            threshold=self._judge.threshold if self._judge else math.nan,
            signals=list(spec.signals),
            sample_period_s=spec.sample_period,
            model=self._model[0] if self._judge and self._model else None,
            signature=form,
        )
