import numpy as np
import pytest
from scipy import sparse

from tagsift import Sift
from tagsift._arrays import dense
from tagsift.solvers.sift import kernel_map, linear
from tagsift.solvers.sift.products import product
from tests.problems import over_tagged


@pytest.mark.parametrize("container", [dense, sparse.csr_array, sparse.csc_array])
def test_products_are_numpys(container):
    rng = np.random.default_rng(0)
    # Rows of every length, from empty to full.
    left, right = (np.tril(rng.normal(size=(40, 40)), -1).astype(np.float32) for _ in range(2))
    found = product(sparse.csr_array(left), container(right))
    np.testing.assert_allclose(found, left @ right, atol=1e-5)


def test_compiled_products_do_not_change_a_fit(monkeypatch):
    X, candidates, _ = over_tagged(n_rows=300, n_features=200)
    X, model = sparse.csr_array(X * (X > 1.5)), Sift(n_centers=30, random_state=0)
    expected = model.fit(X, candidates).confidence_, model.predict_proba(X)
    assert sparse.issparse(model.predictor_.kernel.centres)
    monkeypatch.setattr(kernel_map, "_MOST_DENSE_CENTRES", 0)
    monkeypatch.setattr(linear, "_LARGE_PRODUCT", 0)
    np.testing.assert_allclose(model.fit(X, candidates).confidence_, expected[0], atol=1e-3)
    np.testing.assert_allclose(model.predict_proba(X), expected[1], atol=1e-3)
