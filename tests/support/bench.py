"""A test double of a machine, which is no simulator: it does exactly what a test tells it to."""

import copy
import itertools
from concurrent.futures import Future, ThreadPoolExecutor

import pytest

from accgui.errors import MachineError
from accgui.machine import ChannelInfo, MachineSpec, Reading, State, Station
from accgui.records.archive import Archive
from accgui.tuning.advice import Advisor
from accgui.tuning.routine import parse_routine
from accgui.tuning.run import Run

MACHINE = {
    "name": "bench",
    "backend": "bench",
    "timeout": 0.3,
    "knobs": {
        "a": {"channel": "A", "limits": [-10, 10], "max_step": 2},
        "b": {"channel": "B", "limits": [-10, 10]},
        "c": {"channel": "C", "limits": [-10, 10]},
    },
    "readings": {"size": {"channel": "SIZE", "unit": "mm"}, "loss": {"channel": "LOSS"}},
    "permits": {"beam": {"channel": "BEAM", "above": 0.5}},
}
ROUTINE = {
    "name": "focus",
    "vocs": {"variables": {"a": [-8, 8], "b": [-8, 8]}, "objectives": {"size": "MINIMIZE"}},
    "budget": 12,
    "settle": 0,
}


class BenchBackend:
    def __init__(self):
        self.setpoints = {"A": 0.0, "B": 0.0, "C": 0.0}
        self.outputs = {
            "SIZE": lambda: 1 + (self.setpoints["A"] - 3) ** 2 + (self.setpoints["B"] + 2) ** 2,
            "LOSS": lambda: self.setpoints["A"],
            "BEAM": lambda: 1,
        }
        self.states = {}
        self.infos = {}
        self.frozen = set()
        self.writes = []
        self.after_write = lambda: None
        self._stamps = itertools.count(1)

    def connect(self):
        pass

    def read(self, channels):
        return [
            Reading(
                self.setpoints[channel] if channel in self.setpoints else self.outputs[channel](),
                0 if channel in self.frozen else next(self._stamps),
                self.states.get(channel, State.OK),
            )
            for channel in channels
        ]

    def describe(self, channels):
        return [self.infos.get(channel, ChannelInfo()) for channel in channels]

    def write(self, channel, value):
        if self.states.get(channel) is State.DISCONNECTED:
            raise MachineError(f"{channel} is disconnected")
        self.writes.append((channel, self.setpoints[channel], value))
        if channel not in self.frozen:
            self.setpoints[channel] = value
        self.after_write()
        done = Future()
        done.set_result(None)
        return done

    def close(self):
        pass


class Bench:
    def __init__(self, archive, advisor=None):
        self.backend = BenchBackend()
        self.archive, self.advisor = archive, advisor
        self.station = Station(MachineSpec.model_validate(MACHINE), archive.journal, self.backend)
        self.gate = self.station.gate
        self.writes = self.backend.writes
        self.pool = ThreadPoolExecutor(1)

    @property
    def position(self):
        return {"a": self.backend.setpoints["A"], "b": self.backend.setpoints["B"]}

    def routine(self, constraints=None, objectives=None, **changes):
        document = copy.deepcopy(ROUTINE) | changes
        document["vocs"].setdefault("constraints", constraints or {})
        document["vocs"]["objectives"] = objectives or document["vocs"]["objectives"]
        return parse_routine(document, "the test's routine")

    def run(self, options=None, **changes):
        parts = self.routine(**changes), self.station, self.archive, self.advisor
        return Run(*parts, seed=1, **options or {})

    def on_write(self, number, action):
        self.backend.after_write = lambda: len(self.writes) == number and action()

    def close(self):
        self.station.close()
        self.pool.shutdown()


@pytest.fixture(scope="session")
def advisor():
    advisor = Advisor()
    yield advisor
    advisor.close()


@pytest.fixture
def bench(advisor):
    """An armed machine whose size is smallest, 1, at a = 3 and b = −2."""
    bench = Bench(Archive(), advisor)
    bench.station.connect()
    bench.gate.arm()
    yield bench
    bench.close()
