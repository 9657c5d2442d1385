"""The signals that end a command."""

import signal
from collections.abc import Callable


def on_signals(handler: Callable[[int, object], object]) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        is_under_nohup = name == "SIGHUP" and number and signal.getsignal(number) == signal.SIG_IGN
        if number and not is_under_nohup:
            signal.signal(number, handler)
