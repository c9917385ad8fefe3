"""Plain mistakes are found whatever might vouch for them, and clean tags are left alone."""

import numpy as np
import pytest
from scipy import sparse

import tagsift
from tagsift import Sift
from tagsift._arrays import dense
from tagsift.solvers.sift import sampling

pytestmark = pytest.mark.filterwarnings("ignore::tagsift.TagsiftWarning")


def words_of(truth, rng):
    """Bags of words, in which each tag has ten words of its own."""
    own = truth.repeat(10, axis=1) * (rng.random((len(truth), 10 * truth.shape[1])) < 0.5)
    return np.hstack([own, rng.random((len(truth), 1000)) < 0.02])


def documents(n_rows, n_tags, rng):
    """Features, candidates and true tags."""
    truth = np.eye(n_tags, dtype=int)[rng.integers(n_tags, size=n_rows)]
    return words_of(truth, rng), truth | (rng.random(truth.shape) < 0.4 / n_tags), truth


def edited(X, rng):
    return X | (rng.random(X.shape) < 0.002)


def dropped_shares(kept, candidates, truth):
    """The shares of the false tags and of the true tags that are dropped."""
    is_dropped = dense(kept) == 0
    return is_dropped[candidates > truth].mean(), is_dropped[truth > 0].mean()


@pytest.mark.parametrize("sample_size", [50_000, 1000])
@pytest.mark.parametrize("other_tags", [False, True])
def test_near_copies_do_not_vouch_for_each_other(sample_size, other_tags):
    rng = np.random.default_rng(0)
    X, candidates, truth = documents(600, 6, rng)
    third = truth | (rng.random(truth.shape) < 0.07) if other_tags else candidates
    X = sparse.csr_array(np.vstack([X, edited(X, rng), edited(X, rng)]))
    candidates, truth = np.vstack([candidates, candidates, third]), np.tile(truth, (3, 1))
    model = Sift(n_centers=200, sample_size=sample_size, random_state=0).fit(X, candidates)
    false, true = dropped_shares(model.credible_labels_, candidates, truth)
    assert false > 0.85
    assert true < 0.02


@pytest.mark.parametrize("n_children", [2, 4])
def test_a_wrong_leaf_and_its_parent_do_not_vouch_for_each_other(n_children):
    X, *leaves = documents(800, 12, np.random.default_rng(0))
    parents = np.eye(12 // n_children, dtype=int).repeat(n_children, axis=0)
    candidates, truth = (np.hstack([part, part @ parents > 0]) for part in leaves)
    model = Sift(n_centers=200, random_state=0).fit(X, candidates)
    false, true = dropped_shares(model.credible_labels_, candidates, truth)
    assert false > 0.85
    assert true < 0.02


@pytest.mark.parametrize("seed", range(2))
def test_flipped_labels_are_found_in_very_uneven_classes(seed):
    rng, sizes = np.random.default_rng(seed), np.array([100, 30, 10, 4, 2, 1])
    classes = rng.choice(6, 2000, p=sizes / sizes.sum())
    given = (classes + rng.integers(1, 6, 2000) * (rng.random(2000) < 0.05)) % 6
    truth, candidates = np.eye(6, dtype=int)[[classes, given]]
    model = Sift(n_centers=200, random_state=0).fit(words_of(truth, rng), candidates)
    false, true = dropped_shares(model.credible_labels_, candidates, truth * candidates)
    assert false > 0.8
    assert true < 0.01


def test_empty_rows_do_not_set_the_floor():
    X, _, truth = documents(900, 6, np.random.default_rng(0))
    X[::3] = 0
    assert Sift(n_centers=200, random_state=0).fit(X, truth).scorer_.noise.rate.max() < 0.005


@pytest.mark.parametrize("name", ["enron", "cal500"])
def test_clean_tags_that_the_features_miss_are_kept(shared_data, name):
    data = tagsift.load(shared_data / f"benchmarks/{name}.arff")
    model = Sift(random_state=0).fit(data.X, data.candidates)
    assert model.credible_labels_.sum() > 0.985 * data.candidates.sum()


@pytest.fixture
def with_a_tail(monkeypatch):
    monkeypatch.setattr(sampling, "n_dense", lambda _: 10)
    monkeypatch.setattr(sampling, "ALWAYS_DENSE", 10)


@pytest.mark.usefixtures("with_a_tail")
def test_nor_do_they_in_the_tail_of_a_long_vocabulary():
    rng = np.random.default_rng(0)
    X, candidates, truth = documents(900, 30, rng)
    X = sparse.csr_array(np.vstack([X, edited(X, rng)]))
    candidates, truth = np.tile(candidates, (2, 1)), np.tile(truth, (2, 1))
    model = Sift(n_centers=200, random_state=0).fit(X, candidates)
    tail = model.scorer_.tail.tail.tags
    false, true = dropped_shares(*(m[:, tail] for m in (model.credible_labels_, candidates, truth)))
    assert false > 0.8
    assert true < 0.03


@pytest.mark.usefixtures("with_a_tail")
def test_nor_does_a_wrong_parent_vouch_for_a_leaf_in_the_tail():
    X, *leaves = documents(1200, 30, np.random.default_rng(0))
    parents = np.eye(6, dtype=int).repeat(5, axis=0)
    candidates, truth = (np.hstack([part, part @ parents > 0]) for part in leaves)
    model = Sift(n_centers=200, random_state=0).fit(sparse.csr_array(X), candidates)
    tail = model.scorer_.tail.tail.tags
    false, true = dropped_shares(*(m[:, tail] for m in (model.credible_labels_, candidates, truth)))
    assert false > 0.8
    assert true < 0.03


@pytest.fixture(params=[6, 30], ids=["few tags", "a tail"])
def stored(request, tmp_path):
    if request.param > 10:
        request.getfixturevalue("with_a_tail")
    X, candidates, truth = documents(900, request.param, np.random.default_rng(0))
    model = Sift(n_centers=200, random_state=0).fit(sparse.csr_array(X), candidates)
    tagsift.save_model(model, tmp_path / "model")
    return tagsift.load_model(tmp_path / "model"), model.credible_labels_, X, candidates, truth


def kept_by(model, X, candidates):
    data = tagsift.Dataset(sparse.csr_array(X), candidates)
    return dense(tagsift.audit(data, model=model).kept) * candidates


def test_a_stored_model_judges_its_own_rows_as_if_it_had_not_seen_them(stored):
    model, at_first, X, candidates, truth = stored
    rng = np.random.default_rng(1)
    assert (kept_by(model, X, candidates) != at_first).sum() <= 0.003 * candidates.sum()

    retagged = (candidates & (rng.random(truth.shape) < 0.7)) | truth
    retagged |= rng.random(truth.shape) < 0.1 / truth.shape[1]
    order = rng.permutation(len(X))
    kept = kept_by(model, edited(X, rng)[order], retagged[order])
    false, true = dropped_shares(kept, retagged[order], truth[order])
    assert false > 0.9 * dropped_shares(at_first, candidates, truth)[0]
    assert true < 0.03
