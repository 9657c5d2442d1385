"""`accgui check`, `accgui ioc` and `accgui schema`."""

import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from accgui.cli.arguments import MachineArgument
from accgui.cli.printing import print_table

if TYPE_CHECKING:
    from accgui.machine import MachineSpec


def check(machine: MachineArgument) -> None:
    """List each channel's value, limits and state. Writes nothing."""
    from accgui.errors import MachineError
    from accgui.machine import Station, load_machine
    from accgui.machine.survey import HEADINGS, survey
    from accgui.records.archive import Archive

    with Station(load_machine(machine), Archive().journal) as station:
        rows = survey(station)
    print_table(HEADINGS, [row.cells for row in rows])
    if unusable := [row for row in rows if not row.is_usable]:
        first = unusable[0]
        raise MachineError(
            f"{len(unusable)} of {len(rows)} channels are unusable; "
            f"{first.name} ({first.channel}) is {first.state}"
        )


def ioc(
    machine: MachineArgument = "doublet",
    out: Annotated[
        Path | None, typer.Option(help="Where to write the clients' machine file.")
    ] = None,
    prefix: Annotated[str, typer.Option(help="Put before every channel name.")] = "SIM:",
    interface: Annotated[str, typer.Option(help="The IPv4 address to serve on.")] = "127.0.0.1",
) -> None:
    """Serve a simulated machine as a real IOC, and print the path of its machine file."""
    from urllib.parse import quote

    from accgui.errors import InputError
    from accgui.machine import load_machine, save_machine
    from accgui.paths import home, locate

    spec = load_machine(machine)
    path = (out or home() / "ioc" / f"{quote(spec.name, safe='')}.yaml").absolute()
    if path.resolve() == locate("machine", machine).resolve():
        raise InputError(f"{path} is the machine being served: choose another --out")

    def announce(client: "MachineSpec") -> None:
        save_machine(client, path)
        typer.echo(f"Serving on {interface} until Ctrl-C. Its machine file is:", err=True)
        print(path, flush=True)

    pkgutil.resolve_name("accgui.plugins.epics.ioc:serve")(spec, prefix, interface, announce)


def schema(kind: Annotated[str, typer.Argument(help="machine, routine or sequence.")]) -> None:
    """Print a file's JSON Schema, for editors."""
    import json

    from accgui import schemas
    from accgui.documents import unknown
    from accgui.errors import InputError

    if kind not in schemas.FILES:
        raise InputError(unknown("kind of file", kind, schemas.FILES))
    print(json.dumps(schemas.schema(kind), indent=1))
