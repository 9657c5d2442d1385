"""The pulse-shape map."""

from accgui.panels.pulses.panel import PulsesPanel

__all__ = ["PulsesPanel"]
