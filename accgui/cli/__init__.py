"""Commands: thin calls into the same functions that the panels use.

Each command imports what it needs in its own body, so that `--help` answers at once.
"""

import atexit
import contextlib
import io
import logging
import os
import signal
import sys

import typer

from accgui.cli import console, lattice, machine, models, pulses, rf, runs, surrogate, tune
from accgui.errors import InputError, describe

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(console.console)
app.command()(machine.check)
app.command()(tune.tune)
app.command()(tune.sequence)
app.command()(machine.ioc)
app.command()(lattice.lattice)
app.command()(machine.schema)
app.add_typer(rf.app, name="rf")
app.add_typer(surrogate.app, name="surrogate")
app.add_typer(pulses.app, name="pulses")
app.add_typer(runs.app, name="runs")
app.add_typer(models.app, name="models")


class _Signalled(BaseException):
    """Not an Exception, so that no handler on the way can swallow it."""


def _interrupt(number: int, frame: object) -> None:
    raise _Signalled(f"stopped by {signal.Signals(number).name}")


def main() -> None:
    from accgui.cli.signals import on_signals
    from accgui.workers import limit_threads

    limit_threads()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows has no "→"
    on_signals(_interrupt)
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.DEBUG if os.environ.get("ACCGUI_DEBUG") else logging.WARNING)
    logging.getLogger("accgui").addHandler(terminal)
    _exit(_run())


def _run() -> int:
    try:
        app(prog_name="accgui")
    except SystemExit as finished:
        return finished.code if isinstance(finished.code, int) else int(bool(finished.code))
    except _Signalled as signalled:
        print(f"accgui: {signalled}", file=sys.stderr)
        return 1
    except Exception as error:
        logging.getLogger("accgui").debug("The command failed", exc_info=error)
        print(f"accgui: {describe(error)}", file=sys.stderr)
        is_bad_path = isinstance(error, OSError) and error.filename
        return InputError.exit_status if is_bad_path else getattr(error, "exit_status", 1)
    return 0


def _exit(status: int) -> None:
    """Skips Python's teardown, which ends libca's threads mid-callback: that can abort or hang."""
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(status)
