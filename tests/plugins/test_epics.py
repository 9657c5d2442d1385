"""How EPICS really behaves, against a real IOC, over both protocols."""

import contextlib
import signal
import threading

import pytest

from accgui.errors import MachineError
from accgui.machine import HoldError, MachineSpec, State, Station
from accgui.machine.spec import ReadingSpec
from accgui.records.archive import Archive
from tests.support.commands import wait_until


@pytest.fixture(params=["", "pva://"], ids=["ca", "pva"])
def scheme(request):
    return request.param


@pytest.fixture
def connect(ioc, scheme):
    stations = []

    def connect(**options):
        spec = MachineSpec.model_validate(ioc.machine(scheme, **options))
        stations.append(Station(spec, Archive().journal))
        stations[-1].connect()
        return stations[-1]

    yield connect
    for station in stations:
        station.close()


def test_writes_that_do_not_take_effect_are_noticed(ioc, connect):
    station = connect(
        locked={"channel": "LOCKED"},
        denied={"channel": "DENIED"},
        disabled={"channel": "DISABLED"},
        slow={"channel": "SLOW"},
        blind={"channel": "MODE", "readback": "BAD", "tolerance": 0.1, "limits": [0, 1]},
        dead={"channel": "WHOLE", "readback": "STUCK", "tolerance": 0.1},
    )
    ioc.put("DISABLED.DISA", 1)
    for knob, message in {
        "locked": "refused",
        "denied": "denied|refused",
        "disabled": "disabled",
        "blind": "BAD. is INVALID",
        "dead": "STUCK reads 0",
        "slow": "SLOW is still busy",
    }.items():
        with pytest.raises(MachineError, match=message):
            station.gate.arm([knob])
            station.move({knob: 1}, "test")
        assert not station.gate.is_armed
    assert ioc.writes == [("WHOLE", 1), ("SLOW", 1)]  # and neither was repeated


def test_limits_and_types_come_fresh_from_the_ioc(ioc, connect):
    station = connect(whole={"channel": "WHOLE", "limits": [0, 1e12]}, mode={"channel": "MODE"})
    limits = {name: t.limits for name, t in station.machine.travel(station.spec.knobs).items()}
    assert limits == {"a": (-5, 5), "b": (-10, 10), "whole": (0, 2**31 - 1), "mode": (0, 1)}
    station.gate.arm()
    ioc.put("A.DRVH", 2)
    for target in ({"a": 3}, {"whole": 2**31}, {"mode": 2}):
        with pytest.raises(MachineError, match="outside its limits"):
            station.move(target, "test")
    assert station.move({"whole": 2.7, "mode": 1}, "test") == {"whole": 3, "mode": 1}
    assert ioc.writes[-2:] == [("WHOLE", 3), ("MODE", 1)] and ("A", 3) not in ioc.writes


def test_unusable_readings_say_why(ioc, connect, scheme):
    machine = connect(timeout=1).machine
    expected = {
        "BAD": State.INVALID,
        "NAN": State.NOT_FINITE,
        "UNPROCESSED": State.NEVER_PROCESSED,
        "ARRAY": State.NOT_SCALAR,
        "TEXT": State.NOT_SCALAR,
        "CONSTANT": State.OK,
    }
    at = scheme + ioc.prefix
    states = [reading.state for reading in machine.read(at + name for name in expected).values()]
    assert states == list(expected.values())
    assert machine.fresh({"x": ReadingSpec(channel=at + "CONSTANT")})["x"].value == 7
    assert machine.fresh({"x": ReadingSpec(channel=at + "STUCK", on_change=True)})["x"].value == 0
    with pytest.raises(HoldError, match=r"STUCK\) is stale"):
        machine.fresh({"x": ReadingSpec(channel=at + "STUCK")})


def test_a_reading_is_never_from_before_the_move_whatever_the_iocs_clock(ioc, connect):
    station = connect()
    station.gate.arm()
    for step in range(12):
        ioc.put("CLOCK_STEP", (-1) ** step * 3600)
        a = step % 2
        station.move({"a": a}, "test")
        assert station.machine.fresh(station.spec.readings)["size"].value == 5 + (a - 3) ** 2


def test_a_frozen_ioc_disarms_and_its_late_answers_are_not_taken_for_new_ones(ioc, connect):
    station = connect(timeout=1)
    station.gate.arm()
    ioc.process.send_signal(signal.SIGSTOP)
    with pytest.raises(MachineError, match="not answering"):
        station.move({"b": 1}, "test")
    assert not station.gate.is_armed
    ioc.process.send_signal(signal.SIGCONT)
    ioc.put("B", 4)
    assert station.machine.setpoints(["b"]) == {"b": 4}
    assert ioc.writes == [("B", 4)]


def test_an_ioc_that_dies_mid_put_disarms_and_gets_no_write_when_it_returns(ioc, connect):
    station = connect(slow={"channel": "SLOW"})
    station.gate.arm()
    threading.Thread(target=lambda: (wait_until(lambda: ioc.writes), ioc.kill())).start()
    with pytest.raises(MachineError):
        station.move({"slow": 1}, "test")
    assert not station.gate.is_armed
    wait_until(lambda: not station.monitor["size"].is_connected)
    ioc.start()
    wait_until(lambda: station.monitor["slow"].is_usable)
    assert not station.gate.is_armed
    assert ioc.writes == [("SLOW", 1)]


def test_an_array_that_arrives_while_it_is_being_subscribed_to_is_not_lost(ioc, monkeypatch):
    from p4p.client import raw

    from accgui.plugins.epics.feed import EpicsFeed

    monitor = raw.Context.monitor

    def return_after_the_first_update(context, name, handler, *arguments, **options):
        arrived = threading.Event()
        made = monitor(context, name, lambda: (handler(), arrived.set()), *arguments, **options)
        arrived.wait()
        return made

    monkeypatch.setattr(raw.Context, "monitor", return_after_the_first_update)
    channel = f"pva://{ioc.prefix}ARRAY"
    with contextlib.closing(EpicsFeed([], [channel])) as feed:
        assert wait_until(feed.take)[0].values.tolist() == [1, 2, 3]
        assert feed.is_connected(channel)
        ioc.process.kill()
        wait_until(lambda: not feed.is_connected(channel))
