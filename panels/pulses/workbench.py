"""The panel's content: the answer, the map, the pulse in hand and the tools."""

from pathlib import Path

from PySide6.QtWidgets import QSizePolicy, QTabWidget, QWidget

from accgui.formatting import quantity
from accgui.panels.pulses.cluster_tool import ClusterTool
from accgui.panels.pulses.export_tool import ExportTool
from accgui.panels.pulses.live_control import LiveControl
from accgui.panels.pulses.map_view import MapView
from accgui.panels.pulses.measured_tool import MeasuredTool
from accgui.panels.pulses.morph_tool import MorphTool
from accgui.panels.pulses.pulse_view import PulseView
from accgui.panels.pulses.session import Session
from accgui.panels.pulses.shape_tool import ShapeTool
from accgui.pulses.landmarks import Landmarks
from accgui.pulses.laser import describe_settings
from accgui.pulses.model import PulseModel
from accgui.pulses.placement import Placement, nearest_lasers
from accgui.pulses.transport import timed_w2_ps, w2_ps
from accgui.shell.console import Console
from accgui.shell.dialogs import DATA_FILES, choose_file
from accgui.shell.widgets import Headline, button, column, row, set_tip

_TERMS = "GDD, TOD and FOD are the second, third and fourth orders of the dispersion."


def _answer(current: Placement, target: Placement | None, is_live: bool) -> str:
    pulse = current.pulse
    facts = [f"{quantity(pulse.fwhm_ps, 'ps')} wide"] * pulse.is_timed
    if current.snr_db is not None:
        facts.append(f"SNR {quantity(current.snr_db, 'dB', 2)}")
    if target and (timed := timed_w2_ps(pulse, target.pulse)) is not None:
        facts.append(f"{timed:.2f} ps from target")
    elif target:
        facts.append(f"shape {w2_ps(pulse.profile, target.pulse.profile):.2f} ps from target")
    measured = "Live pulse" if is_live else "Measured pulse"
    name = pulse.name if current.snr_db is None else measured
    return f"{name}: {', '.join(facts)}" if facts else name


class Workbench(QWidget):
    def __init__(self, console: Console, model: PulseModel, landmarks: Landmarks) -> None:
        super().__init__()
        self.session = session = Session(console, model, landmarks)
        self.map, self.pulse = MapView(session), PulseView(session)
        self.live = LiveControl(session)
        self.shape, self.morph = ShapeTool(session), MorphTool(session)
        self.measured, self.clusters = MeasuredTool(session), ClusterTool(session)
        self.export = ExportTool(session)
        self._hovered: int | None = None
        self._lay_out()
        session.changed.connect(self._say)
        self.live.changed.connect(self._say)
        self.map.hovered.connect(self._preview)
        self.morph.paths_changed.connect(self._show_paths)
        self.tabs.currentChanged.connect(self._change_tab)
        self._say()

    def refresh(self) -> None:
        self.map.refresh()
        self.live.refresh()

    def load_profiles(self, path: Path) -> None:
        self.tabs.setCurrentWidget(self.measured)
        self.measured.load(path)

    def shut_down(self) -> None:
        self.live.stop()

    def _lay_out(self) -> None:
        self.tabs = QTabWidget()
        self.tabs.addTab(self.shape, "Shape")
        self.tabs.addTab(self.morph, "Morph")
        self.tabs.addTab(self.measured, "Measured")
        self.tabs.addTab(self.clusters, "Clusters")
        self.tabs.addTab(self.export, "Export")
        self.tabs.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.tabs.setMinimumHeight(240)
        tip = "Measure the Wasserstein (W2) distance from every pulse to the one shown."
        self._target = button("Set as target", self._toggle_target, tip=tip)
        load = button("Load profiles…", self._ask_for_profiles)
        # A second line would move the map under the user's drag.
        self.headline = Headline(self._target, load, self.live, wrap=False)
        set_tip(self.headline.detail, _TERMS)
        side = column((self.pulse, 4), (self.tabs, 5))
        self.setLayout(column(self.headline, (row((self.map, 1), (side, 1)), 1)))

    def _say(self) -> None:
        model, current, target = self.session.model, self.session.current, self.session.target
        answer = _answer(current, target, self.live.is_following)
        nearest = f"Nearest laser: {nearest_lasers(model, current)[0]}"
        self._target.setText("Clear target" if target else "Set as target")
        if self.live.problem:
            self.headline.say(
                f"Not live: {self.live.problem}", "The pulse shown is old.", "warning"
            )
        elif self._hovered is not None:
            settings = describe_settings(model.atlas.settings[self._hovered])
            self.headline.say(answer, f"Under the cursor: {settings}")
        elif not current.is_populated:
            self.headline.say(answer, f"✕ Outside the populated region. {nearest}", "warning")
        else:
            self.headline.say(answer, f"Click or drag on the map. {nearest}")

    def _preview(self, index: int | None) -> None:
        self._hovered = index
        self.pulse.preview_simulated(index)
        self._say()

    def _change_tab(self) -> None:
        if self.tabs.currentWidget() is self.clusters:
            self.map.colour_by.setCurrentText("Cluster")
        self._show_paths()

    def _show_paths(self) -> None:
        self.map.show_paths(self.morph.morph if self.tabs.currentWidget() is self.morph else None)

    def _toggle_target(self) -> None:
        self.session.set_target(None if self.session.target else self.session.current)

    def _ask_for_profiles(self) -> None:
        choose_file(self, "Load measured profiles", DATA_FILES, self.load_profiles)
