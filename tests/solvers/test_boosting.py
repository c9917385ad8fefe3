import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

from tagsift.solvers.boosting import Boosting, boost, fit_boosting
from tests.problems import over_tagged


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_stored_trees_predict_as_scikit_learns_do(container):
    rng = np.random.RandomState(0)
    X, train = over_tagged(300)[0], slice(200)
    start, targets = rng.randn(300, 3), rng.randn(200, 3)
    targets += 2 * start[train]
    settings = Boosting(n_trees=3, learning_rate=0.5, max_depth=2, max_features=None)
    trees = fit_boosting(container(X[train]), start[train], targets, settings, rng)

    expected = start
    for _ in range(3):
        inputs = np.hstack([X, expected])
        tree = DecisionTreeRegressor(max_depth=2, random_state=0)
        tree.fit(inputs[train], targets - expected[train])
        expected = expected + 0.5 * tree.predict(inputs)
    assert_allclose(boost(trees, container(X), start), expected)
    assert max(tree.feature.max() for tree in trees) >= X.shape[1]  # the scores were split on
