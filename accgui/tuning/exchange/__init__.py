"""Runs and routines on their way in and out: CSV, Xopt, Badger, reports and logbooks."""

from accgui.tuning.exchange.exporting import (
    LogbookEntry,
    export_run,
    post_to_logbook,
    warm_start_routine,
)
from accgui.tuning.exchange.importing import Imported, import_path, looks_importable
from accgui.tuning.exchange.run_table import export_csv
from accgui.tuning.exchange.xopt_export import export_xopt

__all__ = [
    "Imported",
    "LogbookEntry",
    "export_csv",
    "export_run",
    "export_xopt",
    "import_path",
    "looks_importable",
    "post_to_logbook",
    "warm_start_routine",
]
