import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, KFold

from tagsift import PMLNI, InputError
from tagsift._labels import read_labels
from tagsift.methods.fit_inputs import read_votes
from tests.problems import over_tagged


def test_tag_lists_may_come_from_a_generator():
    matrix, names = read_labels(text.split() for text in ["b a", "", "b"])
    assert names == ["a", "b"]
    assert matrix.tolist() == [[True, True], [False, False], [False, True]]


def test_columns_are_matched_by_name_and_a_missing_one_is_named():
    frame = pd.DataFrame({"c": [0], "b": [1], "a": [0]})
    assert read_labels(frame, names=["b", "c"])[0].tolist() == [[True, False]]
    with pytest.raises(InputError, match="no column for the tag 'd'"):
        read_labels(frame, names=["a", "b", "d"])


def test_columns_are_matched_by_place_only_where_one_side_has_no_names():
    assert read_labels(pd.DataFrame([[0, 1]]), names=["b", "a"])[0].tolist() == [[False, True]]
    frame = pd.DataFrame({"z": [0], "y": [1]})
    assert read_labels(frame, names=["0", "1"])[0].tolist() == [[False, True]]
    with pytest.raises(InputError, match="no column for the tag 'a'"):
        read_labels(frame, names=["a", "b"])
    with pytest.raises(InputError, match="have no names"):
        read_labels([["a"]], names=["0", "1"])


def test_two_columns_of_one_name_are_refused():
    with pytest.raises(InputError, match="two columns named 'a'"):
        read_labels(pd.DataFrame([[0, 1]], columns=["a", "a"]))


def test_a_search_takes_a_data_frame_and_lists_of_names():
    X, candidates, _ = over_tagged(60)
    frame = pd.DataFrame(X).add_prefix("feature ")
    tags = [["abcd"[tag] for tag in row.nonzero()[0]] for row in candidates]
    search = GridSearchCV(PMLNI(), {"ridge_penalty": [1, 100]}, cv=KFold(2), error_score="raise")
    assert search.fit(frame, tags).best_score_ == search.fit(X, candidates).best_score_


@pytest.mark.parametrize("voters", [np.inf, np.nan, 2.5, "3"])
def test_voters_are_counts(voters):
    with pytest.raises(InputError, match="voters must hold one whole number"):
        read_votes([[1]], [voters], np.ones((1, 1), dtype=bool), ["a"])
