import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import preprocessing

from tagsift.solvers.scaling import fit_scaling

X, X_NEW = np.random.default_rng(0).normal(3, 2, size=(2, 30, 4))
PEERS = {
    "none": preprocessing.FunctionTransformer(),
    "standard": preprocessing.StandardScaler(),
    "range": preprocessing.MinMaxScaler(),
    "symmetric": preprocessing.MinMaxScaler((-1, 1)),
}


@pytest.mark.parametrize("kind", PEERS)
def test_scaling_matches_scikit_learn_whatever_the_container(kind):
    expected = PEERS[kind].fit(X).transform(X_NEW)
    assert_allclose(fit_scaling(sparse.csr_array(X), kind)(X_NEW), expected)


def test_mostly_zero_features_stay_sparse():
    rare = np.where(X > 5, -X, 0)
    scaled = fit_scaling(rare, "standard")(rare)
    assert sparse.issparse(scaled)
    assert_allclose(scaled.toarray(), preprocessing.maxabs_scale(rare))


def test_a_column_that_was_constant_stays_silent():
    assert not fit_scaling(np.full((30, 4), 0.1), "standard")(X_NEW).any()
