"""Measurements of speed and quality, beside peers and published recipes."""
