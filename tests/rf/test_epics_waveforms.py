"""Array channels on a real IOC. The client is the waveform process, as in the console."""

import contextlib
import os
import signal
import subprocess
import sys
import threading

import psutil

from accgui.machine import Station, load_machine, save_machine
from accgui.records.archive import Archive
from accgui.rf.library import cavities_of, learn
from accgui.rf.link import Link
from accgui.rf.settings import Settings
from accgui.rf.states import State
from tests.rf.support import simulated, write_machine
from tests.support.commands import wait_until

IQ = {"signals": ["I", "Q"], "samples": 256}
LAYOUTS = {
    "batched": {"channel": "A", "pulse_id": True, "rate": 500, **IQ},
    "combined": {"channel": "B", "rate": 50, **IQ},
    "apart with ids": {"channels": ["CI", "CQ"], "pulse_id": True, "rate": 200, **IQ},
    "large": {"channel": "E", "samples": 70_000, "rate": 2},
}
PUT = """
import sys, numpy
from accgui.plugins.epics.library import ca
for length in sys.argv[2:]:
    ca.put(ca.create_channel(sys.argv[1], connect=True), numpy.ones(int(length)), wait=True)
"""


@contextlib.contextmanager
def watching(machine):
    spec = load_machine(machine)
    with contextlib.closing(Station(spec, Archive().journal)) as station:
        link = Link(cavities_of(spec), station.feed_opener(), Settings())
        with contextlib.closing(link):
            wait_until(lambda: link.snapshot)
            yield link


def status(link, name):
    return next(each for each in link.snapshot.cavities if each.name == name)


def put(channel, *lengths):
    subprocess.run([sys.executable, "-c", PUT, channel, *map(str, lengths)], check=True)


def ioc_process():
    children = psutil.Process().children()
    return next(
        child for child in children if "ioc" in (child.as_dict(["cmdline"])["cmdline"] or ())
    )


def test_every_layout_is_scored_and_a_busy_client_thread_loses_nothing(simulator_ioc, tmp_path):
    spec = load_machine(simulator_ioc(write_machine(tmp_path, LAYOUTS)))
    batched = spec.waveforms["batched"]
    spec.waveforms["pva"] = batched.model_copy(update={"channel": f"pva://{batched.channel}"})
    save_machine(spec, tmp_path / "client.yaml")
    with watching(tmp_path / "client.yaml") as link:
        names = ["batched", "combined", "apart with ids", "pva"]
        wait_until(lambda: all(status(link, name).state is State.NORMAL for name in names))
        enough = status(link, "batched").scored + 1000

        def spin():
            while status(link, "batched").scored < enough:
                pass

        busy = threading.Thread(target=spin, daemon=True)
        busy.start()
        busy.join()
        assert [status(link, name).lost for name in names] == [0] * 4
        assert not any(each.is_latched for each in link.snapshot.cavities)
        assert link.call("recent_pulses", "large").shape[1:] == (1, 70_000)


def test_stalls_and_bad_arrays_are_shown(simulator_ioc, tmp_path):
    machine = simulator_ioc(write_machine(tmp_path, {"C": LAYOUTS["batched"]}))
    with watching(machine) as link:
        wait_until(lambda: status(link, "C").state is State.NORMAL)
        os.kill(ioc_process().pid, signal.SIGSTOP)  # it stays "connected"
        wait_until(lambda: status(link, "C").state is State.NO_PULSES)
        threading.Event().wait(3.5)  # until it has more to send than it keeps
        os.kill(ioc_process().pid, signal.SIGCONT)
        wait_until(lambda: status(link, "C").lost > 0)
        assert not status(link, "C").is_latched
        ioc_process().kill()
        wait_until(lambda: status(link, "C").state is State.DISCONNECTED)
        assert link.why_no_permit() == "C: disconnected"


def test_short_and_single_element_arrays_are_a_wrong_length(simulator_ioc, tmp_path):
    machine = simulator_ioc(write_machine(tmp_path, {"C": {"channel": "B", "rate": 0.001, **IQ}}))
    with watching(machine) as link:
        wait_until(lambda: status(link, "C").state is State.NO_MODEL)
        for count, length in enumerate((1, 100), start=1):
            put(load_machine(machine).waveforms["C"].channel, length)
            wait_until(lambda n=count: (e := status(link, "C").event) and e.alarms == n)
        assert status(link, "C").event.state is State.WRONG_LENGTH


def test_unbatched_separate_channels_at_1_khz_raise_no_alarm(simulator_ioc, tmp_path):
    """Here stamps are wrong, pairs are mixed and updates are dropped."""
    layout = {"channels": ["I", "Q"], "rate": 1000, "signals": ["I", "Q"], "samples": 64}
    machine = simulator_ioc(write_machine(tmp_path, {"C": layout}))
    (cavity,) = cavities_of(load_machine(machine))
    options = cavity.options(Settings().sensitivity)
    learn(cavity, simulated(290, spec=cavity.spec), options, None)
    with watching(machine) as link:
        wait_until(lambda: status(link, "C").scored > 1000)
        assert not status(link, "C").is_latched


def test_a_full_backlog_drops_the_oldest_and_counts_them(simulator_ioc, tmp_path):
    machine = simulator_ioc(write_machine(tmp_path, {"C": LAYOUTS["batched"]}))
    script = f"""
from accgui.plugins.epics import feed
from tests.support.commands import wait_until
feed.MAX_BACKLOG_BYTES = 1_100_000
source = feed.EpicsFeed([], [{load_machine(machine).waveforms["C"].channel!r}])
wait_until(source.take)
wait_until(lambda: source.dropped)
print(sum(update.values.nbytes for update in source.take()))
source.close()
"""
    taken = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert taken.returncode == 0, taken.stderr
    assert 0 < int(taken.stdout) <= 1_100_000
