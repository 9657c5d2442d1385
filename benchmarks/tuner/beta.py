"""Wall time from a move of the β slider until the panel offers a new suggestion.

xvfb-run -a python -m benchmarks.tuner.beta
"""

import statistics
import time

from accgui.workers import limit_threads

EVALUATIONS = 60
MOVES = 30


def main() -> None:
    from scripts.driving import demo_window, press, scratch_home, wait_ms, wait_until

    with scratch_home(), demo_window(routine="matching") as window:
        panel = window.docks["tuning"].panel
        session, slider = panel.session, panel.steering.beta
        assist = panel.next._assist
        wait_until(panel.toolbar.start.isEnabled)
        session.subject.draft.is_tuner_open = False
        session.edit(lambda draft: draft.set("generator.name", "default"))
        press(panel, "Start")
        wait_until(lambda: session.state and len(session.state.record.evaluations) >= EVALUATIONS)
        panel.steering.manual.click()
        waits_ms = []
        for move in range(MOVES):
            wait_until(lambda: assist.offered)
            wait_ms(500)
            before, began = assist.offered, time.monotonic()
            slider.setValue(slider.maximum() * (1 + move % 3) // 4)
            wait_until(lambda before=before: assist.offered not in (None, before), poll_ms=2)
            waits_ms.append(1000 * (time.monotonic() - began) + window.frame_timer.interval())
        print("six knobs, a whole frame added for the drawing:", end=" ")
        print(f"median {statistics.median(waits_ms):.0f} ms, worst {max(waits_ms):.0f} ms")


if __name__ == "__main__":
    limit_threads()
    main()
