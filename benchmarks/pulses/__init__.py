"""The pulse-shape map against the published recipe, a β-VAE and PCA."""
