"""`accgui pulses`."""

import typer

app = typer.Typer(help="Laser pulse shapes.", no_args_is_help=True)
