"""Runs accgui from a checkout, exactly as the `accgui` command does."""

from accgui.cli import main

if __name__ == "__main__":
    main()
