import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import lsq_linear
from scipy.spatial.distance import cdist

from tagsift.solvers.neighbours import nearest_neighbours, reconstruction_weights

CONTAINERS = pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])


@CONTAINERS
def test_neighbours_are_the_nearest_other_rows(container):
    X = np.random.default_rng(0).normal(size=(40, 5))
    table = cdist(X, X) + np.diag(np.full(40, np.inf))
    distances, indices = nearest_neighbours(container(X), 4)
    np.testing.assert_array_equal(indices, np.argsort(table)[:, :4])
    np.testing.assert_allclose(distances, np.sort(table)[:, :4])


def test_a_query_may_find_its_twin():
    X = np.random.default_rng(0).normal(size=(9, 3))
    distances, indices = nearest_neighbours(X, 1, X[[4, 2]])
    assert indices.tolist() == [[4], [2]]
    assert not distances.any()


@CONTAINERS
@pytest.mark.parametrize("approximate", [False, True])
def test_a_row_among_duplicates_is_never_its_own_neighbour(container, approximate):
    if approximate:
        pytest.importorskip("faiss")
    X = np.repeat([[0.1, 0.7], [5.3, 0.2]], 15, axis=0)
    distances, indices = nearest_neighbours(container(X), 3, approximate=approximate)
    assert (indices != np.arange(30)[:, None]).all()
    assert not distances.any()


@pytest.mark.parametrize("n_rows", [1, 2, 5])
def test_few_rows_give_fewer_neighbours(n_rows):
    X = np.arange(2.0 * n_rows).reshape(n_rows, 2)
    _, indices = nearest_neighbours(X, 10)
    assert indices.shape == (n_rows, n_rows - 1)
    assert reconstruction_weights(X, indices).shape == (n_rows, n_rows)


def test_approximate_neighbours_are_mostly_the_exact_ones():
    pytest.importorskip("faiss")
    X = np.random.default_rng(0).normal(size=(3000, 10))
    _, exact = nearest_neighbours(X, 10)
    _, found = nearest_neighbours(X, 10, approximate=True)
    assert (found[:, :, None] == exact[:, None, :]).any(axis=2).mean() > 0.95


@CONTAINERS
def test_weights_match_bounded_least_squares(container):
    X = np.random.default_rng(1).normal(size=(25, 8))
    _, indices = nearest_neighbours(X, 5)
    expected = np.zeros((25, 25))
    for row, near in enumerate(indices):
        expected[row, near] = lsq_linear(X[near].T, X[row], bounds=(0, np.inf), method="bvls").x
    weights = reconstruction_weights(container(X), indices)
    np.testing.assert_allclose(weights.toarray(), expected, atol=1e-6)


def test_duplicates_share_their_weight_and_a_zero_row_has_none():
    X = np.array([[1.0, 2.0]] * 3 + [[0.0, 0.0]])
    weights = reconstruction_weights(X, nearest_neighbours(X, 2)[1]).toarray()
    np.testing.assert_allclose(weights[0], [0, 0.5, 0.5, 0], atol=1e-5)
    assert not weights[3].any()
