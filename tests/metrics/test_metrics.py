from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics as sk

from tagsift import InputError, metrics

RANKING = [metrics.one_error, metrics.coverage, metrics.ranking_loss, metrics.average_precision]

# The true labels rank 1 and 4 in the first row, and 2 in the second.
TRUTH = np.array([[1, 0, 1, 0], [0, 1, 0, 0]])
SCORES = np.array([[0.9, 0.8, 0.1, 0.7], [0.6, 0.5, 0.2, 0.1]])


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        (metrics.one_error, (0 + 1) / 2),
        (metrics.coverage, (3 / 4 + 1 / 4) / 2),
        (metrics.ranking_loss, (2 / 4 + 1 / 3) / 2),
        (metrics.average_precision, ((1 / 1 + 2 / 4) / 2 + 1 / 2) / 2),
    ],
)
@pytest.mark.parametrize("spell", [np.asarray, sparse.csr_array, lambda y: 2 * y - 1])
def test_worked_example(metric, expected, spell):
    assert metric(spell(TRUTH), SCORES) == pytest.approx(expected)


def test_hamming_loss_counts_cells():
    assert metrics.hamming_loss(TRUTH, [[1, 1, 0, 0], [0, 1, 0, 1]]) == 3 / 8


def test_without_ties_they_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth, scores = rng.random((50, 7)) < 0.4, rng.random((50, 7))
    truth[:, 0], truth[:, 1] = True, False
    assert metrics.average_precision(truth, scores) == pytest.approx(
        sk.label_ranking_average_precision_score(truth, scores)
    )
    assert metrics.ranking_loss(truth, scores) == pytest.approx(
        sk.label_ranking_loss(truth, scores)
    )
    assert metrics.coverage(truth, scores) == pytest.approx(
        (sk.coverage_error(truth, scores) - 1) / 7
    )


@pytest.mark.parametrize("spell", [np.asarray, sparse.csr_array])
def test_the_measures_by_label_agree_with_scikit_learn(spell):
    rng = np.random.default_rng(0)
    truth, scores = rng.random((50, 7)) < 0.3, rng.random((50, 7)).round(1)
    # One label is predicted and never true, and one is neither.
    truth[:, :2], scores[:, 0] = False, 0
    predicted = scores > 0.6
    for average, metric in {"micro": metrics.micro_f1, "macro": metrics.macro_f1}.items():
        expected = sk.f1_score(truth, predicted, average=average, zero_division=0)
        assert metric(spell(truth), spell(predicted)) == pytest.approx(expected)
    expected = sk.average_precision_score(truth[:, 2:], scores[:, 2:])
    assert metrics.mean_average_precision(spell(truth), spell(scores)) == pytest.approx(expected)
    with np.errstate(divide="ignore"):
        assert metrics.mean_average_precision(truth, np.log(scores)) == pytest.approx(expected)
    assert np.isnan(metrics.mean_average_precision(truth[:, :2], scores[:, :2]))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 2)), min_size=2, max_size=2))
@pytest.mark.parametrize("metric", RANKING)
def test_ties_get_the_mean_over_every_way_of_breaking_them(metric, cells):
    truth, scores = np.transpose([*cells, (1, 1), (0, 1), (1, 0)])
    broken = scores + np.array(list(permutations(range(5)))) / 10
    expected = metric(np.tile(truth, (len(broken), 1)), broken)
    assert metric([truth], [scores]) == pytest.approx(expected)
    assert metric([truth[::-1]], [scores[::-1]]) == pytest.approx(expected)


@pytest.mark.parametrize("metric", RANKING)
def test_rows_with_nothing_to_rank_are_left_out(metric):
    truth = np.vstack([TRUTH, np.zeros(4), np.ones(4)])
    assert metric(truth, np.vstack([SCORES, SCORES])) == metric(TRUTH, SCORES)
    assert np.isnan(metric(truth[2:], SCORES))


def test_a_stored_zero_is_not_a_true_label():
    truth = sparse.csr_array(np.ones((2, 4)))
    truth.data[:] = TRUTH.ravel()
    assert metrics.average_precision(truth, SCORES) == metrics.average_precision(TRUTH, SCORES)


def test_bad_scores_are_named():
    with pytest.raises(InputError, match="NaN at row 1, column 2"):
        metrics.coverage(TRUTH, np.where(SCORES == 0.2, np.nan, SCORES))
    with pytest.raises(InputError, match=r"shape \(2, 3\)"):
        metrics.coverage(TRUTH, SCORES[:, :3])


@pytest.mark.parametrize("spell", [np.asarray, sparse.csr_array])
def test_cleaning_measures_count_only_candidates(spell):
    truth = spell([[1, 1, 1, 0, 0, 1]])
    candidates = spell([[1, 1, 1, 1, 1, 0]])
    kept = spell([[1, 0, 0, 0, 0, 0]])
    confidence = spell([[0.95, 0.35, 0.15, 0.35, 0.05, 0.0]])
    assert metrics.cleaning_scores(truth, candidates, kept) == pytest.approx(
        {
            "kept_precision": 1,
            "kept_recall": 1 / 3,
            "kept_f1": 1 / 2,
            "dropped_precision": 1 / 2,
            "dropped_recall": 1,
            "dropped_f1": 2 / 3,
            "verdict_f1": 7 / 12,
        }
    )
    assert metrics.confidence_auc(truth, candidates, confidence) == pytest.approx(4.5 / 6)
    assert metrics.calibration_error(truth, candidates, confidence) == pytest.approx(
        (0.05 + 0.3 + 0.85 + 0.05) / 5
    )


@pytest.mark.parametrize("spell", [np.asarray, sparse.csr_array])
def test_no_candidates_is_no_error(spell):
    nothing = spell(np.zeros((2, 3)))
    assert metrics.cleaning_scores(nothing, nothing, nothing)["verdict_f1"] == 0
    assert np.isnan(metrics.confidence_auc(nothing, nothing, nothing))
    assert np.isnan(metrics.calibration_error(nothing, nothing, nothing))


@pytest.mark.parametrize("metric", RANKING)
def test_named_scores_are_matched_to_the_truth_by_name(metric):
    shuffled = pd.DataFrame(SCORES, columns=list("abcd"))[list("dbac")]
    expected = metric(TRUTH, SCORES)
    assert metric(pd.DataFrame(TRUTH, columns=list("abcd")), shuffled) == expected
    assert metric([["a", "c"], ["b"]], shuffled) == expected
    with pytest.raises(InputError, match="no column for the tag 'e'"):
        metric([["a", "e"], ["b"]], shuffled)


def test_named_confidences_are_matched_to_the_candidates_by_name():
    confidence = pd.DataFrame({"b": [0.1], "a": [0.9]})
    assert metrics.confidence_auc([["a"]], [["a", "b"]], confidence) == 1


def test_a_predicted_tag_that_is_never_true_is_a_mistake():
    assert metrics.hamming_loss([["a"], ["a"]], iter([["a", "b"], ["a", "c"]])) == 2 / 6
    assert metrics.hamming_loss([["0"]], [["0", "1"]]) == 1 / 2
    assert metrics.hamming_loss([[], []], [["a"], []]) == 1 / 2
    assert metrics.hamming_loss([["a"], ["b"]], [[], []]) == 2 / 4


def test_calibration_needs_a_bin():
    with pytest.raises(InputError, match="bins must be"):
        metrics.calibration_error(TRUTH, TRUTH, SCORES, bins=0)
