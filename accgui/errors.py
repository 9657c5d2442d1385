"""Errors whose text is written for the user, each with its command exit status."""


class AccguiError(Exception):
    """A failure that is shown as a plain message, with no traceback."""

    exit_status = 1


class InputError(AccguiError):
    """A file, option or value is wrong. The message names the cause."""

    exit_status = 2


class MachineError(AccguiError):
    """The machine did not do, or did not show, what was asked."""


class CancelledError(AccguiError):
    """The user cancelled the work."""


def describe(error: BaseException) -> str:
    """One message for any failure. Unexpected ones keep their type, for the bug report."""
    if isinstance(error, AccguiError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return f"{type(error).__name__}: {error}"
