"""Sift on a vocabulary whose tail is scored sparsely."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import roc_auc_score

import tagsift
from benchmarks.many_tags import many_tags
from tagsift import Dataset, InputError, Sift
from tagsift.data.limits import MAX_TAGS
from tagsift.solvers.sift import sampling

pytestmark = pytest.mark.filterwarnings("ignore::tagsift.TagsiftWarning")

X, CANDIDATES, TRUTH = many_tags(2000, 120, n_words=2000)
X_NEW, CANDIDATES_NEW, TRUTH_NEW = many_tags(200, 120, seed=1, n_words=2000)
IN_TAIL = CANDIDATES.multiply(np.arange(120) >= 40).tocsr().nonzero()


def fit(X=X, candidates=CANDIDATES, *, n_dense=20, **settings):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "ALWAYS_DENSE", n_dense)
        patch.setattr(sampling, "_DENSE_SHARE", 1)
        return Sift(**{"n_centers": 50, "random_state": 0} | settings).fit(X, candidates)


@pytest.fixture(scope="module")
def model():
    return fit()


def test_results_do_not_jump_where_a_tag_joins_the_tail(model):
    all_dense = fit(n_dense=120)
    assert all_dense.predictor_.tail is None
    assert len(model.predictor_.tail.tail.tags) == 100
    for fitted in (model, all_dense):
        assert (fitted.credible_labels_[IN_TAIL] == TRUTH[IN_TAIL]).mean() > 0.95
    assert np.abs(model.confidence_[IN_TAIL] - all_dense.confidence_[IN_TAIL]).mean() < 0.06
    assert model.score(X_NEW, TRUTH_NEW) > all_dense.score(X_NEW, TRUTH_NEW) - 0.02


def test_dense_features_and_rows_beyond_the_sample():
    projected = X @ np.random.default_rng(0).normal(size=(2000, 150))
    fits = (fit(projected, n_dense=n, n_centers=200, sample_size=1000) for n in (20, 120))
    in_tail, all_dense = (roc_auc_score(TRUTH[IN_TAIL], f.confidence_[IN_TAIL]) for f in fits)
    assert in_tail > all_dense - 0.03


def test_the_top_k_are_those_of_the_dense_probabilities(model):
    everything, top = model.predict_proba(X_NEW), model.predict_top_k(X_NEW, 3)
    np.testing.assert_allclose(top.data, everything[top.nonzero()], atol=1e-5)
    np.testing.assert_allclose(
        np.sort(top.toarray())[:, -3:], np.sort(everything)[:, -3:], atol=1e-5
    )
    np.testing.assert_array_equal(model.predict(X_NEW), everything > model.threshold_)
    predicted = model.predict_top_k(X_NEW, None).toarray()
    np.testing.assert_allclose(predicted, everything * (everything > model.threshold_), atol=1e-5)


def test_removed_tags_of_the_tail_are_suggested():
    is_removed = sparse.csr_array(np.outer(np.arange(2000) < 200, np.ones(120)))
    suggested = fit(candidates=TRUTH - TRUTH * is_removed).suggestions_[:, 40:] > 0
    n_right = (suggested * TRUTH[:, 40:]).sum()
    assert n_right > 0.95 * suggested.sum()
    assert n_right > 0.7 * TRUTH[:200, 40:].sum()


def test_a_stored_model_predicts_and_judges_the_tail(model, tmp_path):
    tagsift.save_model(model, tmp_path / "model")
    loaded = tagsift.load_model(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(X_NEW), model.predict_proba(X_NEW))
    kept = tagsift.audit(Dataset(X_NEW, CANDIDATES_NEW), model=loaded).kept
    assert (kept != TRUTH_NEW)[:, 40:].sum() < 0.05 * CANDIDATES_NEW[:, 40:].sum()


def test_dask_gives_the_tail_in_memory():
    da = pytest.importorskip("dask.array")
    blocks = da.from_array(X, (700, -1), asarray=False)
    on_dask, here = fit(blocks, sample_size=1000), fit(sample_size=1000)
    assert abs(on_dask.confidence_.compute() - here.confidence_).max() < 1e-3
    assert abs(on_dask.predict_top_k(blocks, 4).compute() - here.predict_top_k(X, 4)).max() < 1e-3


def test_the_most_tags_need_no_dense_array_and_one_more_is_refused():
    def widened(n_tags):
        return sparse.hstack([CANDIDATES, sparse.eye_array(2000, n_tags - 120)], format="csr")

    tracemalloc.start()
    fitted = fit(candidates=widened(MAX_TAGS))
    fitted.predict_top_k(X), fitted.predict_tags(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * MAX_TAGS  # a byte for each row and tag
    assert fitted.unsure_[:, 120:].sum() == 2000
    with pytest.raises(InputError, match="over the limit"):
        fit(candidates=widened(MAX_TAGS + 1))
