"""Manual assist, without Qt: the setting on offer, the operator's edits, and the decision."""

from accgui.machine import Setting
from accgui.panels.tuning import wording
from accgui.panels.tuning.commands import Commands
from accgui.panels.tuning.polling import Answer
from accgui.panels.tuning.session import Session
from accgui.tuning.advice import Suggestion
from accgui.tuning.controls import Controls
from accgui.tuning.state import Phase


class Assist:
    def __init__(self, session: Session, commands: Commands) -> None:
        self._session, self._commands = session, commands
        self._own: tuple[object, Setting] = (None, {})
        self._decided: Suggestion | None = None
        self._prediction = Answer[Suggestion]()

    @property
    def offered(self) -> Suggestion | None:
        """The suggestion that awaits a decision. It can be decided on only once."""
        state, controls = self._session.state, self._session.controls
        if not (state and controls and state.phase is Phase.WAITING) or controls.requests:
            return None
        return None if state.suggestion is self._decided else state.suggestion

    @property
    def own(self) -> Setting:
        """The operator's version of it, until the next evaluation. Empty if there is none."""
        moment, setting = self._own
        return setting if moment == self._moment() else {}

    def edit(self, name: str, value: float) -> None:
        """A wrong value is kept and shown, so that Accept cannot go elsewhere instead."""
        if offered := self.offered:
            self._own = (self._moment(), (self.own or offered.setting) | {name: value})

    def start_from_here(self) -> None:
        if state := self._session.state:
            here = {name: state.here[name] for name in state.routine.vocs.variables}
            self._own = (self._moment(), here)

    def discard_own(self) -> None:
        self._own = (None, {})

    def mistakes(self) -> dict[str, str]:
        knobs = self._session.station.spec.knobs if self._session.station else {}
        return {
            name: f"{name} needs a number from {low:g} to {high:g} {knobs[name].unit}"
            for name, value in self.own.items()
            for low, high in [knobs[name].limits]
            if not low <= value <= high
        }

    def accept(self) -> None:
        offered, own = self.offered, self.own
        if offered is None or self.mistakes():
            return

        def go(controls: Controls) -> None:
            if self.offered is not offered or self.own != own:  # arming took a while
                return
            if own:
                controls.try_point(own)
            else:
                controls.accept(offered.setting)
            self._decided = offered

        self._commands.steer(go, needs_arming=True)

    def skip(self) -> None:
        if offered := self.offered:
            self._decided = offered
            self.discard_own()
            self._commands.steer(lambda controls: controls.skip(offered.setting))

    def measure_here(self) -> None:
        if offered := self.offered:
            self._decided = offered
            self._commands.steer(Controls.measure_here)

    def expectation(self) -> tuple[str, str]:
        """What the model expects of the setting on show, and the tone to say it in."""
        session, own = self._session, self.own
        state, expected = session.state, self.offered
        if state is None or session.runner is None:
            return (
                "Press Start for a first suggestion. It works on a read-only machine too.",
                "muted",
            )
        if expected is None:
            return f"{wording.sentence(state.phase)}…", "muted"
        if mistakes := self.mistakes():
            return f"▲ {next(iter(mistakes.values()))}", "alarm"
        if own:
            expected = self._prediction.get(
                self._own, 0, lambda: session.advisor.predict(session.question(state), own)
            )
        if expected is None:
            return self._prediction.problem or "Asking the model…", "muted"
        units = state.record.units
        parts = [
            f"{n} {wording.interval(e, units.get(n, ''))}" for n, e in expected.predicted.items()
        ]
        if not parts:
            return "Too little data for a prediction yet.", "muted"
        return f"Expect {', '.join(parts)}", ""

    def _moment(self) -> object:
        state = self._session.state
        return state and (self._session.controls, len(state.record.evaluations))
