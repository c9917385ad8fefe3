import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, stats

from tagsift import InputError, add_false_tags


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
