"""A run as a table with a row an evaluation."""

from datetime import UTC, datetime
from pathlib import Path

from accgui.records.runs import RunRecord


def export_csv(record: RunRecord, path: Path) -> None:
    """`time` (ISO 8601, UTC), `status`, every knob, reading and formula, `origin` and `note`."""
    import pandas as pd

    from accgui.records.tables import write_table

    rows = record.evaluations
    numbers = {name: record.column(name) for name in record.columns}

    def own(name: str) -> str:  # a channel keeps its name, even if it is called "time"
        return own(f"run_{name}") if name in numbers else name

    times = [datetime.fromtimestamp(row.time, UTC) for row in rows]
    columns = {
        own("time"): [time.isoformat(timespec="milliseconds") for time in times],
        own("status"): [str(row.status) for row in rows],
        **numbers,
        own("origin"): [row.origin for row in rows],
        own("note"): [row.note for row in rows],
    }
    write_table(pd.DataFrame(columns), path)
