import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, stats

from tagsift import InputError, add_false_tags
from tests.problems import over_tagged


@given(arrays(bool, (6, 5)), st.integers(1, 5), st.integers(0, 99))
def test_rows_are_filled_up_to_the_count_and_keep_their_truth(truth, per_row, seed):
    candidates = add_false_tags(truth, per_row, random_state=seed)
    assert (candidates >= truth).all()
    np.testing.assert_array_equal((candidates > 0).sum(1), np.maximum(truth.sum(1), per_row))
    from_sparse = add_false_tags(sparse.csr_array(truth), per_row, random_state=seed)
    np.testing.assert_array_equal(from_sparse.toarray(), candidates)


def test_every_set_of_false_tags_is_as_likely():
    candidates = add_false_tags(np.tile([0, 1, 0, 1, 1, 0, 0], (3000, 1)), 5, random_state=0)
    counts = np.unique(candidates, axis=0, return_counts=True)[1]
    assert len(counts) == 6
    assert stats.chisquare(counts).pvalue > 0.01


def test_seeds_differ_and_many_labels_stay_sparse():
    truth = sparse.eye_array(50, 10**7, format="csr")
    first, second = (add_false_tags(truth, 3, random_state=seed) for seed in (0, 1))
    assert first.nnz == second.nnz == 150
    assert (first != second).nnz > 0


@pytest.mark.parametrize("per_row", [0, 3, 1.5])
def test_an_impossible_count(per_row):
    with pytest.raises(InputError, match="from 1 to 2"):
        add_false_tags([[1, 0]], per_row)


@given(arrays(bool, (6, 5)), st.sampled_from(["extra", "features"]), st.integers(0, 6))
def test_each_row_gains_as_many_as_it_can_take(truth, kind, count):
    X = np.random.default_rng(0).normal(size=(6, 3))
    options = {"noise": f"{kind}:{count}", "random_state": 0}
    candidates = add_false_tags(truth, X=X, **options)
    assert ((candidates >= truth) & (candidates <= 1)).all()
    np.testing.assert_array_equal(candidates.sum(1), np.minimum(truth.sum(1) + count, 5))
    from_sparse = add_false_tags(sparse.csr_array(truth), X=sparse.csr_array(X), **options)
    np.testing.assert_array_equal(from_sparse.toarray(), candidates)


def test_absent_tags_are_flipped_independently():
    candidates = add_false_tags(np.tile([0, 1, 0], (3000, 1)), noise="flip:0.2", random_state=0)
    counts = np.unique(candidates, axis=0, return_counts=True)[1]
    assert stats.chisquare(counts, 3000 * np.kron([0.8, 0.2], [0.8, 0.2])).pvalue > 0.01


def test_a_tag_of_more_alike_rows_is_twice_as_likely():
    # From the first tag's rows, the others lie 50, 130 and 180 degrees away.
    angles = np.radians(np.repeat([25, -25, 155, 205], 1000))
    X = np.column_stack([np.cos(angles), np.sin(angles)]) @ [[1, 1], [1, -1]]
    truth = np.repeat(np.eye(4, dtype=int), 1000, axis=0)
    counts = add_false_tags(truth, noise="features:1", X=X, random_state=0)[:1000, 1:].sum(axis=0)
    assert stats.chisquare(counts, np.array([4, 2, 1]) * 1000 / 7).pvalue > 0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"noise": text}, "not a noise") for text in ["flip", "flip:2", "extra:1.5", "swap:1"]),
        ({"noise": "features:1"}, "needs X"),
        ({"noise": "extra:1", "per_row": 2}, "either"),
        ({}, "either"),
    ],
)
def test_a_noise_that_cannot_be_made(options, message):
    with pytest.raises(InputError, match=message):
        add_false_tags([[1, 0]], **options)


def test_corrupt_writes_the_noise_that_python_draws(run, tmp_path):
    X, _, truth = over_tagged(30)
    np.savez(tmp_path / "clean.npz", X=X, candidates=truth)
    command = ["corrupt", tmp_path / "clean.npz", "--out", tmp_path / "noisy.npz"]
    assert "Say which false tags" in run(*command).err
    run(*command, "--noise", "features:1")
    expected = add_false_tags(truth, noise="features:1", X=X, random_state=0)
    np.testing.assert_array_equal(np.load(tmp_path / "noisy.npz")["candidates"], expected)
