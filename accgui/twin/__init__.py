"""Models of the beam line: the design lattice, its calibration and surrogates."""
