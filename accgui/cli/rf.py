"""`accgui rf`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from accgui.cli.arguments import MachineArgument, Out
from accgui.cli.progress import progress_bar
from accgui.errors import InputError

if TYPE_CHECKING:
    from accgui.rf.alarms import Sensitivity
    from accgui.rf.library import Cavity

app = typer.Typer(help="RF fault detection.", no_args_is_help=True)

Model = Annotated[Path, typer.Argument(help="A model from `accgui rf train`.")]
FalseAlarms = Annotated[
    float | None, typer.Option(help="False alarms allowed in a shift of 8 h. [default: 1]")
]
Percentile = Annotated[
    float | None, typer.Option(help="Instead, alarm above this percentile of normal scores.")
]
Rate = Annotated[
    float | None, typer.Option(min=1e-3, max=1e7, help="Pulses a second. [default: 1000]")
]
Window = Annotated[
    int | None, typer.Option(min=4, help="Cut a continuous capture into windows of this length.")
]
Array = Annotated[str | None, typer.Option(help="Which array, in a file that has several.")]
EventId = Annotated[int, typer.Argument(metavar="ID", max=2**62, min=0)]


def _sensitivity(false_alarms: float | None, percentile: float | None) -> "Sensitivity":
    from accgui.rf.alarms import Sensitivity

    if false_alarms is not None and percentile is not None:
        raise InputError("give either --false-alarms or --percentile")
    if false_alarms is not None and not 1e-6 <= false_alarms <= 1e9:
        raise InputError(f"--false-alarms must be from 1e-6 to 1e9, not {false_alarms:g}")
    if percentile is not None and not 50 <= percentile < 100:
        raise InputError(f"--percentile must be from 50 to below 100, not {percentile:g}")
    return Sensitivity(false_alarms or 1.0, percentile)


def _cavities(machine: str) -> list["Cavity"]:
    from accgui.machine import load_machine
    from accgui.rf.library import cavities_of

    if cavities := cavities_of(load_machine(machine)):
        return cavities
    raise InputError(f"{machine}: 'waveforms' lists no RF cavity")


@app.command()
def train(
    normal: Annotated[Path, typer.Argument(help="Normal pulses, in time order.")],
    out: Out,
    false_alarms: FalseAlarms = None,
    percentile: Percentile = None,
    rate: Rate = None,
    signals: Annotated[
        str | None, typer.Option(help="Their names, such as I,Q. Flat rows are split among them.")
    ] = None,
    window: Window = None,
    array: Array = None,
    mixed_pairs: Annotated[
        bool, typer.Option("--mixed-pairs", help="For separate channels without pulse ids.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
) -> None:
    """Train and calibrate a detector on normal pulses."""
    from accgui.records.models import save_model
    from accgui.rf import training
    from accgui.rf.alarms import DEFAULT_RATE_HZ
    from accgui.rf.layout import Options
    from accgui.rf.recordings import read_recording

    sensitivity = _sensitivity(false_alarms, percentile)
    names = [name.strip() for name in signals.split(",")] if signals else []
    if out.is_dir() or out.resolve() == normal.resolve():
        raise InputError(f"--out: {out} is a folder, or the file of pulses itself")
    found = read_recording(normal, signals=len(names), window=window, array=array)
    rate_hz = rate or found.rate_hz or DEFAULT_RATE_HZ
    options = Options(names or found.signals, sensitivity, rate_hz, mixed_pairs, normal.name, seed)
    try:
        with progress_bar() as progress:
            model = training.train(found.pulses, options, progress=progress)
    except InputError as error:
        raise InputError(f"{normal}: {error}") from None
    save_model(model, out)
    figures = model.card.validation
    print(*found.notes, *model.card.notes, sep="\n")
    print(f"Alarm threshold {figures['threshold']:.2f}: {sensitivity.text(rate_hz)}.")
    print(f"ROC AUC {figures['roc_auc']:.3f} on faults staged on the newest fifth.")


@app.command()
def score(
    model: Model,
    pulses: Annotated[Path, typer.Argument(help="The pulses to score, in time order.")],
    out: Out,
    false_alarms: FalseAlarms = None,
    percentile: Percentile = None,
    window: Window = None,
    array: Array = None,
) -> None:
    """Write a row for each pulse: its score, alarm (0 or 1) and state."""
    from accgui.rf.detector import Detector
    from accgui.rf.recordings import read_recording
    from accgui.rf.score_table import write_scores

    sensitivity = _sensitivity(false_alarms, percentile)
    if out.resolve() in (model.resolve(), pulses.resolve()):
        raise InputError(f"--out: {out} is one of the files being read")
    detector = Detector.load(model)
    is_chosen = false_alarms is not None or percentile is not None
    chance = sensitivity.chance(detector.card.settings["rate_hz"]) if is_chosen else detector.chance
    found = read_recording(pulses, detector.shape, window=window, array=array)
    alarms = write_scores(detector, found, chance, out)
    print(*found.notes, f"Scored {len(found.pulses):,} pulses: {alarms:,} alarm.", sep="\n")


@app.command()
def watch(
    machine: MachineArgument,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    learn: Annotated[
        float | None,
        typer.Option(min=0.1, help="Cavities without a model learn from this many seconds."),
    ] = None,
    false_alarms: FalseAlarms = None,
    percentile: Percentile = None,
) -> None:
    """Score live without a window, and archive the events. Writes nothing to the machine."""
    import contextlib

    from accgui.machine import Station, load_machine
    from accgui.records.archive import Archive
    from accgui.rf.headless import watch_machine
    from accgui.rf.settings import Settings

    choices = _sensitivity(false_alarms, percentile)._asdict()
    settings = Settings(**choices | ({"learn_span_s": learn} if learn else {}))
    cavities = _cavities(machine)
    with contextlib.closing(Station(load_machine(machine), Archive().journal)) as station:
        duration_s = float("inf") if seconds is None else seconds
        watch_machine(
            cavities, station.feed_opener(), settings, duration_s, bool(learn), typer.echo
        )


@app.command()
def use(model: Model, machine: MachineArgument, cavity: str) -> None:
    """Give a cavity a trained model. It is applied once the live pulses are found to fit it."""
    from accgui.documents import unknown
    from accgui.rf.detector import Detector

    cavities = {each.name: each for each in _cavities(machine)}
    if cavity not in cavities:
        raise InputError(f"{machine}: {unknown('cavity', cavity, cavities)}")
    version = cavities[cavity].add(Detector.load(model).model)
    cavities[cavity].use(version)
    print(f"'{version.name}' is now at version {version.number}.")


@app.command()
def onnx(model: Model, out: Out) -> None:
    """Export a model's score as ONNX, checked with onnxruntime."""
    from accgui.rf.export import export_detector

    export_detector(model, out)


@app.command()
def events() -> None:
    """List the archived events."""
    import time

    from accgui.rf.events import EventStore

    print("id", "time", "machine", "cavity", "alarms", "acknowledged", "kind", "what", sep="\t")
    for event in sorted(EventStore().events(), key=lambda event: event.id):
        started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event.started))
        seen = "yes" if event.acknowledged else "no"
        facts = event.machine, event.cavity, event.alarms, seen, event.kind, event.text
        print(event.id, started, *facts, sep="\t")


@app.command()
def acknowledge(number: EventId, label: str | None = None, note: str | None = None) -> None:
    """Acknowledge an event, and give it a label or a note."""
    from accgui.rf.events import EventStore

    store = EventStore()
    event = store.event(number)
    store.annotate(
        number, event.label if label is None else label, event.note if note is None else note
    )
    store.acknowledge([number])


@app.command()
def export(number: EventId, out: Out) -> None:
    """Write an event, with its pulses, as HDF5."""
    from accgui.rf.events import EventStore

    EventStore().export(number, out)
