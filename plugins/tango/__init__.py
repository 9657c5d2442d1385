"""Tango, through pytango."""
