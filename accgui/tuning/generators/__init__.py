"""Tuners, as Xopt generators. They need torch, so they run in the compute process."""
