"""Laser pulse shapes: simulation, the autoencoder and geodesics."""
