"""Fault drills, and files made to exhaust a reader."""
