"""The default tuner against stock Xopt."""
