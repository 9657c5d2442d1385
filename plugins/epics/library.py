"""Loads pyepics with the right libca, once for the process."""

import epicscorelibs.path.pyepics  # noqa: F401 (first: pyepics' own libca is slow to reconnect)

# isort: split
import os
import threading

from epics import ca, dbr

from accgui.errors import InputError

__all__ = ["attach_thread", "ca", "dbr", "start"]

ca.AUTO_CLEANUP = False  # else a frozen IOC delays the exit by 30 s

_IS_PINNED = os.environ.get("EPICS_CA_AUTO_ADDR_LIST", "").upper() == "NO"
_PINNED_BY_ENVIRONMENT = os.environ.get("EPICS_CA_ADDR_LIST", "").split() if _IS_PINNED else []

_starting = threading.Lock()
_searching: set[str] | None = None


def start(addresses: list[str]) -> None:
    """Join or create the process's one context. With `addresses`, search only there."""
    global _searching
    wanted = _with_ports(addresses or _PINNED_BY_ENVIRONMENT)
    with _starting:
        if _searching is None:
            if addresses:
                # Without its port, an address that is also a beacon's is warned of as a duplicate.
                os.environ["EPICS_CA_ADDR_LIST"] = " ".join(sorted(wanted))
                os.environ["EPICS_CA_AUTO_ADDR_LIST"] = "NO"
            attach_thread()
            ca.disable_ca_messages()
            _searching = wanted
    attach_thread()
    if wanted != _searching:
        raise InputError(
            "options.addresses: EPICS already searches elsewhere in this console. "
            "Restart accgui with this machine."
        )


def attach_thread() -> None:
    """Else libca gives this thread a context of its own, which aborts once the thread has gone."""
    ca.use_initial_context()


def _with_ports(addresses: list[str]) -> set[str]:
    port = os.environ.get("EPICS_CA_SERVER_PORT", "5064")
    return {address if ":" in address else f"{address}:{port}" for address in addresses}
