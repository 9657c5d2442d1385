"""`accgui pulses`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from accgui.cli.arguments import MachineArgument, Out
from accgui.cli.progress import progress_bar
from accgui.errors import InputError

if TYPE_CHECKING:
    from accgui.pulses.model import PulseModel
    from accgui.pulses.profile_files import Loaded
    from accgui.pulses.shapes import Pulse

app = typer.Typer(help="Laser pulse shapes.", no_args_is_help=True)

Profiles = Annotated[
    Path, typer.Argument(help="An array with a row a profile, or a table of time and intensities.")
]
Model = Annotated[Path | None, typer.Option(help="A model file, in place of the one in use.")]
TimeUnit = Annotated[str, typer.Option(help="Of the file's time axis: fs, ps, ns, us, ms or s.")]
StepPs = Annotated[float | None, typer.Option(help="Between samples, where there is no time axis.")]
Index = Annotated[int, typer.Option(min=0, help="Which of the file's profiles, from 0.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1)]
Steps = Annotated[int, typer.Option(min=1, max=1_000_000, help="Training steps.")]
Target = Annotated[Path | None, typer.Option(help="Measure W2 to this file's first profile.")]


def _model(path: Path | None) -> "PulseModel":
    from accgui.pulses.model import load_pulse_model

    return load_pulse_model(path)


def _read(
    path: Path, time_unit: str = "", step_ps: float | None = None, only: set[int] | None = None
) -> "Loaded":
    from accgui.pulses.profile_files import read_profiles

    with progress_bar() as progress:
        loaded = read_profiles(path, time_unit, step_ps, progress, only)
    for problem in loaded.problems:
        print(problem, file=sys.stderr)
    return loaded


def _one(path: Path, loaded: "Loaded", index: int) -> "Pulse":
    if index not in loaded.indices:
        raise InputError(f"{path} has no usable profile at index {index}")
    return loaded.pulses[loaded.indices.index(index)]


@app.command()
def encode(
    profiles: Profiles,
    out: Out,
    model: Model = None,
    time_unit: TimeUnit = "",
    step_ps: StepPs = None,
) -> None:
    """Preprocess, encode and reconstruct profiles, into an .npz file."""
    import numpy as np

    from accgui.pulses.exports import write_pulses
    from accgui.pulses.shapes import snr_db

    autoencoder = _model(model).autoencoder
    pulses, indices, _ = _read(profiles, time_unit, step_ps)
    prepared = np.array([pulse.profile for pulse in pulses])
    latents = autoencoder.encode(prepared)
    rebuilt = autoencoder.decode(latents)
    each, pooled = snr_db(prepared, rebuilt), snr_db(prepared, rebuilt, pooled=True)
    write_pulses(out, pulses, latent=latents, reconstruction=rebuilt, snr_db=each, index=indices)
    print(f"Encoded {len(pulses)}: SNR {each.mean():.1f} dB as a mean, {pooled:.1f} dB pooled")


@app.command()
def locate(
    profiles: Profiles,
    out: Out,
    target: Target = None,
    model: Model = None,
    time_unit: TimeUnit = "",
    step_ps: StepPs = None,
) -> None:
    """Tabulate each profile's place on the map, SNR and nearest laser settings."""
    from accgui.pulses.exports import write_placements
    from accgui.pulses.placement import place_all

    loaded, goal = _model(model), _read(target).pulses[0] if target else None
    pulses = _read(profiles, time_unit, step_ps).pulses
    write_placements(out, loaded, place_all(loaded, pulses), goal)


@app.command()
def decode(
    out: Out,
    at: Annotated[str, typer.Option(help="Principal components, such as 1.2,-0.5.")] = "",
    draws: Annotated[int, typer.Option(min=0, max=100_000, help="Draw from the prior.")] = 0,
    seed: Seed = 0,
    model: Model = None,
) -> None:
    """Decode a place on the map, or draws from the prior, into an .npz file."""
    import numpy as np

    from accgui.pulses.exports import write_arrays

    if bool(at) == bool(draws):
        raise InputError("give either --at or --draws")
    loaded = _model(model)
    if draws:
        latents = loaded.prior.draw(draws, np.random.default_rng(seed))
    else:
        latents = loaded.atlas.latent_with(_components(at))[None]
        if not loaded.atlas.is_populated(latents[0]):
            print(f"{at} lies outside the populated region", file=sys.stderr)
    write_arrays(out, profile=loaded.autoencoder.decode(latents), latent=latents)


def _components(text: str) -> list[float]:
    from accgui.pulses.layout import LATENT

    try:
        values = [float(part) for part in text.split(",")]
    except ValueError:
        values = []
    if not 2 <= len(values) <= LATENT or not all(abs(value) <= 100 for value in values):
        raise InputError(f"--at takes 2 to {LATENT} numbers within ±100, not '{text}'")
    return values


@app.command()
def morph(
    profiles: Profiles,
    out: Out,
    start: Index = 0,
    end: Index = 1,
    points: Annotated[int, typer.Option(min=3, max=200)] = 20,
    model: Model = None,
    time_unit: TimeUnit = "",
    step_ps: StepPs = None,
) -> None:
    """Morph one of a file's profiles into another, into an .npz file."""
    from accgui.pulses.exports import write_morph
    from accgui.pulses.morphing import morph_between

    autoencoder = _model(model).autoencoder
    loaded = _read(profiles, time_unit, step_ps, {start, end})
    first, last = (_one(profiles, loaded, index) for index in (start, end))
    latents = autoencoder.encode(first.profile), autoencoder.encode(last.profile)
    found = morph_between(autoencoder, first, last, latents, points)
    write_morph(out, found)
    print(f"rho: straight {found.straight.rho:.4f}, geodesic {found.geodesic.rho:.4f}")


