"""Each fault strikes a run that is under way, and returns once the fault is over."""

import resource
import signal
import time

import psutil

from tests.support.drills.physics import TIMEOUT_S


def stop(rig, rng):
    rig.console.do("stop")


def fill_the_disk(rig, rng):
    """Every write to any file fails in the kernel."""
    console = psutil.Process(rig.console.process.pid)
    usual = console.rlimit(resource.RLIMIT_FSIZE)
    console.rlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    time.sleep(rng.uniform(0.02, 1))
    console.rlimit(resource.RLIMIT_FSIZE, usual)


def step_the_stamps(rig, rng):
    for _ in range(rng.randint(1, 4)):
        rig.ioc.tell("clock", rng.choice([-1, 1]) * 10 ** rng.uniform(-2, 7))
        time.sleep(rng.uniform(0, 0.2))


def freeze_the_ioc(rig, rng):
    """For less than the machine's timeout, or for more."""
    rig.ioc.process.send_signal(signal.SIGSTOP)
    time.sleep(rng.uniform(0.2, 3) * TIMEOUT_S)
    rig.ioc.process.send_signal(signal.SIGCONT)


def kill_the_ioc(rig, rng):
    rig.ioc.kill()
    rig.console.wait_for("the disconnect", lambda shown: not shown["is_connected"])
    position = rig.start | {write["knob"]: write["value"] for write in rig.ioc.writes()}
    for knob in position:  # the IOC that comes back must get nothing
        rig.ioc.add_fence(knob, rig.number)
    rig.ioc.start(position)
    rig.console.wait_for("the IOC to be found again", lambda shown: shown["is_connected"])


def kill_a_worker(rig, rng):
    """The tuner or the RF watch."""
    rng.choice(rig.console.workers()).kill()


def kill_the_console(rig, rng):
    rig.console.process.kill()
    rig.console.await_exit()


def close_the_window(rig, rng):
    rig.console.order("close")
    rig.console.await_exit()


def close_with_the_ioc_frozen(rig, rng):
    rig.ioc.process.send_signal(signal.SIGSTOP)
    try:
        time.sleep(rng.uniform(0, 0.5))
        close_the_window(rig, rng)
    finally:
        rig.ioc.process.send_signal(signal.SIGCONT)


HARMLESS = (step_the_stamps, kill_a_worker)
"""The run must go on to its end."""
