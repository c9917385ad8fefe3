"""DRAMA's first stage: confidences that each row's neighbours reconstruct."""

import numpy as np
from scipy import sparse

from tagsift._arrays import Array, Matrix
from tagsift._progress import track
from tagsift.solvers.history import History, Stopping, has_settled
from tagsift.solvers.matrices import squared_norm
from tagsift.solvers.proximal import project_to_least_sum


def signed_confidences(
    S: Matrix, candidates: Array, *, floor: float, ceiling: float, stopping: Stopping
) -> tuple[Array, History]:
    """Minimise ``|F - SF|²`` by accelerated projected gradients. Return F and the history.

    A row's candidates stay at or above `floor` and sum to at least 1. Its other labels stay at
    or below `ceiling`.
    """
    D = sparse.csr_array(sparse.eye_array(len(candidates)) - S)
    # A step for each row, from a diagonal bound on D'D: a hub must not slow all the others.
    steps = 1 / np.maximum(abs(D).T @ abs(D).sum(axis=1), 1)
    descend = sparse.csr_array(sparse.diags_array(steps) @ D.T)
    counts = candidates.sum(axis=1)
    # Each row's candidates packed to the left, so that only those are sorted.
    packed = np.arange(max(counts.max(), 1)) < counts[:, None]
    entries = np.nonzero(candidates)

    def project(F: Array) -> Array:
        excess = np.zeros(packed.shape)
        excess[packed] = F[entries] - floor
        F = np.minimum(F, ceiling)
        F[entries] = project_to_least_sum(excess, packed, 1 - floor * counts)[packed] + floor
        return F

    F = ahead = project(np.zeros(candidates.shape))
    error = error_ahead = D @ F
    run, objective = 0, [squared_norm(error)]
    for _ in track(range(stopping.max_iter), "Spreading confidence between neighbours"):
        previous, previous_error = F, error
        F = project(ahead - descend @ error_ahead)
        error = D @ F
        if squared_norm(error) > objective[-1]:  # the momentum overshot: start it again
            F, run = project(previous - descend @ previous_error), 0
            error = D @ F
        objective.append(squared_norm(error))
        if has_settled(objective, stopping.tol) or objective[-1] <= stopping.tol * objective[0]:
            return F, History(objective[1:], converged=True)
        momentum, run = run / (run + 3), run + 1
        ahead = F + momentum * (F - previous)
        error_ahead = error + momentum * (error - previous_error)
    return F, History(objective[1:], converged=False)
