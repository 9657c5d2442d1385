"""The routine file, the run loop, tuners and analysis."""
