"""`accgui models`: the model store."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Trained models: their versions and cards.", no_args_is_help=True)
KINDS = ("rf", "surrogate", "pulses")
Kind = Annotated[str, typer.Argument(help=f"One of: {', '.join(KINDS)}.")]


@app.command("list")
def list_models() -> None:
    """List every stored version. Version 0 ships with accgui."""
    from accgui.records.models import ModelStore

    for store in map(ModelStore, KINDS):
        for name in store.names():
            for number in store.versions(name):
                use = "in use" if number == store.in_use(name) else ""
                print(store.kind, name, number, use, store.path(name, number), sep="\t")


@app.command()
def card(model: Path) -> None:
    """Print a model file's card as JSON."""
    from accgui.records.models import load_model

    print(load_model(model).card.model_dump_json(indent=2))


@app.command()
def use(kind: Kind, name: str, version: int) -> None:
    """Put a stored version into use. An earlier one rolls back."""
    from accgui.records.models import ModelStore

    ModelStore(kind).use(name, version)
