"""Measured data, leaving settings out in turn: the surrogate beside extra trees and the recipe.

python -m benchmarks.surrogate.measured TABLE --inputs a,b --outputs c,d

TABLE may also be an Xopt dump, whose variables are then the inputs.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold

from accgui.records.archive import Archive
from accgui.records.tables import read_table
from accgui.tuning.exchange.importing import import_path
from accgui.twin.surrogate.predictor import HeldOut
from accgui.twin.surrogate.samples import Samples, cleaned, from_runs, from_table, setting_groups
from accgui.twin.surrogate.training import train
from benchmarks.surrogate.recipe import train_recipe

MOST_FOLDS = 10


def compare(samples: Samples) -> None:
    whole = np.isfinite(samples.y).all(1)
    x, y = samples.x[whole], samples.y[whole]
    groups = setting_groups(x)
    predicted = {name: np.empty_like(y) for name in ("accgui", "extra trees", "recipe")}
    std = np.empty_like(y)
    for known, new in GroupKFold(min(MOST_FOLDS, groups.max() + 1)).split(x, groups=groups):
        part = Samples(samples.inputs, samples.outputs, x[known], y[known], samples.source)
        ours = train(part).predict(x[new])
        predicted["accgui"][new], std[new] = ours.mean, ours.std
        predicted["recipe"][new] = train_recipe(x[known], y[known])(x[new])
        for output, column in enumerate(y.T):
            trees = ExtraTreesRegressor(300, random_state=0).fit(x[known], column[known])
            predicted["extra trees"][new, output] = trees.predict(x[new])
    print(f"{samples.source}: {len(x)} rows at {groups.max() + 1} settings; {samples.outputs}")
    for name, values in predicted.items():
        errors = np.abs(values - y)
        print(f"  {name:12} MAE {errors.mean(0).round(4)}  RMSE {(errors**2).mean(0) ** 0.5}")
    print(f"  inside the 95 % interval: {HeldOut(y, predicted['accgui'], std).coverage()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    for option in ("--inputs", "--outputs"):
        parser.add_argument(option, type=lambda names: names.split(","), default=[])
    given = parser.parse_args()
    np.set_printoptions(precision=4)
    if given.table.suffix in (".yml", ".yaml"):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["ACCGUI_HOME"] = scratch
            runs = [Archive().run(number) for number in import_path(given.table).runs]
        samples = from_runs(runs, given.inputs, given.outputs)
    else:
        samples = from_table(read_table(given.table), given.inputs, given.outputs, given.table.name)
    compare(cleaned(samples))


if __name__ == "__main__":
    main()
