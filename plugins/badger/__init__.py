"""Runs a site's Badger Environment and Interface unchanged, behind the write gate."""
