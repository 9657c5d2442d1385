"""`accgui rf`."""

import typer

app = typer.Typer(help="RF fault detection.", no_args_is_help=True)
