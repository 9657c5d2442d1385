"""The cards beside the plots: the best setting and the moves, and the steering of a run."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout, QSlider, QSpinBox

from accgui.panels.tuning import wording
from accgui.panels.tuning.commands import Commands, attempt
from accgui.panels.tuning.polling import Seen
from accgui.panels.tuning.session import Session
from accgui.panels.tuning.snapshots import show_snapshots
from accgui.shell import Console
from accgui.shell.widgets import GAP, STRETCH, box, button, column, label, row, set_tip
from accgui.tuning.catalogue import GENERATORS
from accgui.tuning.routine import MAX_BUDGET

_STEPS_PER_BETA = 10
_USUAL_TOP_BETA = 6
_SLIDER_REST_MS = 50


class BestCard:
    def __init__(self, session: Session, commands: Commands, console: Console) -> None:
        self._session = session
        self._seen = Seen()
        self.title = label(role="heading")
        self.measured, self.modelled = label(), label()
        self.go = button(
            "Go to best…", commands.go_to_best, tip="Show the move first (Ctrl+B). Pause to use it."
        )
        self.restore = button(
            "Restore start…", commands.restore_start, tip="Back to where the run began (Ctrl+R)"
        )
        self.dial = button("", commands.dial_in, tip="Click a point in any plot or table first")
        self.snapshots = button(
            "Snapshots…",
            lambda: show_snapshots(self.widget, console),
            tip="Keep all knobs under a name, or go back to such a setting",
        )
        noise = "Without the noise, with its 95 % interval. It picks the best, so luck cannot."
        values = QGridLayout()
        values.setVerticalSpacing(2)
        values.addWidget(label("Measured", "hint", tip="The reading at that setting"), 0, 0)
        values.addWidget(self.measured, 0, 1)
        values.addWidget(label("Modelled", "hint", tip=noise), 1, 0)
        values.addWidget(self.modelled, 1, 1)
        values.setColumnStretch(1, 1)
        moves = row((self.go, 1), (self.restore, 1)), row((self.dial, 1), (self.snapshots, 1))
        layout = column(self.title, values, *moves)
        layout.setSpacing(GAP - 3)
        self.widget: QFrame = box(layout, card=True)

    def draw(self) -> None:
        session, state = self._session, self._session.state
        best = state.record.best if state else None
        if self._seen.is_new(*session.plotted):
            where = f"{state.routine.vocs.objective}: evaluation {(best or 0) + 1}" if state else ""
            self.title.setText("Best so far" if best is None else f"★ Best {where}"[:44])
            for shown, text in zip(
                (self.measured, self.modelled), wording.best_values(state), strict=True
            ):
                shown.setText(text)
            cursor = session.cursor
            self.dial.setText(
                "Dial in a point…" if cursor is None else f"Dial in no. {cursor + 1}…"
            )
        can_move = session.is_run_of_this_machine and session.is_gate_free
        self.go.setEnabled(can_move and best is not None)
        self.restore.setEnabled(can_move and bool(state and state.record.start))
        self.dial.setEnabled(can_move and session.cursor is not None)
        self.snapshots.setEnabled(session.is_ready)


class SteeringCard:
    def __init__(self, session: Session, commands: Commands) -> None:
        self._session = session
        self._seen = Seen()
        self.beta = QSlider(Qt.Orientation.Horizontal)
        self.beta.setPageStep(_STEPS_PER_BETA // 2)
        self._beta_text = label()
        self._beta_text.setMinimumWidth(48)
        set_tip(self.beta, "The tuner goes where μ + β·σ is best. A higher β tries the unknown.")
        set_tip(self._beta_text, "How boldly the tuner tries settings that it knows little about")
        self.budget = QSpinBox(minimum=1, maximum=MAX_BUDGET)
        self.budget.setKeyboardTracking(False)  # on the way to 100, a budget of 1 would end the run
        set_tip(self.budget, "How many evaluations the run may make")
        self.manual = QCheckBox("Manual assist")
        set_tip(self.manual, "The tuner only suggests, and you decide on every move")
        ends = label("refine", "hint"), label("explore", "hint")
        self.widget: QFrame = box(
            column(
                row(self._beta_text, ends[0], (self.beta, 1), ends[1]),
                row(label("Budget"), self.budget, STRETCH, self.manual),
            ),
            card=True,
        )
        # A change, and its mark on the plots, where the slider rests: not at each value it passes.
        self._rest = QTimer(self.widget, singleShot=True, interval=_SLIDER_REST_MS)
        self._rest.timeout.connect(
            lambda: self._set("generator.beta", self.beta.value() / _STEPS_PER_BETA)
        )
        self.beta.valueChanged.connect(self._slide)
        self.budget.valueChanged.connect(lambda count: self._set("budget", count))
        self.manual.clicked.connect(commands.set_manual)

    def draw(self) -> None:
        session, draft = self._session, self._session.draft
        is_routine = session.subject is not None and session.subject.sequence is None
        self.manual.setEnabled(is_routine)
        self.manual.setChecked(session.is_manual and is_routine)
        self.budget.setEnabled(session.can_edit)
        uses_beta = draft is not None and GENERATORS[draft.get("generator.name")].uses_beta
        self.beta.setEnabled(session.can_edit and uses_beta)
        is_in_hand = self._rest.isActive() or self.beta.isSliderDown()
        if draft is None or is_in_hand or not self._seen.is_new(draft, draft.revision):
            return
        beta = draft.get("generator.beta")
        with QSignalBlocker(self.beta), QSignalBlocker(self.budget):
            self.beta.setMaximum(round(_STEPS_PER_BETA * min(max(_USUAL_TOP_BETA, beta), 1e6)))
            self.beta.setValue(min(round(_STEPS_PER_BETA * beta), self.beta.maximum()))
            self.budget.setValue(draft.get("budget"))
        self._beta_text.setText(f"β {beta:.3g}" if uses_beta else "no β")

    def _slide(self, position: int) -> None:
        self._beta_text.setText(f"β {position / _STEPS_PER_BETA:g}")
        self._rest.start()

    def _set(self, key: str, value: float) -> None:
        attempt(lambda: self._session.edit(lambda draft: draft.set(key, value)))
        self._seen = Seen()
