"""Fault drills: a real console tunes a real IOC, something breaks, and the IOC is the witness."""
