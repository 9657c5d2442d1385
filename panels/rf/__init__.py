"""RF watch: each cavity's state, its pulses, its events and its model."""

from accgui.panels.rf.panel import RfPanel

__all__ = ["RfPanel"]
