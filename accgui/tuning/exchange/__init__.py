"""Runs and routines on their way in and out: CSV, Xopt, Badger, reports and logbooks."""

from accgui.tuning.exchange.run_table import export_csv

__all__ = ["export_csv"]
