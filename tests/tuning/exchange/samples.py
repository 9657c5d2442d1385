"""Small runs and files, in the forms that accgui, Badger and Xopt write."""

import yaml

from accgui.records.runs import Ending, Evaluation, Mark, RunRecord, Status

VOCS = {
    "variables": {"Q1": [-2.0, 2.0], "Q2": [0.0, 10.0]},
    "objectives": {"size": "MINIMIZE"},
    "constraints": {"loss": ["LESS_THAN", 1.0]},
}
STAMP = 1_700_000_000.0


def own_run(name="focus", scale=1.0, **routine):
    """Its third point is the smallest and infeasible, its fourth failed, and its fifth is best."""
    points = [
        (0, 5, 9.0, 0.1),
        (1, 6, 4.0, 0.2),
        (2, 7, 1.0, 3.0),
        (1.5, 8),
        (0.1 + 0.2, 4, 2.0, 0),
    ]
    rows = [dict(zip(("Q1", "Q2", "size", "loss"), map(float, p), strict=False)) for p in points]
    evaluations = tuple(
        Evaluation(row | {"size": scale * row["size"]}, time=STAMP + index)
        if "size" in row
        else Evaluation(row, Status.FAILED, note="=stale", time=STAMP + index)
        for index, row in enumerate(rows)
    )
    return RunRecord(
        name,
        "doublet",
        {"version": 1, "name": name, "vocs": VOCS, **routine},
        start={"Q1": 0.0, "Q2": 5.0},
        units={"Q1": "A", "Q2": "A", "size": "mm"},
        evaluations=evaluations,
        marks=(Mark(2, "β 2 → 3", STAMP),),
        best=4,
        ending=Ending.FINISHED,
    )


def badger_data(count=12):
    """Rows are keyed by text, so '10' is saved before '2'."""
    columns = {
        "Q1": [index / 10 for index in range(count)],
        "Q2": [5.0] * count,
        "size": [20.0 - index for index in range(count)],
        "loss": [0.5] * count,
        "timestamp": [STAMP + index for index in range(count)],
        "xopt_error": [False] * count,
        "live": [1] * count,
    }
    return {name: {str(i): cell for i, cell in enumerate(cells)} for name, cells in columns.items()}


def badger_file(path, **changes):
    document = {
        "badger_version": "1.4.4",
        "name": "quads",
        "environment": {"name": "linac", "params": {"settle": 1}},
        "generator": {"name": "upper_confidence_bound", "beta": 9.0},
        "vocs": VOCS,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(document | changes))
    return path
