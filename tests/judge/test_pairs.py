"""The table's operations against pandas, and answers against a dense matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from tagsift.judge import Answers, Drawn, Pairs
from tests.judge.tables import table_of

SHAPES = st.shared(array_shapes(min_dims=2, max_dims=2, max_side=5))
MASKS = arrays(bool, SHAPES)


@st.composite
def tables(draw):
    """Rows may have no pair, and the evidence has ties and gaps."""
    pairs = table_of(draw(MASKS), draw(MASKS))
    values = draw(arrays(float, len(pairs), elements=st.sampled_from([-1, 0, 2, np.nan])))
    votes = sparse.csr_array(np.arange(1.0, len(pairs) + 1)[:, None])
    return replace(pairs, index=10 + 3 * pairs.index, votes=votes).with_evidence("value", values)


def frame(pairs):
    columns = {"row": pairs.index[pairs.rows], "tag": pairs.tags, "given": pairs.given}
    return pd.DataFrame(columns | pairs.evidence | {"votes": pairs.votes.toarray()[:, 0]})


def assert_holds(pairs, expected):
    pd.testing.assert_frame_equal(frame(pairs), expected.reset_index(drop=True), check_dtype=False)


@given(tables())
def test_sums_maxima_and_the_best_of_each_row(pairs):
    table, values = frame(pairs), pairs.evidence["value"]
    by_row = table.groupby("row")["value"]
    sums = by_row.sum().reindex(pairs.index, fill_value=0)
    np.testing.assert_array_equal(pairs.row_sums(np.nan_to_num(values)), sums)
    np.testing.assert_array_equal(pairs.row_maxima(values), by_row.max().reindex(pairs.index))
    best = table[table["given"]].dropna().groupby("row")["value"].idxmax()
    assert np.flatnonzero(pairs.best_of_rows(values, pairs.given)).tolist() == best.tolist()


@given(tables(), MASKS)
def test_selecting_pairs_and_rows_and_joining_them_again(pairs, mask):
    table, rows = frame(pairs), np.flatnonzero(mask[:, 0])
    assert_holds(pairs.where(pairs.given), table[table["given"]])
    assert_holds(pairs.take(rows), table[table["row"].isin(pairs.index[rows])])
    runs = np.split(np.arange(len(mask)), rows)
    assert_holds(Pairs.join(map(pairs.take, runs)), table)


@given(tables(), MASKS)
def test_included_pairs_come_with_no_evidence(pairs, mask):
    rows, tags = mask.nonzero()
    wanted = pd.DataFrame({"row": pairs.index[rows], "tag": tags})
    expected = frame(pairs).merge(wanted, how="outer", sort=True)
    expected = expected.assign(given=expected["given"].eq(True)).fillna({"votes": 0})
    assert_holds(pairs.including(np.tile(rows, 2), np.tile(tags, 2)), expected)


@given(tables())
def test_a_column_survives_the_way_through_a_matrix(pairs):
    values = np.arange(len(pairs))
    np.testing.assert_array_equal(pairs.at(pairs.matrix(values)), values)
    assert pairs.matrix(values).sum() == values.sum()


@given(arrays(int, SHAPES, elements=st.integers(-1, 1)), MASKS)
def test_answers_say_what_their_matrix_says(verified, listed):
    answers = Answers.of_matrix(verified)
    rows, tags = np.indices(verified.shape).reshape(2, -1)
    np.testing.assert_array_equal(answers.at(rows, tags), verified.ravel())
    entered = answers.entered_in(table_of(listed))
    np.testing.assert_array_equal(entered.answer, entered.at(verified))
    assert (entered.answer > 0).sum() == (verified > 0).sum()
    np.testing.assert_array_equal(entered.row_drawn == Drawn.UNKNOWN, verified.all(axis=1))
