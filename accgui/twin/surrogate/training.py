"""From samples to a calibrated surrogate."""

from dataclasses import asdict

import numpy as np

from accgui.records.models import Card, hash_data
from accgui.records.wording import counted
from accgui.twin.surrogate import estimate, fitting, gaussian_process
from accgui.twin.surrogate.calibration import calibrate, find_outliers
from accgui.twin.surrogate.domain import Box, Domain
from accgui.twin.surrogate.estimate import Moments
from accgui.twin.surrogate.forest import fit_forest
from accgui.twin.surrogate.model import LAYOUT, Surrogate, pack
from accgui.twin.surrogate.options import Method, Options
from accgui.twin.surrogate.predictor import KIND, HeldOut
from accgui.twin.surrogate.samples import Samples, cleaned, setting_groups
from accgui.twin.surrogate.scaling import scaling, warp
from accgui.twin.surrogate.splits import Splits
from accgui.workers import Progress, part_of, silent

_DROPOUT_PASSES = 12
_EXAMPLES = 2000
_ROWS_AT_ONCE = 2000

Arrays = dict[str, np.ndarray]


def train(
    samples: Samples, options: Options | None = None, progress: Progress = silent
) -> Surrogate:
    return _Trainer(samples, options or Options()).run(progress)


class _Trainer:
    def __init__(self, samples: Samples, options: Options) -> None:
        self.fills_box = bool(samples.lattice) and np.isfinite(samples.y).all()
        self.samples = samples = cleaned(samples)
        self.options = options
        self.rng = np.random.default_rng(options.seed)
        self.groups = setting_groups(samples.x)
        self.settings = int(self.groups.max()) + 1
        self.splits = Splits.of(self.groups, self.rng)
        self.scaling = scaling(samples.x, samples.y, self.groups)
        self.x = estimate.standardise(self.scaling, samples.x)
        self.z = warp(self.scaling, samples.y)

    def run(self, progress: Progress) -> Surrogate:
        is_small = self.settings <= gaussian_process.MOST_SETTINGS
        teams = self._fit_teams(part_of(progress, 0, 0.75 if is_small else 0.98))
        arrays = teams[-1]
        moments = self._judged(teams, estimate.ensemble_moments)
        self._set_outliers_aside(moments)
        if is_small and self.options.method is Method.ENSEMBLE:
            networks = moments
            moments = self._add_helpers(arrays, networks, part_of(progress, 0.75, 0.9))
            if self._set_outliers_aside(moments):  # the better fit shows some that were hidden
                moments = self._add_helpers(arrays, networks, part_of(progress, 0.9, 0.98))
        progress(0.98, "Calibrating")
        held_out = self._calibrate(arrays, moments)
        distinct = np.unique(self.groups, return_index=True)[1]
        examples = self.samples.x[self.rng.permutation(distinct)[:_EXAMPLES]]
        card = self._card(held_out, self._notes(arrays))
        domain = (Box if self.fills_box else Domain).around(self.samples.x)
        return Surrogate(pack(card, arrays, domain, held_out, examples))

    def _calibrate(self, arrays: Arrays, moments: Moments) -> HeldOut:
        """Adds the calibration to `arrays`."""
        held = self.splits.held_out.any(0)
        moments = Moments(*(part[held] for part in moments))
        measured = np.where(np.isfinite(self.z), self.samples.y, np.nan)[held]
        predicted, slope = estimate.unwarp(arrays, moments.mean, np)
        arrays["calibration"] = calibrate(
            (measured - predicted) / slope, moments, self.groups[held]
        )
        std = np.hypot(*estimate.calibrated(arrays, moments, np)[1:])
        return HeldOut(measured, predicted, std)

    def _plan(self) -> fitting.Plan:
        """Small tables get smaller networks, and more of them, in about the same time."""
        is_dropout = self.options.method is Method.DROPOUT
        members = 1 if is_dropout else 5 if len(self.splits.held_out) == 1 else 4
        fitted, checked = self.splits.among(members, self.groups, self.rng)
        if self.settings <= 100:
            width, batch, steps = 16, 64, 600
        elif self.settings <= 400:
            width, batch, steps = 24, 96, 1000
        elif len(self.splits.held_out) > 1:
            width, batch, steps = 32, 128, 1600
        else:
            width, batch, steps = 48, 256, 2400
        steps = round(steps * self.options.effort * (2 if is_dropout else 1))
        return fitting.Plan(fitted, checked, width, batch, steps, fitting.DROPOUT * is_dropout)

    def _fit_teams(self, progress: Progress) -> list[Arrays]:
        plan, seed = self._plan(), self.options.seed
        typical_size = self.scaling["typical_size"]
        weights = fitting.fit_networks(self.x, self.z, typical_size, plan, seed, progress)
        teams = []
        for members in np.split(np.arange(len(plan.fitted)), len(self.splits.held_out)):
            if plan.dropout:
                copies = fitting.pick(weights, members.repeat(_DROPOUT_PASSES))
                teams.append(self.scaling | fitting.with_dropout_masks(copies, seed))
            else:
                teams.append(self.scaling | fitting.pick(weights, members))
        return teams

    def _judged(self, teams: list[Arrays], moments_of: estimate.MomentsOf) -> Moments:
        """Each row by the team that never saw it or, if none, by the team that is kept."""
        held_out = self.splits.held_out
        judge = np.where(held_out.any(0), held_out.argmax(0), len(teams) - 1)
        parts = np.empty((3, *self.z.shape))
        for number, team in enumerate(teams):
            own = np.flatnonzero(judge == number)
            for first in range(0, len(own), _ROWS_AT_ONCE):
                rows = own[first : first + _ROWS_AT_ONCE]
                parts[:, rows] = moments_of(team, self.x[rows], np)
        return Moments(*parts)

    def _set_outliers_aside(self, moments: Moments) -> bool:
        """Whether it found any."""
        if self.samples.lattice:  # a simulation has no faulty shots
            return False
        outliers = find_outliers(self.z, moments, self.groups, self.scaling["typical_size"] > 0)
        self.z = np.where(outliers, np.nan, self.z)
        return bool(outliers.any())

    def _add_helpers(self, arrays: Arrays, networks: Moments, progress: Progress) -> Moments:
        """Adds a Gaussian process and trees to `arrays`, with shares by their held-out errors."""
        teams: list[Arrays] = []
        thetas: list[np.ndarray] = []
        for held in self.splits.held_out:
            progress(len(teams) / len(self.splits.held_out), "Fitting a Gaussian process and trees")
            x, z, groups = self.x[~held], self.z[~held], self.groups[~held]
            if held.any():
                thetas.append(gaussian_process.tune(x, z, groups, thetas[-1] if thetas else None))
            # The kept one is made like the judged ones, or their calibration would not fit it.
            theta = thetas[-1] if held.any() else np.mean(thetas, axis=0)
            process = gaussian_process.condition(x, z, groups, theta)
            teams.append(process | fit_forest(x, z, self.options.seed))
        kinds = estimate.process_moments, estimate.forest_moments
        models = [networks, *(self._judged(teams, kind) for kind in kinds)]
        errors = np.array([np.nanmean(np.abs(self.z - m.mean), axis=0) + 1e-12 for m in models])
        # The fewer the settings, the less a lead on them proves.
        merits = (errors.min(0) / errors) ** np.clip(self.settings / 4, 3, 6)
        arrays.update(teams[-1], shares=merits / merits.sum(0))
        return estimate.blend(models, arrays["shares"])

    def _notes(self, arrays: Arrays) -> list[str]:
        samples = self.samples
        kind = "MC dropout" if self.options.method is Method.DROPOUT else "A deep ensemble"
        notes = [f"{kind}, trained on {counted(len(samples.x), 'row')} from {samples.source}."]
        notes += samples.notes
        outliers = (np.isnan(self.z) & np.isfinite(samples.y)).sum(0)
        for name, count in zip(samples.outputs, outliers.tolist(), strict=True):
            notes += [f"{name}: {counted(count, 'outlier')} set aside."] * bool(count)
        if "shares" in arrays:
            _, process, trees = 100 * arrays["shares"].mean(1)
            notes.append(
                f"With so few settings, a Gaussian process joins in at {process:.0f} % "
                f"and extra trees at {trees:.0f} %."
            )
        return [*notes, self.splits.sentence]

    def _card(self, held_out: HeldOut, notes: list[str]) -> Card:
        samples, options = self.samples, self.options
        outputs = samples.variables(samples.outputs, np.where(np.isnan(self.z), np.nan, samples.y))
        return Card(
            kind=KIND,
            data_hash=hash_data(samples.x, samples.y),
            seed=options.seed,
            settings={
                "layout": LAYOUT,
                "method": options.method.value,
                "lattice": samples.lattice,
                "measured_on": samples.measured_on,
                "effort": options.effort,
                "inputs": [asdict(each) for each in samples.variables(samples.inputs, samples.x)],
                "outputs": [asdict(each) for each in outputs],
            },
            validation={
                name: {"mean_error": float(error), "coverage_95": float(coverage)}
                for name, error, coverage in zip(
                    samples.outputs, held_out.mean_error, held_out.coverage(), strict=True
                )
            },
            notes=notes,
        )
