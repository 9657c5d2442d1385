"""A writer's turn at the gate: the only code that sends a write to a machine."""

import getpass
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager
from types import TracebackType
from typing import TYPE_CHECKING, Self

from accgui.errors import AccguiError, MachineError, describe
from accgui.machine.backend import Backend
from accgui.machine.machine import POLL_S, KnobLostError, Setting, Travel
from accgui.machine.ramps import next_step
from accgui.records.journal import Outcome, Write

if TYPE_CHECKING:
    from accgui.machine.gate import WriteGate


class GateClosedError(MachineError):
    """The gate is not armed, or the writer's turn was taken away."""


class OutsideChangeError(MachineError):
    """Somebody else has turned a knob."""


class Turn:
    """One writer's hold on the gate. Arming again does not revive a turn that has ended."""

    def __init__(
        self,
        gate: "WriteGate",
        backend: Backend,
        gate_lock: AbstractContextManager[bool],
        writer: str,
        run_id: int | None,
    ) -> None:
        self.writer = writer
        self.sent: Setting = {}
        """The last set-point sent to each knob; once confirmed, the one reached."""
        self._gate, self._backend, self._gate_lock = gate, backend, gate_lock
        self._machine = gate.machine
        self.run_id = run_id
        self._ended = threading.Event()
        self._why_ended = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.release()

    @property
    def has_ended(self) -> bool:
        return self._ended.is_set()

    def release(self) -> None:
        """Let the next writer in."""
        self._gate.give_back(self)

    def end(self, reason: str) -> None:
        """Send nothing more. Safe from any thread."""
        with self._gate_lock:
            self._why_ended = self._why_ended or reason
            self._ended.set()

    def require_open(self) -> None:
        if self._ended.is_set():
            raise GateClosedError(self._why_ended)

    def move(
        self,
        target: Mapping[str, float],
        why: str,
        expected: Mapping[str, float] | None = None,
        between_steps: Callable[[], object] = bool,
    ) -> Setting:
        """Ramp to `target`, and return the set-points reached.

        `expected` is where the caller believes the knobs to be: if they are elsewhere, nothing
        is overwritten. `between_steps` may raise to abandon the ramp.
        """
        self.require_open()
        if locked := sorted(set(target) - self._gate.armed_knobs):
            raise GateClosedError(f"{locked[0]} is not armed")
        try:
            return self._ramp(dict(target), why, dict(expected or {}), between_steps)
        except KnobLostError as error:
            self._gate.disarm(str(error))
            raise

    def _ramp(
        self, remaining: Setting, why: str, here: Setting, between_steps: Callable[[], object]
    ) -> Setting:
        watched = list({**here, **remaining})
        while True:
            travels = self._machine.travel(watched)
            now = self._machine.setpoints(watched)
            require_unmoved(here, now, travels)
            here = now
            remaining = {
                name: admitted
                for name, value in remaining.items()
                if (admitted := travels[name].admit(value)) != here[name]
            }
            if not remaining:
                return here
            for name in remaining:
                travels[name].require_writable()
                travels[name].admit(here[name])  # a ramp from outside the limits would leave them
            self._machine.require_readbacks(remaining)
            step = next_step(here, remaining, travels)
            reached = self._write(
                {n: v for n, v in step.items() if v != here[n]}, here, travels, why
            )
            remaining = {name: value for name, value in remaining.items() if step[name] != value}
            if remaining and all(reached[name] == here[name] for name in reached):
                raise self._fail(f"{next(iter(remaining))} does not follow its set-point")
            here |= reached
            if not remaining:
                return here
            between_steps()

    def _write(
        self, step: Setting, here: Setting, travels: Mapping[str, Travel], why: str
    ) -> Setting:
        """One step: journalled, then sent, then confirmed."""
        self.require_open()
        ids = dict(zip(step, self._announce(step, here, why), strict=True))
        outcomes: dict[int, tuple[Outcome, float | None]] = dict.fromkeys(
            ids.values(), (Outcome.NOT_SENT, None)
        )
        pending: dict[str, Future[None]] = {}
        try:
            for name, value in step.items():
                pending[name] = self._send(travels[name].knob.channel, value)
                self.sent[name] = value
                outcomes[ids[name]] = (Outcome.UNCONFIRMED, None)
            for name, value in self._confirmations(step, pending, travels):
                self.sent[name] = value
                outcomes[ids[name]] = (Outcome.CONFIRMED, value)
        except GateClosedError:
            raise
        except Exception as error:
            raise self._fail(describe(error)) from error
        finally:
            self._gate.journal.settle(outcomes)
        return {name: self.sent[name] for name in step}

    def _send(self, channel: str, value: float) -> Future[None]:
        with self._gate_lock:
            self.require_open()
            return self._backend.write(channel, value)

    def _announce(self, step: Setting, here: Setting, why: str) -> list[int]:
        spec = self._machine.spec
        who = f"{getpass.getuser()}: {self.writer}"
        writes = [
            Write(spec.name, name, spec.knobs[name].channel, here[name], to, who, why, self.run_id)
            for name, to in step.items()
        ]
        try:
            return self._gate.journal.announce(writes)
        except AccguiError as error:
            raise self._fail(
                f"a write could not be journalled, so it was not sent: {error}"
            ) from None

    def _confirmations(
        self, step: Setting, pending: dict[str, Future[None]], travels: Mapping[str, Travel]
    ) -> Iterable[tuple[str, float]]:
        """Each knob and its set-point, as its read-back arrives. A write is never repeated."""
        timeout_s = self._machine.spec.timeout
        deadline = time.monotonic() + timeout_s
        while pending:
            is_late = time.monotonic() > deadline
            completed = {name for name, future in pending.items() if future.done()}
            knobs = {name: travels[name].knob for name in pending}
            seen = self._machine.read(
                channel for k in knobs.values() for channel in (k.channel, k.readback) if channel
            )
            for name, knob in knobs.items():
                if name in completed and (refusal := pending[name].exception()):
                    raise MachineError(f"{name}: {describe(refusal)}")
                tolerance = max(knob.tolerance or 0, travels[name].rounding(step[name]))
                doubt = "" if name in completed else f"{knob.channel} is still busy"
                for channel in filter(None, (knob.channel, knob.readback)):
                    if not seen[channel].is_connected:
                        raise MachineError(f"{name} ({channel}) is {seen[channel].state}")
                    if not seen[channel].is_usable:
                        doubt = f"{channel} is {seen[channel].state}"
                    elif abs(seen[channel].value - step[name]) > tolerance:
                        doubt = f"{channel} reads {seen[channel].value:g}"
                if not doubt:
                    del pending[name]
                    yield name, seen[knob.channel].value
                elif is_late:
                    raise MachineError(
                        f"{name} was set to {step[name]:g}, but after {timeout_s:g} s {doubt}"
                    )
            # After a pause, what was sent is still followed to its end.
            if pending and not self._gate.is_armed:
                self.require_open()
            if pending:
                time.sleep(POLL_S)

    def _fail(self, reason: str) -> MachineError:
        self._gate.disarm(reason)
        return MachineError(reason)


def require_unmoved(expected: Setting, now: Setting, travels: Mapping[str, Travel]) -> None:
    for name, value in expected.items():
        if not travels[name].is_unmoved(value, now[name]):
            raise OutsideChangeError(
                f"{name} was turned from outside, from {value:g} to {now[name]:g}"
            )
