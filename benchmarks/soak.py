"""The real window with all four panels busy, and then idle.

xvfb-run -a -s "-screen 0 2560x1440x24" python -m benchmarks.soak SECONDS

The exit status is 1 if a target is missed. Qt is imported late, because each spawned process
imports this module again, and would otherwise weigh more than it does under `accgui`.
"""

import argparse
import array
import contextlib
import logging
import logging.handlers
import os
import random
import statistics
import sys
import threading
import time
import traceback
from typing import TYPE_CHECKING, NamedTuple

import psutil

from accgui.workers import limit_threads

if TYPE_CHECKING:
    from accgui.shell.window import MainWindow

SAMPLE_PERIOD_S = 5
LONGEST_WARM_UP_S = 600
REPORTS = 12


class Sample(NamedTuple):
    """By process id."""

    time: float
    pss_mb: dict[int, float]
    cpu_s: dict[int, float]

    @classmethod
    def take(cls) -> "Sample":
        sample, own = cls(time.monotonic(), {}, {}), psutil.Process()
        for process in (own, *own.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                sample.pss_mb[process.pid] = process.memory_full_info().pss / 1e6
                sample.cpu_s[process.pid] = sum(process.cpu_times()[:4])
        return sample

    @property
    def total_mb(self) -> float:
        return sum(self.pss_mb.values())

    def cores_since(self, earlier: "Sample") -> dict[int, float]:
        span = self.time - earlier.time
        return {pid: (used - earlier.cpu_s.get(pid, 0)) / span for pid, used in self.cpu_s.items()}


class Frames:
    """For each tick of the window's frame timer: how late it is, and the Qt thread's CPU time."""

    def __init__(self, window: "MainWindow") -> None:
        self.late_ms, self.busy_ms = array.array("f"), array.array("f")
        self._period_s = window.frame_timer.interval() / 1000
        self._last = time.monotonic(), time.thread_time()
        window.frame_timer.timeout.connect(self._tick)

    def _tick(self) -> None:
        (wall, cpu), self._last = self._last, (time.monotonic(), time.thread_time())
        self.late_ms.append(1000 * max(0, self._last[0] - wall - self._period_s))
        self.busy_ms.append(1000 * (self._last[1] - cpu))


def percentile(values: array.array, share: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[share - 1]


def judge(what: str, value: float, limit: float, unit: str) -> bool:
    is_met = value < limit
    print(
        f"{'ok    ' if is_met else 'MISSED'} {what}: {value:.1f} {unit} (target: under {limit:g})"
    )
    return is_met


def process_names(window: "MainWindow") -> dict[int | None, str]:
    return {
        os.getpid(): "window",
        window.docks["tuning"].panel.session.advisor.worker.pid: "tuner",
        window.docks["rf"].panel.session.link.pid: "RF watch",
    }


def keep_busy(window: "MainWindow", seconds: float, model: str, seed: int) -> list[bool]:
    from benchmarks import operators
    from scripts.driving import wait_ms

    rng, stops_s, failures = random.Random(seed), [], []
    scripts = (
        operators.tune(window, rng, stops_s),
        operators.watch_rf(window, rng),
        operators.explore(window, rng, model),
        operators.shape_pulses(window, rng),
    )
    timers = [operators.perform(script, window, failures.append) for script in scripts]
    frames, samples, is_over = Frames(window), [Sample.take()], threading.Event()

    def sample() -> None:  # in a thread, so that reading /proc makes no frame late
        while not is_over.wait(SAMPLE_PERIOD_S):
            samples.append(Sample.take())

    threading.Thread(target=sample, daemon=True).start()
    for report in range(1, REPORTS + 1):
        wait_ms(round(1000 * seconds / REPORTS))
        each = " + ".join(f"{mb:.0f}" for mb in samples[-1].pss_mb.values())
        load = os.getloadavg()[0]
        print(f"{report * seconds / REPORTS:5.0f} s: {each} MB; load {load:.1f}", flush=True)
    is_over.set()
    for timer in timers:
        timer.stop()
    for failure in failures:
        traceback.print_exception(failure)

    rf = window.docks["rf"].panel.session
    cavities = rf.snapshot.cavities
    print(
        f"{len(window.console.archive.summaries())} runs, {len(stops_s)} of them stopped; "
        f"{len(rf.events)} RF events; {sum(c.scored for c in cavities):,} pulses scored, "
        f"{sum(c.lost for c in cavities):,} lost"
    )
    late, busy = frames.late_ms, frames.busy_ms
    print(
        f"{len(late):,} frames, {sum(ms < 33 for ms in late) / len(late):.1%} under 33 ms late, "
        f"the worst {max(late):.0f} ms. The Qt thread's CPU time in one: median "
        f"{percentile(busy, 50):.1f}, 99th percentile {percentile(busy, 99):.1f}, "
        f"worst {max(busy):.0f} ms"
    )
    return [
        *judge_memory(samples, process_names(window)),
        judge("frame lateness, 99th percentile", percentile(late, 99), 33, "ms"),
        judge("Stop, the slowest", 1000 * max(stops_s, default=float("nan")), 100, "ms"),
        judge("operators that got stuck", len(failures), 1, ""),
    ]


def judge_memory(samples: list[Sample], names: dict[int | None, str]) -> list[bool]:
    """Growth is between the medians of the first and last fifths of the time after warm-up."""
    first, last = samples[0], samples[-1]
    warm_at = first.time + min(LONGEST_WARM_UP_S, (last.time - first.time) / 2)
    warm = [sample for sample in samples if sample.time >= warm_at]
    fifth = max(1, len(warm) // 5)
    early, late = (statistics.median(s.total_mb for s in p) for p in (warm[:fifth], warm[-fifth:]))
    cores = last.cores_since(first)
    for pid, mb in last.pss_mb.items():
        print(
            f"{names.get(pid, 'other'):>10}: {warm[0].pss_mb.get(pid, 0):.0f} → {mb:.0f} MB, "
            f"{cores.get(pid, 0):.0%} of a core"
        )
    print(f"{'all':>10}: {early:.0f} → {late:.0f} MB, {sum(cores.values()):.0%} of a core")
    return [
        judge("PSS of all processes, at its peak", max(s.total_mb for s in samples), 1200, "MB"),
        judge("its growth after warm-up", 100 * (late / early - 1), 5, "%"),
    ]


def rest(window: "MainWindow", seconds: float) -> bool:
    """With the four panels still in view."""
    from scripts.driving import wait_ms, wait_until

    # A move or a start that is cut short would be shown as an error.
    tuning = window.docks["tuning"].panel.session
    wait_until(lambda: not window.console.bridge.jobs)
    wait_until(lambda: not tuning.runner or (tuning.state and tuning.state.record.id))
    window.console.stop()
    window.docks["rf"].panel.stream.setChecked(False)
    wait_until(lambda: tuning.runner is None)
    window.docks["tuning"].panel.tabs.open("Progress")
    window.docks["whatif"].panel.explorer.tabs.setCurrentIndex(0)
    wait_ms(5000)
    before = Sample.take()
    wait_ms(round(1000 * seconds))
    cores = sum(Sample.take().cores_since(before).values())
    return judge("idle, with the RF stream off", 100 * cores, 5, "% of a core")


def main() -> int:
    parser = argparse.ArgumentParser(description="Keep all four panels busy, and measure.")
    parser.add_argument("seconds", type=float)
    parser.add_argument("--idle", type=float, default=30, help="seconds of rest afterwards")
    parser.add_argument("--model", default="", help="for What-if, such as 'Digital twin'")
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    limit_threads()

    from scripts.driving import demo_window, scratch_home, wait_ms

    errors = logging.handlers.BufferingHandler(capacity=10_000)
    errors.setLevel(logging.ERROR)
    logging.getLogger("accgui").addHandler(errors)
    sys.excepthook = lambda *info: logging.getLogger("accgui").error("%r", info[1], exc_info=info)
    with scratch_home(), demo_window() as window:
        window.arrange(side_by_side=True)
        wait_ms(500)
        print(f"{window.width()}×{window.height()}, {os.cpu_count()} cores")
        verdicts = keep_busy(window, asked.seconds, asked.model, asked.seed)
        verdicts.append(rest(window, asked.idle))
    sys.excepthook = sys.__excepthook__
    for record in errors.buffer[:10]:
        print(logging.Formatter().format(record))
    verdicts.append(judge("errors shown to the operator", len(errors.buffer), 1, ""))
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
