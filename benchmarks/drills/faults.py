"""200 runs with a fault each: scripts/loopback-only python -m benchmarks.drills.faults [SEED…]"""

import collections
import contextlib
import ctypes
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from accgui.workers import limit_threads
from tests.support.drills import faults
from tests.support.drills.rig import Result, Rig

Fault = Callable[[Rig, random.Random], None]

# Fewer of those that need a new console or tuner, which takes ten times as long as a run.
COUNTS: dict[Fault, int] = {
    faults.stop: 40,
    faults.fill_the_disk: 40,
    faults.step_the_stamps: 25,
    faults.freeze_the_ioc: 25,
    faults.kill_the_ioc: 15,
    faults.kill_a_worker: 20,
    faults.kill_the_console: 15,
    faults.close_the_window: 12,
    faults.close_with_the_ioc_frozen: 8,
}
_PR_SET_CHILD_SUBREAPER = 36


def plan() -> list[Fault]:
    """The fault for each seed."""
    order = list(collections.Counter(COUNTS).elements())
    random.Random(0).shuffle(order)
    return order


def cpu_s() -> float:
    """Of this process and all that it has started, once those have ended."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    return sum(os.times()[:4])


def print_row(name: str, results: list[Result]) -> None:
    endings = collections.Counter(result.evidence.ending or "not begun" for result in results)
    cells = [
        name,
        len(results),
        sum(result.was_running for result in results),
        sum(len(result.evidence.writes) for result in results),
        sum(len(result.evidence.rows) for result in results),
        ", ".join(f"{count} {ending}" for ending, count in endings.most_common()),
        f"{max(result.fault_s for result in results):.1f} s",
        sum(bool(result.findings) for result in results),
    ]
    print("|", " | ".join(map(str, cells)), "|")


def main(seeds: list[int]) -> int:
    limit_threads()
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)  # a dead console's workers are counted too
    order, began = plan(), time.monotonic()
    results: dict[Fault, list[Result]] = {fault: [] for fault in COUNTS}
    with tempfile.TemporaryDirectory() as home, contextlib.closing(Rig(Path(home))) as rig:
        for seed in seeds or range(len(order)):
            result = rig.drill(order[seed], seed)
            results[order[seed]].append(result)
            outcome = f"{result.evidence.ending}: {result.evidence.reason}"
            print(seed, order[seed].__name__, outcome, result.findings or "", file=sys.stderr)
    print("| Fault | Runs | Mid-run | Writes | Rows | Endings | Longest fault | Failed |")
    for fault, own in results.items():
        if own:
            print_row(fault.__name__.replace("_", " "), own)
    everything = [result for own in results.values() for result in own]
    print_row("all", everything)
    print(f"{cpu_s() / 60:.1f} CPU minutes, in {(time.monotonic() - began) / 60:.1f} minutes")
    return int(any(result.findings for result in everything))


if __name__ == "__main__":
    sys.exit(main([int(seed) for seed in sys.argv[1:]]))
