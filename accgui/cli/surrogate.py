"""`accgui surrogate`."""

from pathlib import Path
from typing import Annotated

import typer

from accgui.cli.arguments import Out
from accgui.cli.progress import progress_bar
from accgui.errors import InputError
from accgui.twin.surrogate.options import Method, Options, Source

app = typer.Typer(help="Fast models of the beam line.", no_args_is_help=True)

Model = Annotated[str, typer.Argument(help="A model file, or the name of a stored model.")]
Inputs = Annotated[str, typer.Option(help="Columns or knobs, as a,b.", show_default=False)]
Outputs = Annotated[str, typer.Option(help="Columns or readings, as c,d.", show_default=False)]
Count = Annotated[
    int | None, typer.Option(help="Lattice samples: 5000, or 1000 with particle tracking.")
]
Workers = Annotated[int | None, typer.Option(min=1, help="Processes for particle tracking.")]
Cluster = Annotated[
    str, typer.Option(help="Sample on the Dask cluster at this address.", show_default=False)
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]


def _split(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]


def _check_writable(out: Path) -> None:
    """Before minutes of work, not after."""
    if out.is_dir():
        raise InputError(f"{out} is a folder: --out needs the name of a file")
    out.parent.mkdir(parents=True, exist_ok=True)


@app.command()
def train(
    table: Annotated[Path | None, typer.Argument(help="CSV, TSV or xlsx.")] = None,
    inputs: Inputs = "",
    outputs: Outputs = "",
    out: Annotated[Path | None, typer.Option(help="The model file to write.")] = None,
    name: Annotated[str | None, typer.Option(help="Store it for the panel, so named.")] = None,
    machine: Annotated[str | None, typer.Option(help="Sample this machine's lattice.")] = None,
    samples: Count = None,
    runs: Annotated[str, typer.Option(help="Archived runs, as 3,4.", show_default=False)] = "",
    method: Annotated[Method, typer.Option(help="How doubt is estimated.")] = Method.ENSEMBLE,
    effort: Annotated[float, typer.Option(help="Scales the training time.")] = 1.0,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = "",
) -> None:
    """Train on a table, on archived runs or on a machine's lattice."""
    from accgui.machine.spec import load_machine
    from accgui.records.models import save_model
    from accgui.twin.surrogate.library import keep
    from accgui.twin.surrogate.model import Surrogate
    from accgui.twin.surrogate.sources import train_from
    from accgui.twin.surrogate.wording import accuracy

    if not (out or name):
        raise InputError("say where the model goes, with --out or --name")
    if not all(run.isdecimal() for run in _split(runs)):
        raise InputError(f"--runs takes the runs' numbers, such as 3,4, and not '{runs}'")
    if samples is not None and (table or runs):
        raise InputError("--samples is for a lattice: leave it out with a table or --runs")
    if out:
        _check_writable(out)
    spec = load_machine(machine) if machine else None
    run_ids = [int(run) for run in _split(runs)]
    source = Source(
        table, run_ids, spec, _split(inputs), _split(outputs), samples, workers, cluster
    )
    with progress_bar() as progress:
        stored = train_from(source, Options(method, effort, seed), progress)
    if out:
        save_model(stored, out)
    if name:
        keep(name, stored)
    print(*stored.card.notes, *accuracy(Surrogate(stored)), sep="\n")


@app.command()
def predict(model: Model, table: Path, out: Out) -> None:
    """Predict each row of a table: c, c_std for each output, and in_domain."""
    from accgui.records.tables import read_table, write_table
    from accgui.twin.surrogate.library import locate
    from accgui.twin.surrogate.model import Surrogate
    from accgui.twin.surrogate.samples import predict_table

    _check_writable(out)
    predicted = predict_table(Surrogate.load(locate(model)), read_table(table), table)
    write_table(predicted, out)
    print(f"{len(predicted):,} rows, {(predicted.in_domain == 0).sum():,} outside the domain")
    if blank := predicted.isna().any(axis=1).sum():
        print(f"{blank:,} of them lack an input, and have no prediction")


@app.command()
def sample(
    machine: str,
    out: Out,
    samples: Count = None,
    inputs: Inputs = "",
    outputs: Outputs = "",
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = "",
) -> None:
    """Write samples of a machine's lattice as a table. Run it again to resume."""
    from accgui.machine.spec import load_machine
    from accgui.records.tables import write_table
    from accgui.twin.surrogate.sources import gather

    _check_writable(out)
    spec = load_machine(machine)
    source = Source(None, (), spec, _split(inputs), _split(outputs), samples, workers, cluster)
    with progress_bar() as progress:
        gathered = gather(source, seed, progress)
    write_table(gathered.as_table(), out)
    print(*gathered.notes, f"{len(gathered.x):,} samples", sep="\n")


@app.command()
def solve(
    model: Model,
    targets: Annotated[list[str], typer.Argument(help="Such as size_x=1.5, size_y=min or t=max.")],
) -> None:
    """Find settings for a target inside the trusted region. It moves nothing."""
    from accgui.twin.surrogate.library import locate
    from accgui.twin.surrogate.model import Surrogate
    from accgui.twin.surrogate.targets import find_setting, parse_targets
    from accgui.twin.surrogate.wording import interval

    surrogate = Surrogate.load(locate(model))
    wanted = parse_targets(surrogate, dict(target.rpartition("=")[::2] for target in targets))
    found = find_setting(surrogate, wanted)
    for variable, value in zip(surrogate.inputs, found.setting, strict=True):
        print(f"{variable.name} = {value:.8g} {variable.unit}".rstrip())
    for output, mean, std in zip(
        surrogate.outputs, found.prediction.mean, found.prediction.std, strict=True
    ):
        print(f"{output.name} = {interval(mean, std, output.unit)}")
    print(found.verdict)


@app.command()
def export(model: Model, out: Out) -> None:
    """Write a model as ONNX, checked with onnxruntime."""
    from accgui.twin.surrogate import export as exporter
    from accgui.twin.surrogate.library import locate

    _check_writable(out)
    exporter.export(locate(model), out)
