"""Gaussian mixtures in the latent space: the prior, and the clusters on the map."""

from typing import NamedTuple

import numpy as np

COMPONENTS = 6
_FIT_POINTS = 8000


class Mixture(NamedTuple):
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        chosen = random.choice(len(self.weights), count, p=self.weights / self.weights.sum())
        draws = random.normal(size=(count, self.means.shape[1]))
        for index, root in enumerate(np.linalg.cholesky(self.covariances)):
            draws[chosen == index] = self.means[index] + draws[chosen == index] @ root.T
        return draws.astype(np.float32)


def fit_mixture(latents: np.ndarray, seed: int) -> tuple[Mixture, np.ndarray]:
    """The mixture, largest component first, and the component that each point belongs to."""
    from sklearn.mixture import GaussianMixture

    points = latents.astype(float)
    # Without this floor, components would differ in their ripples more than in their shapes.
    floor = 1e-4 * points.var(axis=0).sum()
    fitted = GaussianMixture(COMPONENTS, reg_covar=floor, tol=0.01, random_state=seed)
    fitted.fit(points[:_FIT_POINTS])
    order = np.argsort(-fitted.weights_)
    covariances = fitted.covariances_ - 0.999 * floor * np.eye(points.shape[1])
    mixture = Mixture(fitted.weights_[order], fitted.means_[order], covariances[order])
    return mixture, np.argsort(order)[fitted.predict(points)].astype(np.uint8)
