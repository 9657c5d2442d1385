"""`accgui lattice`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from accgui.cli.progress import progress_bar


def lattice(
    file: Annotated[Path, typer.Argument(help="A Cheetah .json, Elegant .lte or Bmad .bmad file.")],
) -> None:
    """Make a simulated machine of a lattice, and print its machine file's path."""
    from accgui.twin.lattice_machine import machine_from_lattice

    with progress_bar() as progress:
        machine, notices = machine_from_lattice(file, progress)
    print(*notices, sep="\n", file=sys.stderr)
    print(machine)
