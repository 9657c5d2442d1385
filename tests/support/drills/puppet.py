"""The real `accgui` command, with a mouse worked from standard input.

python -m tests.support.drills.puppet --machine M

Each input line is a JSON list: a method of Hands, and its arguments. Each output line is what
the window shows, whenever that changes.
"""

import collections
import contextlib
import json
import sys
import threading
from pathlib import Path


class Hands:
    """A method that returns False is tried again."""

    def __init__(self, window):
        from PySide6.QtCore import QTimer

        self.window, self.console = window, window.console
        self.drill = self.done = 0
        self.orders, self.told = collections.deque(), None
        self.timer = QTimer(window, interval=20)
        self.timer.timeout.connect(self.work)
        self.timer.start()
        threading.Thread(target=self.listen, daemon=True).start()

    @property
    def session(self):
        panel = self.window.docks["tuning"].panel
        return panel and panel.session

    def listen(self):
        for line in sys.stdin:
            self.orders.append(json.loads(line))
            self.console.bridge.post(self.work)
        self.console.bridge.post(self.window.close)

    def work(self):
        while self.orders:
            name, *arguments = order = self.orders.popleft()
            if getattr(self, name)(*arguments) is False:
                self.orders.appendleft(order)
                break
            self.done += 1
        if (shown := self.shown()) != self.told:
            self.told = shown
            print(json.dumps(shown), flush=True)

    def shown(self):
        station, session = self.console.station, self.session
        state = session and session.state
        channels = station.monitor.latest.values() if self.console.is_ready else ()
        return {
            "done": self.done,
            "is_connected": bool(channels) and all(reading.is_usable for reading in channels),
            "is_armed": bool(station and station.gate.is_armed),
            "is_running": bool(session and session.runner),
            "run": state and state.record.name,
            "rows": [row.values for row in state.record.evaluations] if state else [],
            "problem": self.window.messages.strip.text.text(),
        }

    def open(self, drill, routine):
        if self.console.bridge.jobs or not all(d.panel for d in self.window.docks.values()):
            return False
        if not self.drill:
            self.console.station.gate.on_disarm.append(lambda reason: self.fence())
        self.drill = drill
        self.window.open_file(Path(routine))
        return True

    def start(self):
        self.window.docks["tuning"].panel.refresh()
        return not self.console.bridge.jobs and self.press("Start")

    def arm(self):
        return self.console.station.gate.is_armed or self.press("Arm 2 knobs")

    def stop(self):
        self.press("STOP")
        self.fence()

    def close(self):
        self.window.close()

    def press(self, text):
        from PySide6.QtCore import Qt
        from PySide6.QtTest import QTest

        from tests.support.windows import find_button

        button = find_button(self.window, text)
        if button is None or not button.isEnabled():
            return False
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        return True

    def fence(self):
        """Sent on the knobs' own connections, so whatever arrives after it was sent after it."""
        for knob in self.console.station.spec.knobs.values():
            self.bypass_the_gate(f"{knob.channel}:FENCE", self.drill)

    def bypass_the_gate(self, channel, value):
        from accgui.errors import MachineError

        with contextlib.suppress(MachineError):  # the IOC is dead
            self.console.station._backend.write(channel, value)


def main():
    from accgui import cli
    from accgui.shell import app

    open_window = app.open_window

    def open_with_hands(*arguments):
        window = open_window(*arguments)
        window.hands = Hands(window)
        return window

    app.open_window = open_with_hands
    cli.main()


if __name__ == "__main__":  # workers import this file too
    main()
