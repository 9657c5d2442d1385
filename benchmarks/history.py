"""Times imports, the History panel and the table reader: python -m benchmarks.history [RUNS]."""

import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import yaml

KNOBS = [f"QUAD:{index}:BCTRL" for index in range(6)]
EVALUATIONS = 60


@contextlib.contextmanager
def timed(what: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"| {what} | {time.perf_counter() - wall:.3f} s | {time.process_time() - cpu:.3f} s |")


def write_badger_archive(folder: Path, runs: int) -> None:
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(-1, 1, EVALUATIONS) for name in [*KNOBS, "size", "loss"]}
    columns["timestamp"] = 1.7e9 + np.arange(EVALUATIONS)
    vocs = {
        "variables": {name: [-1, 1] for name in KNOBS},
        "objectives": {"size": "MINIMIZE"},
        "constraints": {"loss": ["LESS_THAN", 0.5]},
    }
    data = {name: {str(i): v for i, v in enumerate(c.tolist())} for name, c in columns.items()}
    text = yaml.safe_dump({"vocs": vocs, "data": data, "generator": {"name": "ucb", "beta": 2}})
    folder.mkdir()
    for index in range(runs):
        (folder / f"run-{index}.yaml").write_text(f"name: run {index}\n{text}")


def time_panel() -> None:
    from PySide6.QtWidgets import QApplication

    from accgui.shell import Console
    from accgui.shell.app import prepare
    from accgui.shell.docks import panel_entry_points
    from accgui.shell.window import MainWindow

    prepare(app := QApplication([]))
    import accgui.shell.plots  # noqa: F401 (every panel shares pyqtgraph)

    window = MainWindow(Console(), [e for e in panel_entry_points() if e.name == "history"])
    window.resize(1366, 768)
    dock = window.docks["history"]

    def wait_until(condition: Callable[[], object]) -> None:
        while not condition():
            app.processEvents()
            time.sleep(0.001)
        window.grab()

    with timed("Open History, until the newest run is drawn"):
        window.show()
        wait_until(lambda: dock.panel and dock.panel.outlines)
    with timed("Search, until the run found is drawn"):
        dock.panel.runs.search.setText("run-77.yaml")
        wait_until(lambda: dock.panel.outlines[0].record.name == "run 77")
    window.close()


def time_tables(folder: Path) -> None:
    import pandas as pd

    from accgui.records.tables import read_table

    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(300_000, 10))).add_prefix("c")
    for what, frame, options in (
        ("numbers", numbers, {}),
        ("numbers with decimal commas", numbers, {"sep": ";", "decimal": ","}),
        ("numbers and a column of text", numbers.assign(status="ok"), {}),
    ):
        frame.to_csv(path := folder / "table.csv", index=False, **options)
        with timed(f"Read {path.stat().st_size / 1e6:.0f} MB of {what}"):
            read_table(path)


def main(runs: int) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ACCGUI_HOME"] = scratch
        from accgui.tuning.exchange import import_path

        write_badger_archive(archive := Path(scratch, "badger"), runs)
        print("| Action | Wall | CPU |\n|---|---|---|")
        with timed(f"Import {runs:,} runs"):
            import_path(archive)
        with timed("Import the same folder again"):
            import_path(archive)
        time_panel()
        time_tables(Path(scratch))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
