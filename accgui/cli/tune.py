def tune() -> None:
    """Run a routine."""
