"""Times each command and panel action at its usual size, and at ten times that.

xvfb-run -a python -m benchmarks.sweep [WORD]

The word is "panels", "commands", or a part of some commands. Trainings have benchmarks of their
own, and what runs until it is stopped is left out.
"""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import psutil

from accgui.paths import RESOURCES
from accgui.workers import limit_threads
from accgui.workers.processes import SPAWN
from tests.support.commands import COMMAND

if TYPE_CHECKING:
    from benchmarks.sweep_site import Sizes

# Each command, with the field of Sizes that grows for it.
COMMANDS = {
    "--help": "",
    "schema routine": "",
    "models list": "",
    "check bench.yaml": "knobs",
    "lattice line.lte": "magnets",
    "runs list": "runs",
    "runs show 1": "evaluations",
    "runs compare 1 2 3 4 5 6 7 8": "evaluations",
    "runs writes 1": "evaluations",
    "runs export 1 --out run.csv": "evaluations",
    "runs export 1 --out run.yaml": "evaluations",
    "runs export 1 --out run.html": "evaluations",
    "runs warm-start 1": "evaluations",
    "runs import badger": "imports",
    "tune bowl.yaml --seed 0 --budget {budget}": "budget",
    "rf score {rf_model} rf.npy --out scores.csv": "rf_pulses",
    "rf events": "events",
    "rf acknowledge 1 --label quench": "events",
    "rf export 1 --out event.h5": "events",
    "rf onnx {rf_model} --out rf.onnx": "",
    "surrogate predict doublet settings.csv --out predicted.csv": "rows",
    "surrogate sample doublet --samples {rows} --out samples.csv": "rows",
    "surrogate solve doublet size_x=min size_y=min": "",
    "surrogate export doublet --out doublet.onnx": "",
    "pulses encode profiles.npy --out encoded.npz": "profiles",
    "pulses locate profiles.npy --out places.csv": "profiles",
    "pulses decode --draws {profiles} --out drawn.npz": "profiles",
    "pulses morph profiles.npy --points {path_points} --out morph.npz": "path_points",
    "pulses export profiles.npy --fwhm-ps 10 --count {times} --times times.csv": "times",
    "pulses clusters --out clusters.npz": "",
    "pulses simulate --pulses {profiles} --out simulated.npz": "profiles",
}


class Timing(NamedTuple):
    cpu_s: float
    """Of all the processes involved."""
    wall_s: float
    qt_thread_s: float | None = None

    def __str__(self) -> str:
        return " / ".join(f"{seconds:.2f}" for seconds in self if seconds is not None)


def stopwatch() -> Callable[[], Timing]:
    def cpu_s() -> float:
        own = psutil.Process()
        total = time.process_time() + sum(own.cpu_times()[2:4])
        for child in own.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                total += sum(child.cpu_times()[:4])
        return total

    cpu, wall = cpu_s(), time.perf_counter()

    def stop() -> Timing:
        wall_s = time.perf_counter() - wall
        return Timing(max(0, cpu_s() - cpu), wall_s)

    return stop


def time_commands(folder: Path, sizes: "Sizes", lines: list[str]) -> dict[str, Timing]:
    rf_model = next(RESOURCES.glob("models/rf/*"))
    timings = {}
    for line in lines:
        words = [word.format(rf_model=rf_model, **sizes._asdict()) for word in line.split()]
        stop = stopwatch()
        done = subprocess.run([*COMMAND, *words], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"accgui {' '.join(words)}: {done.stderr}")
        # A command's name, and the kind of file where it writes several.
        name = " ".join(word for word in line.split()[:2] if re.fullmatch(r"--help|[a-z-]+", word))
        kind = f", to {Path(line).suffix}" * line.startswith("runs export")
        timings[f"`{name}`{kind} ({COMMANDS[line]})".removesuffix(" ()")] = stop()
    return timings


def time_window(folder: Path, sizes: "Sizes") -> dict[str, Timing]:
    from benchmarks.sweep_panels import time_panels

    return time_panels(folder, sizes)


def sweep(sizes: "Sizes", lines: list[str], with_panels: bool) -> dict[str, Timing]:
    from benchmarks.sweep_site import furnish

    timings = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ACCGUI_HOME"] = str(Path(scratch, "home"))
        furnish(folder := Path(scratch), sizes)
        if with_panels:
            with ProcessPoolExecutor(1, SPAWN) as fresh:  # so that no size finds imports done
                timings = fresh.submit(time_window, folder, sizes).result()
        return time_commands(folder, sizes, lines) | timings


def main(word: str = "") -> None:
    limit_threads()
    from benchmarks.sweep_site import Sizes

    lines = [line for line in COMMANDS if word in line or word == "commands"]
    with_panels = word in ("", "panels")
    usual = sweep(Sizes(), lines, with_panels)
    large = sweep(Sizes().times_as_large(10), list(filter(COMMANDS.get, lines)), with_panels)
    print("Seconds of CPU / wall / the Qt thread's CPU")
    print("| Action | Usual size | Usual | Ten times |\n|---|---|---|---|")
    for what, timing in usual.items():
        name, _, field = what.removesuffix(")").partition(" (")
        size = field and f"{getattr(Sizes(), field):,} {field.replace('rf_', '').replace('_', ' ')}"
        print(f"| {name} | {size} | {timing} | {large[what] if field else ''} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
