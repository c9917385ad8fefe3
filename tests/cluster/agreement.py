"""How closely a fit on Dask must match one in memory. docs/large-data.md states the same."""

import numpy as np

from tagsift._arrays import dense

TOLERANCE = 1e-3  # of any confidence or probability
SHARE_OF_VERDICTS = 1e-3  # that may differ, by lying this near a threshold


def computed(array):
    assert hasattr(array, "__dask_graph__")
    return dense(array.compute())


def assert_same_fit(model, expected, blocks, X):
    confidence = dense(expected.confidence_)
    n_candidates = (confidence > 0).sum()
    np.testing.assert_allclose(computed(model.confidence_), confidence, atol=TOLERANCE)
    np.testing.assert_allclose(model.noise_rate_, expected.noise_rate_, atol=TOLERANCE)
    for name in ("credible_labels_", "unsure_", "suggestions_"):
        differ = (computed(getattr(model, name)) > 0) != (dense(getattr(expected, name)) > 0)
        assert differ.sum() <= SHARE_OF_VERDICTS * n_candidates
    probabilities = computed(model.predict_proba(blocks))
    np.testing.assert_allclose(probabilities, expected.predict_proba(X), atol=TOLERANCE)
    assert (computed(model.predict(blocks)) != expected.predict(X)).mean() <= SHARE_OF_VERDICTS
