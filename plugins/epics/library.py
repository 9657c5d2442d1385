"""Loads pyepics with the right libca, once for the process."""

import epicscorelibs.path.pyepics  # noqa: F401 (first: pyepics' own libca is slow to reconnect)

# isort: split
import os
import threading

from epics import ca, dbr

from accgui.errors import InputError

__all__ = ["attach_thread", "ca", "dbr", "start"]

ca.AUTO_CLEANUP = False  # else a frozen IOC delays the exit by 30 s

_starting = threading.Lock()
_addresses_in_use: list[str] | None = None


def start(addresses: list[str]) -> None:
    """Create the process's one context. With `addresses`, search only there."""
    global _addresses_in_use
    with _starting:
        if _addresses_in_use is None:
            if addresses:
                os.environ["EPICS_CA_ADDR_LIST"] = " ".join(addresses)
                os.environ["EPICS_CA_AUTO_ADDR_LIST"] = "NO"
            ca.use_initial_context()
            ca.disable_ca_messages()
            _addresses_in_use = addresses or _pinned_by_environment()
        if (addresses or _addresses_before) != _addresses_in_use:
            raise InputError(
                "options.addresses: EPICS already searches elsewhere in this console. "
                "Restart accgui with this machine."
            )


def attach_thread() -> None:
    """Calls from a thread without the context return None, and hang the exit."""
    ca.use_initial_context()


def _pinned_by_environment() -> list[str]:
    is_pinned = os.environ.get("EPICS_CA_AUTO_ADDR_LIST", "").upper() == "NO"
    return os.environ.get("EPICS_CA_ADDR_LIST", "").split() if is_pinned else []


_addresses_before = _pinned_by_environment()
