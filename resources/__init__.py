"""Demo machines, routines and trained models."""
