"""Copies and near-copies are grouped, and rows that only resemble each other are not."""

import numpy as np
import pytest
from scipy import sparse

from tagsift.data.features.ngrams import fit_ngrams
from tagsift.solvers.near_copies import near_copy_groups, row_signatures
from tagsift.solvers.sift.kernel_map import fit_sphere

N = 200


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def sentences(rng, n_rows, n_words=16):
    letters = np.array(list("abcdefghijklmnoprstuvw"))
    words = ["".join(rng.choice(letters, 6)) for _ in range(300)]
    return [" ".join(rng.choice(words, n_words)) for _ in range(n_rows)]


def groups_of(texts):
    return near_copy_groups(fit_ngrams(texts)[1])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "Fwd: " + text,
        lambda text: text + "\nKind regards, the front desk. Sent from my phone, excuse the typos",
        lambda text: f"Is there any news on {text[::-1][:30]}?\n> {text}",
        lambda text: "12345 " + text.partition(" ")[2],
        lambda text: text.upper().replace(" ", ", ", 3) + "!",
    ],
    ids=["copy", "forwarded", "signed", "quoted", "another word", "case and punctuation"],
)
def test_an_edited_text_joins_its_original(rng, change):
    texts = sentences(rng, N)
    groups = groups_of(texts + [change(text) for text in texts])
    assert (groups[:N] == np.arange(N)).all()
    assert (groups[N:] == np.arange(N)).mean() > 0.97


def test_many_copies_of_one_text_are_one_group(rng):
    texts = sentences(rng, N)
    groups = groups_of(texts + [f"{texts[7]} {number}" for number in range(300)])
    assert groups.tolist() == [*range(N), *[7] * 300]


def test_texts_that_share_a_long_footer_stay_apart(rng):
    texts, footer = sentences(rng, N, 8), sentences(rng, 1, 60)[0]
    groups = groups_of([f"{text} {footer}" for text in texts[:60]] + texts[60:])
    assert np.bincount(groups).max() <= 12


def test_a_chain_of_small_edits_is_not_one_group(rng):
    words = " ".join(sentences(rng, 20)).split()
    chain = [" ".join(words[start : start + 16]) for start in range(0, 200, 2)]
    assert np.bincount(groups_of(sentences(rng, N) + chain)).max() <= 12


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_jittered_vectors_join_their_originals(rng, container):
    X = rng.normal(size=(N, 30)) * np.geomspace(1, 1000, 30)
    sources = np.r_[np.arange(N), np.arange(N), np.full(100, 3)]
    jittered = X[sources] + 0.05 * X.std(axis=0) * rng.normal(size=(len(sources), 30))
    assert (near_copy_groups(container(jittered)) == sources).all()


@pytest.mark.parametrize("n_columns", [2, 5, 50])
def test_tight_classes_are_not_copies(rng, n_columns):
    X = rng.normal(size=(20, n_columns)).repeat(30, axis=0)
    groups = near_copy_groups(X + 0.05 * rng.normal(size=X.shape))
    assert len(np.unique(groups)) > 0.95 * len(X)


@pytest.mark.parametrize(("n_columns", "n_levels"), [(3, 3), (1, 200), (5, 5)])
def test_repeated_categories_are_separate_cases(rng, n_columns, n_levels):
    X = np.eye(n_levels)[rng.integers(n_levels, size=(1000, n_columns))].reshape(1000, -1)
    assert (near_copy_groups(X) == np.arange(1000)).all()


def test_empty_rows_are_not_copies(rng):
    assert (groups_of(sentences(rng, 50) + [""] * 5) == np.arange(55)).all()
    X = np.vstack([rng.normal(size=(50, 30)), np.zeros((5, 30))])
    assert (near_copy_groups(X) == np.arange(55)).all()
    assert near_copy_groups(np.zeros((3, 2))).tolist() == [0, 1, 2]


def test_rows_can_be_signed_in_parts(rng):
    X = fit_ngrams(sentences(rng, 50))[1]
    points = fit_sphere(X)(X)
    parts = [row_signatures(points[rows]) for rows in (slice(20), slice(20, 20), slice(20, 50))]
    np.testing.assert_array_equal(np.vstack(parts), row_signatures(points))
