"""One package for each control-system backend."""
