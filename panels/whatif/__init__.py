"""The what-if explorer: drag knobs, and see what the beam would do and how far to trust it."""

from accgui.panels.whatif.panel import WhatIfPanel

__all__ = ["WhatIfPanel"]
