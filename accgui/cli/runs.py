"""`accgui runs`."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from accgui.cli.printing import one_line, print_table
from accgui.cli.progress import progress_bar

if TYPE_CHECKING:
    from accgui.records.archive import Archive

app = typer.Typer(help="The archive of tuning runs.", no_args_is_help=True)
RunId = Annotated[int, typer.Argument(metavar="ID", help="As `accgui runs list` shows it.")]


def _archive() -> "contextlib.closing[Archive]":
    from accgui.records.archive import Archive

    return contextlib.closing(Archive())


@app.command("list")
def list_command(
    search: Annotated[
        list[str] | None, typer.Argument(help="Words from a name, note, date, machine or knob.")
    ] = None,
) -> None:
    """List the runs, newest first."""
    from accgui.tuning.exchange.listing import HEADINGS, list_runs

    with _archive() as archive:
        runs = list_runs(archive)
    print_table(HEADINGS, [run.cells for run in runs if run.matches(" ".join(search or []))])


@app.command()
def show(run_id: RunId) -> None:
    """Print a run's result, its start and best settings, and its notes."""
    from accgui.tuning.exchange.outline import SETTING_HEADINGS, Outline

    with _archive() as archive:
        outline = Outline(archive.run(run_id))
    print(one_line(outline.title()))
    print(one_line(outline.detail()), end="\n\n")
    print_table(SETTING_HEADINGS, outline.setting_rows())
    if outline.record.notes:
        print("", *map(one_line, outline.record.notes.splitlines()), sep="\n")


@app.command()
def compare(run_ids: Annotated[list[int], typer.Argument(metavar="ID...")]) -> None:
    """Print the best point of each run, side by side."""
    from accgui.tuning.exchange.outline import Outline, comparison

    with _archive() as archive:
        outlines = [Outline(archive.run(run_id)) for run_id in run_ids]
    print_table(["Name", *(f"Run {run_id}" for run_id in run_ids)], comparison(outlines))


@app.command()
def edit(
    run_id: RunId,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    notes: Annotated[str | None, typer.Option(help="Replaces the notes.")] = None,
) -> None:
    """Rename a run, or change its notes."""
    with _archive() as archive:
        archive.annotate(run_id, name, notes)


@app.command()
def writes(
    run_id: Annotated[int | None, typer.Argument(metavar="[ID]", help="Only this run's.")] = None,
    last: Annotated[int, typer.Option(min=1, max=10**9, help="At most this many.")] = 1000,
) -> None:
    """Print the journal of writes, oldest first."""
    from accgui.tuning.exchange.outline import WRITE_HEADINGS, write_cells

    with _archive() as archive:
        run = None if run_id is None else archive.run(run_id)
        found = archive.journal.writes(run_id, last)
    print_table(WRITE_HEADINGS, [write_cells(write, run) for write in found])


@app.command("import")
def import_command(
    file: Annotated[Path, typer.Argument(help="A file of Badger or Xopt, or a folder of them.")],
) -> None:
    """Import runs and templates. Prints each routine file made, then each run's id."""
    from accgui.tuning.exchange import import_path

    with progress_bar() as progress:
        result = import_path(file, progress)
    notices = [] if file.is_dir() else result.notices.get(file, [])
    for line in [*notices, *result.failures, result.summary()]:
        print(one_line(line), file=sys.stderr)
    print(*result.routines.values(), *result.runs, sep="\n")


@app.command()
def export(
    run_id: RunId,
    out: Annotated[
        Path,
        typer.Option(help="A table (.csv, .tsv, .xlsx), for Xopt (.yaml) or a report (.html)."),
    ],
) -> None:
    """Write a run to a file."""
    from accgui.tuning.exchange import export_run

    export_run(run_id, out)


@app.command("warm-start")
def warm_start(run_id: RunId) -> None:
    """Write a routine that starts from a run's data, and print its path."""
    from accgui.tuning.exchange import warm_start_routine

    with _archive() as archive:
        print(warm_start_routine(archive.run(run_id)))


@app.command()
def post(
    run_id: RunId, logbook: Annotated[str, typer.Argument(help="An installed logbook plugin.")]
) -> None:
    """Post a run's report to a site logbook."""
    from accgui.tuning.exchange import post_to_logbook

    print(post_to_logbook(run_id, logbook) or f"Posted to {logbook}")