@app.command()
def export(
    profiles: Profiles,
    distgen: Annotated[Path | None, typer.Option(help="The profile, in distgen's form.")] = None,
    times: Annotated[Path | None, typer.Option(help="A table of emission times.")] = None,
    beam: Annotated[Path | None, typer.Option(help="A Cheetah beam's arrays (.npz).")] = None,
    index: Index = 0,
    fwhm_ps: Annotated[float | None, typer.Option(help="Stretch to this duration.")] = None,
    count: Annotated[int, typer.Option(help="Emission times to draw.")] = 100_000,
    energy_mev: Annotated[float, typer.Option(help="The beam's total energy.")] = 5.0,
    charge_pc: float = 100.0,
    seed: Seed = 0,
    time_unit: TimeUnit = "",
    step_ps: StepPs = None,
) -> None:
    """Export one profile for a beam simulation."""
    from accgui.pulses.exports import write_distgen, write_times
    from accgui.pulses.transport import emission_times_ps

    if not (distgen or times or beam):
        raise InputError("give at least one of --distgen, --times and --beam")
    pulse = _one(profiles, _read(profiles, time_unit, step_ps, {index}), index)
    pulse = pulse if fwhm_ps is None else pulse.lasting(fwhm_ps)
    if not pulse.is_timed:
        raise InputError(f"{profiles} has no time axis: give --step-ps or --fwhm-ps")
    times_ps = emission_times_ps(pulse, count, seed)
    if beam:
        from accgui.pulses.beams import write_beam

        write_beam(beam, times_ps, energy_mev, charge_pc)
    if distgen:
        write_distgen(distgen, pulse)
    if times:
        write_times(times, times_ps)


@app.command()
def clusters(out: Out, model: Model = None) -> None:
    """Write the six clusters' shapes, weights and W2 distances, into an .npz file."""
    from accgui.pulses.exports import write_arrays
    from accgui.pulses.landmarks import find_landmarks

    loaded = _model(model)
    found, weights = find_landmarks(loaded), loaded.clusters.weights
    write_arrays(out, profile=found.cluster_profiles, weight=weights, w2_ps=found.cluster_w2_ps)


@app.command()
def watch(
    machine: MachineArgument,
    waveform: Annotated[str, typer.Option(help="Its name in the machine file.")] = "",
    count: Annotated[int, typer.Option(min=0, help="End after this many profiles.")] = 0,
    target: Target = None,
    model: Model = None,
) -> None:
    """Follow a live profile, and print a CSV row for each. Writes nothing to the machine."""
    import csv
    import itertools

    from accgui.machine import load_machine
    from accgui.pulses.exports import summary
    from accgui.pulses.live import follow
    from accgui.pulses.placement import place_measured

    loaded, goal = _model(model), _read(target).pulses[0] if target else None
    table = csv.writer(sys.stdout, lineterminator="\n")
    pulses = itertools.islice(follow(load_machine(machine), waveform), count or None)
    for number, pulse in enumerate(pulses):
        row = summary(loaded, place_measured(loaded, pulse), goal)
        table.writerows([row.values()] if number else [row.keys(), row.values()])
        sys.stdout.flush()


@app.command()
def simulate(
    out: Out, pulses: Annotated[int, typer.Option(min=1, max=100_000)] = 20_000, seed: Seed = 1
) -> None:
    """Simulate pulses before and after the fibre, into an .npz file with their settings."""
    import numpy as np

    from accgui.pulses.dataset import draw_settings, simulate_profiles
    from accgui.pulses.exports import write_arrays
    from accgui.pulses.shapes import TICKS

    with progress_bar() as progress:
        made = simulate_profiles(draw_settings(pulses, np.random.default_rng(seed)), progress)
    time_ps = np.outer(made.steps_ps, TICKS).astype(np.float32)
    write_arrays(out, profile=made.profiles, time_ps=time_ps, settings=made.settings)


@app.command()
def train(
    out: Out,
    pulses: Annotated[int, typer.Option(min=200, max=100_000)] = 20_000,
    steps: Steps = 9000,
    seed: Seed = 1,
) -> None:
    """Simulate pulses and train a model from nothing. The defaults rebuild the shipped one."""
    from accgui.pulses import training
    from accgui.records.models import save_model

    with progress_bar() as progress:
        model = training.train(pulses, steps, seed, progress)
    save_model(model.stored(), out)
    print(model.verdict())


@app.command()
def finetune(
    profiles: Profiles,
    out: Annotated[Path | None, typer.Option(help="Write here, and keep the model in use.")] = None,
    steps: Steps = 300,
    seed: Seed = 0,
    model: Model = None,
) -> None:
    """Fine-tune on your own pulses. Without --out, the result goes into use if it is better."""
    import numpy as np

    from accgui.pulses.model import put_into_use
    from accgui.records.models import save_model

    base, prepared = _model(model), np.array([pulse.profile for pulse in _read(profiles).pulses])
    from accgui.pulses.training import fine_tune

    with progress_bar() as progress:
        tuned = fine_tune(base, prepared, steps, seed, progress)
    print(tuned.verdict())
    if out:
        save_model(tuned.stored(), out)
    elif tuned.has_improved:
        print(f"Version {put_into_use(tuned)} is now in use")
    else:
        print("That is no better, so the model in use stays")
