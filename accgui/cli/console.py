"""`accgui` with no command: the window."""

from typing import Annotated

import typer

from accgui import __version__


def console(
    context: typer.Context,
    machine: Annotated[str | None, typer.Option(help="A machine file or built-in name.")] = None,
    routine: Annotated[str | None, typer.Option(help="A routine file or built-in name.")] = None,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """A control-room console for particle accelerators. Alone, it opens the offline demo."""
    if version:
        print(__version__)
    elif context.invoked_subcommand is None:
        from accgui.cli.signals import on_signals
        from accgui.shell.app import run_console

        raise typer.Exit(run_console(machine, routine, on_signals))
    elif machine or routine:
        raise typer.BadParameter(f"put options after the command '{context.invoked_subcommand}'")
