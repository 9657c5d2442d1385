"""The Tuning panel."""

from accgui.panels.tuning.panel import TuningPanel

__all__ = ["TuningPanel"]
