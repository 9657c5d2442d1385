"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

MachineArgument = Annotated[str, typer.Argument(help="A machine file or built-in name.")]
Out = Annotated[Path, typer.Option(help="The file to write.")]
