"""A control-room console for particle accelerators."""

__version__ = "0.2.0"
