"""What PML-PLR and PML-MA build from the features: a kernel on anchor rows, and a graph."""

import numpy as np
from scipy import sparse
from sklearn.metrics import euclidean_distances

from tagsift._arrays import Array, Matrix
from tagsift.solvers.matrices import with_ones
from tagsift.solvers.neighbours import nearest_neighbours, neighbour_graph
from tagsift.solvers.support_vectors import SupportVectors


class AnchorKernel:
    """``exp(-d² / twice the mean d²)`` from each row to some rows drawn at random.

    `K` has shape (n_rows, n_anchors + 1): its columns are centred, and the last is all ones.
    """

    def __init__(self, X: Matrix, n_anchors: int, rng: np.random.RandomState) -> None:
        self._anchors = X[np.sort(rng.permutation(X.shape[0])[:n_anchors])]
        squared = euclidean_distances(X, self._anchors, squared=True)
        self._gamma = 1 / (2 * float(squared.mean()) or 1)
        kernel = np.exp(-self._gamma * squared)
        self._means = kernel.mean(axis=0)
        self.K = with_ones(kernel - self._means)

    def regression(self, W: Array) -> SupportVectors:
        """The function of the features that gives ``K @ W`` on the training rows."""
        return SupportVectors(self._anchors, W[:-1], W[-1] - self._means @ W[:-1], self._gamma)


def affinities(X: Matrix, k: int) -> Matrix:
    """I, plus ``exp(-d² / 2s²)`` to each row's `k` neighbours, where s is the mean least d²."""
    distances, indices = nearest_neighbours(X, k)
    squared = distances**2
    s = squared[:, 0].mean() if squared[:, :1].any() else 1.0
    graph = neighbour_graph(indices, np.exp(-squared / (2 * s**2)))
    return sparse.csr_array(sparse.eye_array(X.shape[0]) + graph)
