"""The buttons under the sliders: what can be done with a scenario."""

import numpy as np
from PySide6.QtWidgets import QGridLayout, QWidget

from accgui.panels.whatif import summary
from accgui.panels.whatif.explorer import Explorer
from accgui.panels.whatif.scene import Answer, Scene
from accgui.panels.whatif.target_dialog import TargetDialog
from accgui.shell import Console
from accgui.shell.dialogs import present
from accgui.shell.widgets import GAP, button, column, label, set_look
from accgui.twin.calibration.model import Twin
from accgui.twin.surrogate.targets import Found, Target, find_setting
from accgui.workers import Progress, run_in_process

_MOST_PINS = 50


class Actions(QWidget):
    def __init__(self, console: Console, explorer: Explorer) -> None:
        super().__init__()
        self._console, self._explorer = console, explorer
        self._target_texts: dict[str, str] = {}
        self._remark_is_for = explorer.scene.setting
        self._is_checking = False
        self.remark = label(wrap=True)
        self.remark.hide()
        self._back = button("Back to now", explorer.back_to_now, tip="Follow the machine again")
        self._pin_it = button("Pin", self._pin, tip="Keep this scenario, to compare it")
        self._check_it = button(
            "Check by tracking", self._check, tip="Track the beam through the lattice with Cheetah"
        )
        self._send_it = button("Send to Tuning", self._send, tip="The tuner tries this first")
        self._move_it = button("Move machine…", self._move, "primary", "Shows a preview first")
        find = button("Find settings…", self._ask_target, tip="Say what the beam should be")
        grid = QGridLayout()
        grid.setSpacing(GAP - 2)
        buttons = (self._back, self._pin_it, find, self._check_it, self._send_it, self._move_it)
        for place, each in enumerate(buttons):
            grid.addWidget(each, *divmod(place, 2))
        self.setLayout(column(grid, self.remark))
        self.draw(explorer.scene)

    def draw(self, scene: Scene) -> None:
        link, has_moved = scene.subject.link, scene.now is not None and not scene.is_at_now
        self._back.setEnabled(has_moved)
        self._move_it.setEnabled(has_moved)
        self._send_it.setEnabled(link is not None)
        self._pin_it.setEnabled(len(scene.pins) < _MOST_PINS)
        # The design lattice is no check on a twin, which exists to differ from it.
        can_track = link is not None and link.can_track and not isinstance(scene.model, Twin)
        self._check_it.setEnabled(can_track and not self._is_checking)
        if not np.array_equal(self._explorer.scene.setting, self._remark_is_for):
            self.remark.hide()

    def _say(self, text: str, setting: np.ndarray, tone: str = "muted") -> None:
        """A remark on one setting, which goes when the sliders leave it."""
        self._remark_is_for = setting
        self.remark.setText(text)
        set_look(self.remark, tone=tone)
        self.remark.show()
        self.draw(self._explorer.scene)

    def _pin(self) -> None:
        name = self._explorer.pin()
        self._say(f"Kept as {name} in the Scenarios tab.", self._explorer.scene.setting)

    def _ask_target(self) -> None:
        subject = self._explorer.scene.subject
        present(TargetDialog(self, subject, self._target_texts, self._find))

    def _find(self, targets: list[Target]) -> None:
        scene = self._explorer.scene
        limits = scene.subject.link.limits if scene.subject.link else None

        def adopt(found: Found) -> None:
            if self._explorer.is_open:
                self._explorer.choose(found.setting)
                self._say(found.verdict, found.setting, "warning" if found.missed else "good")

        self._console.bridge.run(
            "Finding settings",
            lambda progress: find_setting(scene.model, targets, scene.setting, limits, progress),
            adopt,
        )

    def _check(self) -> None:
        scene = self._explorer.scene
        link = scene.subject.link
        assert link

        def track(progress: Progress) -> tuple[str, bool]:
            readings = run_in_process(
                "accgui.twin.surrogate.tracking:track_setting",
                link.station.spec.model,
                link.named(scene.setting),
                progress=progress,
            )
            tracked = np.array([readings.get(name, np.nan) for name in link.readings])
            return summary.comparison(Answer.to(scene), tracked)

        def finish(text: str, agrees: bool) -> None:
            self._is_checking = False
            if self._explorer.is_open:
                self._say(text, scene.setting, "good" if agrees else "warning")

        self._is_checking = True
        self._say("Tracking…", scene.setting)
        self._console.bridge.run(
            "Checking by tracking",
            track,
            lambda result: finish(*result),
            lambda _: finish("The check did not finish.", False),
        )

    def _send(self) -> None:
        scene = self._explorer.scene
        if link := scene.subject.link:
            self._console.start_proposed.emit(link.named(scene.setting))
            self._say("Sent to the Tuning panel as its start.", scene.setting)

    def _move(self) -> None:
        scene = self._explorer.scene
        if link := scene.subject.link:
            kind = "the" if Answer.to(scene).here.in_domain else "an UNTRUSTED"
            self._console.request_move(link.named(scene.setting), f"Apply {kind} what-if scenario")
