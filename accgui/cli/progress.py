"""A progress bar on a terminal, and nothing in a pipe."""

import contextlib
from collections.abc import Iterator

from accgui.workers import Progress


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress]:
    import rich.console
    import rich.progress

    terminal = rich.console.Console(stderr=True)
    with rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TimeRemainingColumn(),
        console=terminal,
        transient=True,
        disable=not terminal.is_terminal,
    ) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda share, step: bar.update(task, completed=share, description=step)
