"""Which detector each cavity uses: its versions in the model store, learning, and rolling back."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from accgui.errors import InputError
from accgui.machine import MachineSpec
from accgui.machine.waveforms import WaveformSpec
from accgui.records.models import SHIPPED, ModelStore, StoredModel
from accgui.rf.alarms import DEFAULT_RATE_HZ, Sensitivity
from accgui.rf.detector import KIND, Detector, shape_text
from accgui.rf.layout import Options, may_mix_pairs
from accgui.workers import Progress, run_in_process, silent

SHIPPED_NAME = "simulated-cavity"
_AUC_MARGIN = 0.02
_ALARMING_MARGIN = 0.01
_LOADED: WeakValueDictionary[tuple[str, float], Detector] = WeakValueDictionary()
"""Cavities with the same model share one copy, which then stays in the processor's cache."""


class Version(NamedTuple):
    name: str
    number: int

    @property
    def path(self) -> Path:
        return ModelStore(KIND).path(self.name, self.number)

    def load(self) -> Detector:
        return Detector.load(self.path)

    @property
    def text(self) -> str:
        return "shipped model" if self.number == SHIPPED else f"model version {self.number}"


class Cavity(NamedTuple):
    machine: str
    name: str
    spec: WaveformSpec

    @property
    def model_name(self) -> str:
        return f"{self.machine} {self.name}"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.spec.signals), self.spec.samples

    @property
    def live_source(self) -> str:
        """On the card of a model that was learned from these very channels."""
        return f"live: {', '.join(self.spec.channel_names)}"

    def options(self, sensitivity: Sensitivity, rate_hz: float = 0.0, source: str = "") -> Options:
        rate_hz = self.spec.rate or rate_hz or DEFAULT_RATE_HZ
        mixed = may_mix_pairs(self.spec)
        return Options(self.spec.signals, sensitivity, rate_hz, mixed, source or self.live_source)

    def in_use(self) -> tuple[Version, Detector] | None:
        """Its own model, or else the shipped one if that takes pulses of this shape."""
        store = ModelStore(KIND)
        for name in (self.model_name, SHIPPED_NAME):
            if (model := store.load(name)) is not None:
                identity = model.card.data_hash, model.card.created
                detector = _LOADED.setdefault(identity, Detector(model))
                if name == self.model_name or detector.shape == self.shape:
                    return Version(name, store.in_use(name) or SHIPPED), detector
        return None

    def why_unfit(self, detector: Detector) -> str:
        """What rules a model out before any pulse is seen, or ""."""
        if detector.shape != self.shape:
            return f"it takes {shape_text(detector.shape)}"
        if may_mix_pairs(self.spec) and not detector.card.settings["mixed_pairs"]:
            return "channels without ids can mix two pulses, and it was not trained for that"
        return ""

    def versions(self) -> list[Version]:
        return [Version(self.model_name, n) for n in ModelStore(KIND).versions(self.model_name)]

    def add(self, model: StoredModel, previous: Version | None = None) -> Version:
        """Store a version without using it. The shipped one is copied first, to roll back to."""
        if problem := self.why_unfit(Detector(model)):
            raise InputError(f"the model does not fit {self.name}: {problem}")
        store = ModelStore(KIND)
        if previous is not None and previous.number == SHIPPED and not self.versions():
            store.add(self.model_name, previous.load().model)
        return Version(self.model_name, store.add(self.model_name, model))

    def use(self, version: Version) -> None:
        ModelStore(KIND).use(version.name, version.number)


def cavities_of(machine: MachineSpec) -> list[Cavity]:
    waveforms = machine.waveforms.items()
    return [Cavity(machine.name, name, spec) for name, spec in waveforms if spec.kind == "rf"]


def learn(
    cavity: Cavity,
    pulses: np.ndarray,
    options: Options,
    current: Version | None,
    progress: Progress = silent,
) -> tuple[Version, str]:
    """Train and store a version. It goes into use at once, unless the text says why not."""
    rival = current.load().model if current else None
    model = run_in_process("accgui.rf.training:train", pulses, options, rival, progress=progress)
    version = cavity.add(model, current)
    if not (reason := objection(model.card.validation)):
        cavity.use(version)
    return version, reason


def learn_from_file(
    cavity: Cavity, path: Path, options: Options, current: Version | None, progress: Progress
) -> tuple[Version, str]:
    recording = run_in_process("accgui.rf.recordings:read_in_job", path, cavity.shape)
    return learn(cavity, recording.pulses, replace(options, source=path.name), current, progress)


def objection(validation: dict[str, Any]) -> str:
    """Why a new model should not replace the one in use without an operator's word, or ""."""
    if not (rival := validation.get("rival")):
        return ""
    if not rival["accepts_them"]:
        return (
            "The model in use does not find these pulses normal. "
            "The new one would accept the drift or fault that they show."
        )
    if validation["roc_auc"] < rival["roc_auc"] - _AUC_MARGIN:
        return "The new model finds fewer of the staged faults than the one in use."
    if validation["normal_alarming"] > rival["normal_alarming"] + _ALARMING_MARGIN:
        return "The new model raises more false alarms than the one in use."
    return ""
