"""The main window, and all that a panel needs from it."""

from accgui.shell.console import Console
from accgui.shell.panel import Panel

__all__ = ["Console", "Panel"]
