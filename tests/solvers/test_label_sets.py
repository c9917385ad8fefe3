import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from tagsift.solvers.label_sets import best_cuts, credible_candidates, fit_set_threshold


def test_best_cuts_make_the_fewest_errors():
    rng = np.random.default_rng(0)
    scores, labels = rng.normal(size=(200, 5)), rng.random((200, 5)) < 0.6
    labels[0], labels[1] = False, True
    errors = ((scores > best_cuts(scores, labels)[:, None]) != labels).sum(axis=1)
    every_cut = [((scores >= cut[:, None]) != labels).sum(axis=1) for cut in scores.T]
    assert_allclose(errors, np.min(every_cut, axis=0) * labels.any(axis=1))


def test_the_threshold_follows_a_cut_that_moves_with_the_row():
    rng = np.random.default_rng(0)
    labels = rng.permuted(np.tile([True, True, False, False, False], (100, 1)), axis=1)
    scores = labels + rng.normal(scale=3, size=(100, 1))
    threshold = fit_set_threshold(scores[:70], labels[:70])
    assert_array_equal(threshold(scores[70:]), labels[70:])


def test_credible_candidates_by_hand():
    candidates = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1], [0, 0, 0]], dtype=bool)
    # The means are 0.56 and 0, so two candidates score below the midpoint.
    scores = np.array([[1, 0.1, 0], [0.9, 0.7, 0], [0, 0, 0.1], [0, 0, 0]])
    confidence = np.array([[1, 0.9, 0], [0.9, 0.8, 0], [0, 0, 0.7], [0, 0, 0]])
    # The two least confident go, but the third row keeps its only candidate.
    expected = [[1, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0]]
    assert_array_equal(credible_candidates(confidence, scores, candidates), expected)
