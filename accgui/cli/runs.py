"""`accgui runs`."""

import typer

app = typer.Typer(help="The archive of tuning runs.", no_args_is_help=True)
