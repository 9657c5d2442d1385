"""Tools for working on accgui."""
