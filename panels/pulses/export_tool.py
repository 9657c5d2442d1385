"""Emission times drawn from the pulse in hand, and files for beam simulations."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout

from accgui.panels.pulses.pulse_view import label_time
from accgui.panels.pulses.session import Session
from accgui.panels.pulses.tool import Tool
from accgui.pulses.exports import write_distgen, write_times
from accgui.pulses.shapes import Pulse
from accgui.pulses.transport import MOST_TIMES, emission_histogram, emission_times_ps
from accgui.shell.dialogs import choose_file
from accgui.shell.outlines import Shape, Trace
from accgui.shell.plots import Plot
from accgui.shell.widgets import STRETCH, button, column, row, set_tip
from accgui.workers import Progress, run_in_process


def _field(low: float, high: float, value: float, unit: str, decimals: int) -> QDoubleSpinBox:
    field = QDoubleSpinBox()
    field.setDecimals(decimals)
    field.setRange(low, high)
    field.setValue(value)
    field.setSuffix(unit)
    field.setKeyboardTracking(False)
    field.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
    return field


class ExportTool(Tool):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = Plot("Emission times", "time (ps)", "density (%/ps)")
        self.plot.lock_view()
        self.plot.set_key([("■", "accent", "drawn"), ("━", "text", "profile")])
        self.histogram, self._profile = Shape(self.plot, "accent", 0.6), Trace(self.plot, "text")
        self._draw = session.console.bridge.latest_only("Drawing times", self._show)
        self.duration = _field(0.001, 1e7, 10, " ps", 3)
        set_tip(self.duration, "Full width at half maximum. Changing it stretches the pulse.")
        self.duration.valueChanged.connect(session.set_duration)
        self.count = _field(10, MOST_TIMES, 20_000, "", 0)
        self.count.valueChanged.connect(self.follow)
        self._energy, self._charge = _field(0.52, 1e6, 5, " MeV", 2), _field(0, 1e6, 100, " pC", 1)
        form = QFormLayout()
        form.setVerticalSpacing(4)
        form.addRow("FWHM", self.duration)
        form.addRow("Particles", self.count)
        form.addRow("Beam energy", self._energy)
        form.addRow("Beam charge", self._charge)
        actions = (
            button(
                "Profile for distgen…",
                self._save_profile,
                "primary",
                "A table of time and density, for the distgen beam generator.",
            ),
            row(
                button("Times…", self._save_times, tip="A table of the emission times."),
                button("Cheetah beam…", self._save_beam, tip="The arrays of a ParticleBeam."),
            ),
        )
        self.lay_out(row((self.plot, 1), column(form, STRETCH, *actions)))

    def follow(self) -> None:
        pulse, count = self.session.current.pulse, int(self.count.value())
        if not self.duration.hasFocus():
            with QSignalBlocker(self.duration):
                self.duration.setValue(pulse.fwhm_ps)
        self._draw(lambda: (pulse, *emission_histogram(pulse, count)))

    def _show(self, drawn: tuple[Pulse, np.ndarray, np.ndarray]) -> None:
        pulse, density, edges_ps = drawn
        heights = 100 * density.repeat(2)
        self.histogram.set_band(edges_ps.repeat(2)[1:-1], 0 * heights, heights)
        # In coarse steps, as an axis that moved with every drag would have to be redrawn too.
        top = 1.5 ** np.ceil(np.log(110 * pulse.density_per_ps.max()) / np.log(1.5))
        self.plot.item.setRange(xRange=edges_ps[[0, -1]], yRange=(0, top))
        self._profile.set_line(pulse.time_ps, 100 * pulse.density_per_ps)
        label_time(self.plot, pulse)

    def _save_profile(self) -> None:
        pulse = self.session.current.pulse
        self._ask("profile", "tdist.dat", lambda path, _: write_distgen(path, pulse))

    def _save_times(self) -> None:
        draw = self._drawer()
        self._ask("emission times", "times.csv", lambda path, _: write_times(path, draw()))

    def _save_beam(self) -> None:
        draw, beam = self._drawer(), (self._energy.value(), self._charge.value())

        def write(path: Path, progress: Progress) -> None:
            run_in_process("accgui.pulses.beams:write_beam", path, draw(), *beam, progress=progress)

        self._ask("Cheetah beam", "beam.npz", write)

    def _drawer(self) -> Callable[[], np.ndarray]:
        """Of the pulse as it is now, though a live one moves on while the user names the file."""
        pulse, count = self.session.current.pulse, int(self.count.value())
        return lambda: emission_times_ps(pulse, count)

    def _ask(self, what: str, name: str, write: Callable[[Path, Progress], None]) -> None:
        def save(path: Path) -> None:
            self.session.save(path, lambda progress: write(path, progress))

        choose_file(self, f"Save the {what}", f"*{Path(name).suffix};;All files (*)", save, name)
