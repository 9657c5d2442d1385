"""`accgui surrogate`."""

import typer

app = typer.Typer(help="Fast models of the beam line.", no_args_is_help=True)
