"""Files for other programs: arrays of pulses, distgen's profile, and tables."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from accgui.paths import write_atomically
from accgui.pulses.model import PulseModel
from accgui.pulses.morphing import Morph
from accgui.pulses.placement import Placement, nearest_lasers
from accgui.pulses.shapes import NOMINAL_STEP_PS, Pulse
from accgui.pulses.transport import timed_w2_ps, w2_ps

FORMAT = 1


def write_arrays(path: Path, **arrays: Any) -> None:
    content = io.BytesIO()
    np.savez(content, format=FORMAT, **arrays)
    write_atomically(path, content.getvalue())


def write_pulses(path: Path, pulses: Sequence[Pulse], **arrays: Any) -> None:
    """A file that loads again as profiles. It has a time axis if every duration is known."""
    if all(pulse.is_timed for pulse in pulses):
        arrays["time_ps"] = np.array([pulse.time_ps for pulse in pulses], np.float32)
    profiles = np.array([pulse.profile for pulse in pulses])
    write_arrays(path, profile=profiles, name=[pulse.name for pulse in pulses], **arrays)


def write_morph(path: Path, morph: Morph) -> None:
    """The geodesic as the file's profiles, with the straight path beside it."""
    pulses = [
        Pulse(profile, step_ps or NOMINAL_STEP_PS, f"point {index}", step_ps is not None)
        for index, (profile, step_ps) in enumerate(
            zip(morph.geodesic.profiles, morph.steps_ps, strict=True)
        )
    ]
    write_pulses(
        path,
        pulses,
        latent=morph.geodesic.latents,
        rho=morph.geodesic.rho,
        straight_profile=morph.straight.profiles,
        straight_latent=morph.straight.latents,
        straight_rho=morph.straight.rho,
    )


def write_distgen(path: Path, pulse: Pulse) -> None:
    """For distgen's `file1d` with `units: ps`: time, and probability density per ps."""
    content = io.BytesIO()
    rows = np.column_stack([pulse.time_ps, pulse.density_per_ps])
    np.savetxt(content, rows, fmt="%.9g", delimiter="\t", header="t\tPt", comments="")
    write_atomically(path, content.getvalue())


def write_times(path: Path, times_ps: np.ndarray) -> None:
    _write_rows(path, {"time_ps": times_ps})


def write_placements(
    path: Path, model: PulseModel, placements: Sequence[Placement], target: Pulse | None
) -> None:
    _write_rows(path, [summary(model, placement, target) for placement in placements])


def summary(model: PulseModel, placement: Placement, target: Pulse | None) -> dict[str, Any]:
    pulse = placement.pulse
    row = {
        "name": pulse.name,
        "fwhm_ps": pulse.fwhm_ps if pulse.is_timed else None,
        "snr_db": placement.snr_db,
        "pc1": placement.place[0],
        "pc2": placement.place[1],
        "populated": int(placement.is_populated),
    }
    if target is not None:
        row["w2_ps"] = timed_w2_ps(pulse, target)
        row["shape_w2_ps"] = w2_ps(pulse.profile, target.profile)
    for rank, settings in enumerate(nearest_lasers(model, placement), start=1):
        row[f"nearest_{rank}"] = settings
    return row


def _write_rows(path: Path, content: Any) -> None:
    import pandas as pd

    from accgui.records.tables import write_table

    write_table(pd.DataFrame(content), path)
