"""A made-up facility's files and archives, for the speed sweep."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from accgui.documents import read_yaml, write_yaml
from accgui.paths import locate
from accgui.plugins.simulator.faults import Fault
from accgui.records.archive import Archive
from accgui.records.journal import Outcome, Write
from accgui.records.runs import Ending, Evaluation, RunRecord
from accgui.rf.events import Event, EventStore
from accgui.rf.pulses import Pulses
from accgui.rf.states import State
from benchmarks.history import write_badger_archive
from tests.rf.support import simulated

TUNED = [f"K{number}" for number in range(6)]
ROUTINE = {
    "name": "bowl",
    "vocs": {"variables": {name: [-5, 5] for name in TUNED}, "objectives": {"cost": "MINIMIZE"}},
    "formulas": {"cost": " + ".join(f"({name} - 1)**2" for name in TUNED)},
    "settle": 0,
}


class Sizes(NamedTuple):
    """The usual ones."""

    knobs: int = 20
    magnets: int = 20
    runs: int = 100
    imports: int = 20
    evaluations: int = 60
    budget: int = 10
    rf_pulses: int = 5000
    events: int = 20
    rows: int = 5000
    pins: int = 5
    profiles: int = 200
    path_points: int = 20
    times: int = 100_000

    def times_as_large(self, factor: int) -> "Sizes":
        return Sizes(*(factor * size for size in self))


def furnish(folder: Path, sizes: Sizes) -> None:
    """Files go into `folder`, and archives into ACCGUI_HOME."""
    rng = np.random.default_rng(0)
    _write_machines(folder, sizes)
    _write_lattice(folder / "line.lte", sizes.magnets)
    write_badger_archive(folder / "badger", sizes.imports)
    _archive_runs(str(folder / "site.yaml"), sizes, rng)
    _archive_events(sizes.events, rng)
    np.save(folder / "rf.npy", simulated(sizes.rf_pulses))
    settings = rng.uniform(-15, 15, (sizes.rows, 2))
    np.savetxt(folder / "settings.csv", settings, delimiter=",", header="Q1,Q2", comments="")
    widths, orders = rng.uniform([0.1, 2], [0.3, 8], (sizes.profiles, 2)).T[..., None]
    profiles = np.exp(-(np.abs(np.linspace(-1, 1, 1024) / widths) ** orders))
    np.save(folder / "profiles.npy", profiles + rng.normal(0, 0.002, profiles.shape))


def _write_machines(folder: Path, sizes: Sizes) -> None:
    """A bench of bare knobs, and the demo with those knobs and one slow cavity."""
    knobs = {f"K{n}": {"channel": f"K{n}:SET", "limits": [-5, 5]} for n in range(sizes.knobs)}
    bench = {"name": "bench", "backend": "simulator", "knobs": knobs}
    write_yaml(folder / "bench.yaml", bench | {"simulator": {"settling_time": 0}})
    write_yaml(folder / "bowl.yaml", ROUTINE | {"machine": "bench.yaml"})
    site = read_yaml(demo := locate("machine", "doublet"))
    site["knobs"] |= knobs
    site["model"]["lattice"] = str(demo.with_name(site["model"]["lattice"]))
    site["waveforms"] = {"cavity1": site["waveforms"]["cavity1"] | {"rate": 50}}
    write_yaml(folder / "site.yaml", site)


def _write_lattice(path: Path, magnets: int) -> None:
    lines = [f"Q{n}: QUAD, L=0.1, K1={(-1) ** n}" for n in range(magnets)]
    line = ", ".join(f"Q{n}, D" for n in range(magnets))
    path.write_text("\n".join([*lines, "D: DRIF, L=1", "M: MONI", f"LINAC: LINE=({line}, M)\n"]))


def _archive_runs(machine: str, sizes: Sizes, rng: np.random.Generator) -> None:
    """The first eight are long, and the very first has a write for each knob in each row."""
    archive = Archive()
    for number in range(sizes.runs):
        points = rng.uniform(-5, 5, (sizes.evaluations if number < 8 else Sizes().evaluations, 6))
        costs = np.square(points - 1).sum(axis=1)
        rows = [
            dict(zip([*TUNED, "cost"], row, strict=True)) for row in np.c_[points, costs].tolist()
        ]
        record = RunRecord(
            f"number-{number}.",
            "doublet",
            ROUTINE | {"machine": machine},
            start={name: rows[0][name] for name in TUNED},
            evaluations=tuple(map(Evaluation, rows)),
            best=int(costs.argmin()),
            ending=Ending.FINISHED,
        )
        archive.add_run(record)
    moves = [(name, row[name]) for row in archive.run(1).evaluations for name in TUNED]
    archive.journal.announce(
        [
            Write("doublet", n, n, 0, to, "run 1", "", 1, outcome=Outcome.CONFIRMED)
            for n, to in moves
        ]
    )
    archive.close()


def _archive_events(count: int, rng: np.random.Generator) -> None:
    store, now = EventStore(), time.time()
    clip = Pulses.unscored(simulated(60, Fault.QUENCH), np.arange(60), np.arange(60.0))
    for number in range(count):
        found = {"signals": ["I", "Q"], "signature": rng.normal(size=8).tolist()}
        saved = store.save(Event("doublet", "cavity1", now, now, State.FAULT, "", **found), clip)
        store.annotate(saved, "quench" * (number % 2), "")
        store.acknowledge([saved])
    store.close()
