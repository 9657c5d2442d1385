"""The History panel: every archived run, and the files that go in and out."""

from accgui.panels.history.panel import HistoryPanel

__all__ = ["HistoryPanel"]
