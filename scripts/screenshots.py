"""Redraws the manual's pictures from the real demo.

xvfb-run -a -s "-screen 0 1920x1080x24" python -m scripts.screenshots [FOLDER] [--all]

With --all, each panel is also drawn at 1920×1080 and in the light theme.
"""

import itertools
import sys
from pathlib import Path

from accgui.shell.theme import DARK, LIGHT, theme
from accgui.shell.window import MainWindow
from accgui.workers import limit_threads
from scripts.driving import demo_window, scratch_home, wait_ms, wait_until


def stage_tuning(window: MainWindow) -> None:
    panel = window.docks["tuning"].panel
    wait_until(panel.toolbar.start.isEnabled)
    panel.toolbar.start.click()
    wait_until(lambda: panel.session.runner)
    wait_until(lambda: panel.session.runner is None)


def stage_rf(window: MainWindow) -> None:
    panel = window.docks["rf"].panel
    panel.stream.setChecked(True)
    wait_until(lambda: panel.session.status and panel.session.status.scored)
    wait_ms(6000)
    window.console.station.faults.set_fault("quench", True)
    wait_until(lambda: window.docks["rf"].alarm)


def stage_whatif(window: MainWindow) -> None:
    panel = window.docks["whatif"].panel
    wait_until(lambda: panel.answer and panel.answer.now is not None)
    panel.explorer.choose([-3, 5])


def stage_pulses(window: MainWindow) -> None:
    wait_until(lambda: window.docks["pulses"].panel.bench)


def stage_history(window: MainWindow) -> None:
    panel = window.docks["history"].panel
    panel.runs.select([1])
    wait_until(lambda: panel.outlines)


STAGES = {
    "tuning": stage_tuning,
    "whatif": stage_whatif,
    "pulses": stage_pulses,
    "history": stage_history,
    "rf": stage_rf,
}


def take_pictures(window: MainWindow, folder: Path, everything: bool) -> None:
    window.docks["rf"].panel.stream.setChecked(False)  # until its turn, to spare the processor
    views = list(itertools.product([(1366, 768), (1920, 1080)], [DARK, LIGHT]))
    for name, stage in STAGES.items():
        window.docks[name].bring_forward()
        stage(window)
        wait_ms(500)
        wait_until(lambda: not window.console.bridge.jobs)
        for size, tokens in views if everything else views[:1]:
            window.resize(*size)
            theme.apply(tokens)
            wait_ms(2000)
            suffix = f"-{size[0]}-{tokens.name}" * everything
            window.grab().save(str(folder / f"{name}{suffix}.png"))


if __name__ == "__main__":
    target = Path(next((word for word in sys.argv[1:] if word != "--all"), "docs/images"))
    target.mkdir(exist_ok=True)
    limit_threads()
    with scratch_home(), demo_window() as demo:
        take_pictures(demo, target, "--all" in sys.argv)
