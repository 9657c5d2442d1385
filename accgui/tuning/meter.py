"""Takes a routine's measurements, and raises when they forbid going on."""

import math
import statistics
from collections.abc import Callable

from accgui.errors import MachineError
from accgui.machine import HoldError, Machine, Reading, Setting
from accgui.machine.machine import require_usable
from accgui.tuning.decay import DecayChain, NetRate
from accgui.tuning.plan import net_names, reading_specs, recorded_outputs
from accgui.tuning.routine import Routine

_BEAM_OFF_HALF_LIVES = 3
_LONGEST_BEAM_OFF_S = 120


class CriticalError(MachineError):
    """A critical constraint is violated."""

    def __init__(self, message: str, values: dict[str, float]) -> None:
        super().__init__(message)
        self.values = values


def bystanders(routine: Routine, machine: Machine) -> list[str]:
    """The machine's other knobs and readings, which are recorded where that costs nothing."""
    names = [*machine.spec.knobs, *machine.spec.readings]
    return [n for n in names if n not in routine.vocs.variables and not machine.measures_on_demand]


class Meter:
    def __init__(self, routine: Routine, machine: Machine, wait: Callable[[float], None]) -> None:
        self._routine = routine
        self._machine = machine
        self._wait = wait
        spec = machine.spec
        self._needed = reading_specs(routine, spec, routine.vocs.outputs)
        self._critical = reading_specs(routine, spec, routine.critical)
        self._counters = reading_specs(routine, spec, list(routine.background))
        self._needed |= self._counters
        recorded = reading_specs(routine, spec, recorded_outputs(routine))
        self._extra = {name: entry for name, entry in recorded.items() if name not in self._needed}
        self._bystanders = reading_specs(routine, spec, bystanders(routine, machine))
        self._unawaited = self._bystanders.keys() - recorded.keys() - self._needed.keys()
        self._net_rates: dict[str, NetRate] = {}

    def glance(self, here: Setting) -> None:
        """Before a move: is all well right now?"""
        self._machine.require_permits()
        if self._machine.measures_on_demand:
            return
        seen = self._machine.read(spec.channel for spec in self._needed.values())
        readings = {n: require_usable(n, s, seen[s.channel]) for n, s in self._needed.items()}
        self._require_safe(self._extend(here, readings))

    def guard(self, here: Setting) -> None:
        """After a step of a ramp: the permits, and fresh critical constraints."""
        self._machine.require_permits()
        await_permit_scan = self._machine.next_permit_scan(self._wait)
        self.require_critical(here)
        await_permit_scan()
        self._machine.require_permits()  # one may have dropped during that wait

    def require_critical(self, here: Setting) -> None:
        """One unusable reading does not excuse another's violation."""
        readings = self._machine.fresh(self._critical, self._wait, optional=self._critical)
        values = self._extend(here, readings)
        self._require_safe(values)
        for name in self._critical.keys() - readings.keys():
            raise HoldError(f"{name} ({self._critical[name].channel}) has no fresh, usable value")
        _require_defined(values, [name for name in self._routine.critical if name in values])

    def measure(self, here: Setting) -> dict[str, float]:
        """Settle, then average fresh shots. Each single shot must meet the critical constraints."""
        self._subtract_backgrounds(self._machine.fresh(self._counters, self._wait))
        await_permit_scan = self._machine.next_permit_scan(self._wait)
        shots = []
        for number in range(self._routine.shots):
            if number == 0 or self._counters:  # a net rate needs time to build up
                self._wait(self._routine.settle)
            self._machine.require_permits()
            readings = self._shoot()
            shots.append(readings | self._subtract_backgrounds(readings))
            self._require_safe(self._extend(here, shots[-1]))
        await_permit_scan()
        self._machine.require_permits()
        means = {
            name: Reading(statistics.fmean(shot[name].value for shot in shots))
            for name in shots[0]
            if all(name in shot for shot in shots)
        }
        values = self._extend(here, means)
        self._require_safe(values)
        _require_defined(values, self._routine.vocs.outputs)
        return values

    def fit_backgrounds(self) -> None:
        """With the beam off: watch the counters decay."""
        backgrounds = self._routine.background
        slowest_s = max(max(entry.half_lives) for entry in backgrounds.values())
        duration_s = min(_BEAM_OFF_HALF_LIVES * slowest_s, _LONGEST_BEAM_OFF_S)
        count = max(entry.samples for entry in backgrounds.values())
        samples = []
        for number in range(count):  # closer at first, where the short-lived member shows
            self._wait(
                duration_s * 2 * number / count**2 / self._machine.spec.simulator.clock_speed
            )
            samples.append(self._machine.fresh(self._counters, self._wait))
        for name, entry in backgrounds.items():
            self._net_rates[name] = NetRate(
                DecayChain(entry.half_lives),
                [self._clock_s(sample[name]) for sample in samples],
                [sample[name].value for sample in samples],
            )
        # The fit takes time with the beam still off, which must not count as a time of weak beam.
        self._subtract_backgrounds(self._machine.fresh(self._counters, self._wait))

    def _shoot(self) -> dict[str, Reading]:
        specs = self._bystanders | self._extra | self._needed
        readings = self._machine.fresh(specs, self._wait, self._extra, self._unawaited)
        # What is only recorded is waited for until it first fails to come.
        self._unawaited = (self._unawaited | self._extra.keys()) - (self._extra.keys() & readings)
        return readings

    def _clock_s(self, reading: Reading) -> float:
        return reading.stamp * self._machine.spec.simulator.clock_speed

    def _subtract_backgrounds(self, readings: dict[str, Reading]) -> dict[str, Reading]:
        derived: dict[str, Reading] = {}
        for name, net_rate in self._net_rates.items():
            rates = net_rate.observe(self._clock_s(readings[name]), readings[name].value)
            derived |= zip(net_names(name), map(Reading, rates), strict=True)
        return derived

    def _extend(self, here: Setting, readings: dict[str, Reading]) -> dict[str, float]:
        vocs = self._routine.vocs
        values = here | vocs.constants | {name: reading.value for name, reading in readings.items()}
        extended = self._routine.parsed_formulas.extend(values)
        hidden = {*vocs.constants, *here} - {*vocs.variables, *readings} - {*vocs.constraints}
        return {name: float(value) for name, value in extended.items() if name not in hidden}

    def _require_safe(self, values: dict[str, float]) -> None:
        vocs = self._routine.vocs
        for name in self._routine.critical:
            if vocs.excess(name, values.get(name, math.nan)) > 0:
                limit = vocs.constraints[name][1]
                message = (
                    f"critical constraint {name} is {values[name]:.4g}; its limit is {limit:g}"
                )
                raise CriticalError(message, values)


def _require_defined(values: dict[str, float], names: list[str]) -> None:
    for name in names:
        if not math.isfinite(values.get(name, 0)):
            raise HoldError(f"{name} works out to {values[name]}")
