"""What a check of one tag would teach the judge about the others.

About its fitted weights, the judge's regression is nearly normal (Laplace). A check of line i,
whose doubt is d_i = p_i (1 - p_i), then takes d_i cov(i, j)^2 / (1 + d_i var(i)) off the variance
of line j's log odds. That mends errors among the lines near the cut, which d_j^2 picks out.
"""

import numpy as np
from scipy import sparse

from tagsift._arrays import Array
from tagsift.solvers.judge import Judge, Scored


def taught_by(judge: Judge, lines: Scored, is_checked: Array) -> Array:
    """About how many errors on other lines a check of each line would mend."""
    design, view, confidence = judge.design(lines), judge.views[-1], judge.confidence(lines)
    # Scaled so that every weight is standard normal before any check.
    terms, local = design.terms * view.deviations, design.local * view.local_deviations
    doubt = confidence * (1 - confidence)
    return variance_removed(terms, local, lines.tags, doubt, is_checked)


def variance_removed(
    terms: Array, local: Array, tags: Array, doubt: Array, is_checked: Array
) -> Array:
    """The sum over j. A covariance is a part through the tag's own weights, and a shared part."""
    checked = np.flatnonzero(is_checked)
    tags = np.unique(tags, return_inverse=True)[1]
    n_tags, known = tags.max() + 1, local[checked] * doubt[checked, None]

    own = np.tile(np.eye(local.shape[1]), (n_tags, 1, 1))
    seen, groups = np.unique(tags[checked], return_inverse=True)
    own[seen] = np.linalg.inv(own[seen] + _products(known, local[checked], groups, len(seen)))
    through_own = _times(local, own, tags)

    # What is left of the shared terms once a tag's own weights have explained what they can.
    across = _products(known, terms[checked], tags[checked], n_tags)
    rest = terms - _times(through_own, across, tags)
    precision = np.eye(terms.shape[1]) + (rest[checked].T * doubt[checked]) @ terms[checked]
    through_shared = rest @ np.linalg.inv(precision)

    variance = np.vecdot(through_own, local) + np.vecdot(through_shared, rest)
    at_stake = doubt[:, None] ** 2
    reach = np.vecdot(through_shared @ (rest.T @ (rest * at_stake)), through_shared)
    for other, through in [(local, through_own), (rest, 2 * through_shared)]:
        stake = _products(local * at_stake, other, tags, n_tags)
        reach += np.vecdot(_times(through_own, stake, tags), through)
    return doubt * reach / (1 + doubt * variance)


def _products(left: Array, right: Array, tags: Array, n_tags: int) -> Array:
    """For each tag, the sum of its lines' outer products."""
    shape, starts = (n_tags, len(tags)), np.arange(len(tags) + 1)
    return np.stack([sparse.csc_array((each, tags, starts), shape) @ right for each in left.T], 1)


def _times(vectors: Array, matrices: Array, tags: Array) -> Array:
    """Each line's vector times its tag's matrix."""
    width = vectors.shape[1]
    columns = (tags[:, None] * width + np.arange(width)).ravel()
    starts, stacked = np.arange(len(tags) + 1) * width, matrices.reshape(-1, matrices.shape[2])
    return sparse.csr_array((vectors.ravel(), columns, starts), (len(tags), len(stacked))) @ stacked
