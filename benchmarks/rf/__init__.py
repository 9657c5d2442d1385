"""RF watch beside the published recipe and a PCA."""
