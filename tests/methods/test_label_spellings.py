import pandas as pd
import pytest

from tagsift import InputError
from tagsift._labels import read_labels


def test_tag_lists_may_come_from_a_generator():
    matrix, names = read_labels(text.split() for text in ["b a", "", "b"])
    assert names == ["a", "b"]
    assert matrix.tolist() == [[True, True], [False, False], [False, True]]


def test_columns_are_matched_by_name_and_a_missing_one_is_named():
    frame = pd.DataFrame({"c": [0], "b": [1], "a": [0]})
    assert read_labels(frame, names=["b", "c"])[0].tolist() == [[True, False]]
    with pytest.raises(InputError, match="no column for the tag 'd'"):
        read_labels(frame, names=["a", "b", "d"])
