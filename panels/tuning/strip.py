"""One line for what the operator should know now, with what can be done about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFrame, QPushButton

from accgui.panels.tuning import wording
from accgui.panels.tuning.chooser import Chooser
from accgui.panels.tuning.commands import Commands
from accgui.panels.tuning.polling import Seen
from accgui.panels.tuning.session import Session
from accgui.records.runs import Ending
from accgui.shell.widgets import GAP, button, label, row, set_look
from accgui.tuning.state import Phase, RunState

_LONGEST_TEXT = 300


@dataclass(frozen=True)
class Notice:
    text: str = ""
    tone: str = ""
    offers: Mapping[str, Callable[[], object]] = field(default_factory=dict)


class NoticeStrip(QFrame):
    def __init__(self, session: Session, chooser: Chooser, commands: Commands) -> None:
        super().__init__()
        self._session, self._chooser, self._commands = session, chooser, commands
        self._seen, self._offered = Seen(), Seen()
        self._buttons: list[QPushButton] = []
        self.setProperty("role", "card")
        self.setMinimumHeight(38)
        self.text = label(wrap=True)
        self._row = row((self.text, 1))
        self._row.setContentsMargins(GAP + 2, GAP // 2, GAP // 2, GAP // 2)
        self.setLayout(self._row)

    def draw(self) -> None:
        notice = self._notice()
        if self._seen.is_new(notice.text, notice.tone):
            mark = "▲ " * (notice.tone in ("warning", "alarm"))
            self.text.setText(mark + notice.text[:_LONGEST_TEXT])
            set_look(self.text, tone=notice.tone)
            set_look(self, tone=notice.tone)
            self.setVisible(bool(notice.text))
        if self._offered.is_new(*notice.offers):
            while self._buttons:
                self._buttons[-1].hide()
                self._buttons.pop().deleteLater()
            for text, action in notice.offers.items():
                self._offer(button(text.replace("&", "&&"), action))

    def _offer(self, choice: QPushButton) -> None:
        # The second half of a double click must not land on whatever takes a button's place.
        choice.setEnabled(False)
        QTimer.singleShot(
            QApplication.doubleClickInterval(), choice, lambda: choice.setEnabled(True)
        )
        self._buttons.append(choice)
        self._row.addWidget(choice)

    def _notice(self) -> Notice:
        session = self._session
        state, controls, sections = session.state, session.controls, session.sections
        if state and controls and (alert := wording.alert(state, controls.is_paused)):
            return Notice(alert, "warning")
        if session.proposed and session.station:
            return self._proposal(wording.setting_text(session.proposed, session.station.spec))
        if session.runner:
            return self._during_run(state)
        if sections and sections.can_resume:
            done = sum(result.is_done for result in sections.results)
            is_cut_short = state and state.record.ending is not Ending.FINISHED
            why = f"{wording.ending(state)[0]}. " if state and is_cut_short else ""
            text = f"{why}{done} of {len(sections.results)} sections are tuned."
            resume = {"Continue the sequence": lambda: self._commands.start_sequence(resume=True)}
            return Notice(text, "warning", resume)
        if state:
            return self._after_run(state)
        return self._other_machine() if session.station and session.problem else Notice()

    def _during_run(self, state: RunState | None) -> Notice:
        if state and state.phase is Phase.PAUSED:
            return Notice("Paused: the run sends nothing, and you may move knobs.", "accent")
        if state and (handed_over := wording.hand_over(state)):
            return Notice(" · ".join([*handed_over, *state.notices]), "warning")
        if state and state.notices:
            return Notice(" · ".join(state.notices), "accent")
        if state and state.record.marks:
            mark = state.record.marks[-1]
            return Notice(f"After evaluation {mark.position}: {mark.text}", "muted")
        if self._session.is_manual and not self._session.sections:
            return Notice("Manual assist: the tuner suggests, and you decide.", "muted")
        return Notice("Tuning. β, ranges and the budget can be changed as it runs.", "muted")

    def _after_run(self, state: RunState) -> Notice:
        session, ending = self._session, state.record.ending
        offers: dict[str, Callable[[], object]] = {}
        if session.is_run_of_this_machine and ending is not Ending.RUNNING:
            if session.subject and session.subject.draft:
                offers["Continue this run"] = self._commands.continue_run
            if ending not in (Ending.FINISHED, Ending.IMPORTED):
                offers["Restore its start…"] = self._commands.restore_start
        elif not session.is_on_own_machine:
            offers[f"Open {self._meant_machine()}"] = self._chooser.open_own_machine
        if ending is Ending.INTERRUPTED:
            offers["Leave it"] = self._chooser.dismiss_run
        return Notice(*wording.ending(state), offers)

    def _other_machine(self) -> Notice:
        session = self._session
        if not (session.subject and session.station) or session.is_on_own_machine:
            return Notice()
        meant, spec = self._meant_machine(), session.station.spec
        here = f"the {'simulated' if spec.is_simulator else 'live'} machine {spec.name}"
        return Notice(
            f"{session.subject.name} was written for {meant}, and this is {here}.",
            "warning",
            {
                f"Open {meant}": self._chooser.open_own_machine,
                "Use it on this machine": self._chooser.use_here,
            },
        )

    def _proposal(self, setting: str) -> Notice:
        session = self._session
        discard: dict[str, Callable[[], object]] = {"Discard": lambda: session.proposed.clear()}
        if session.controls:
            offers = {"Try it next": self._commands.try_proposed, **discard}
            return Notice(f"Proposed: {setting}", "accent", offers)
        when = (
            "will be offered once you press Start"
            if session.is_manual
            else "is tried first in the next run"
        )
        return Notice(f"The proposed {setting} {when}", "accent", discard)

    def _meant_machine(self) -> str:
        subject = self._session.subject
        machine = Path(subject.machine or "" if subject else "")
        return machine.name if machine.suffix else f"the demo {machine.name}"
