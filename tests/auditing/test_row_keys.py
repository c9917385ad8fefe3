import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tagsift
from tagsift._parts import Parts
from tagsift.auditing.checks import (
    Match,
    RememberedRow,
    find_rows,
    fresh_seed,
    random_row_order,
    row_keys,
)
from tagsift.auditing.source import DataSource, Part
from tagsift.auditing.wording import row_texts

N = 40
IDS = {
    "none": None,
    "counting": range(1, N + 1),
    "from a thousand": range(1001, 1001 + N),
    "codes": [f"r{row}" for row in range(N)],
}


def table(ids=None):
    words = np.random.default_rng(0).integers(97, 123, (N, 8, 6), dtype=np.uint8)
    texts = [" ".join(word.tobytes().decode() for word in row) for row in words]
    frame = pd.DataFrame({"text": texts, "tags": ["red", "red;blue", "green", "blue"] * (N // 4)})
    return frame if ids is None else frame.assign(id=list(ids))


def source_of(frame, **options):
    return DataSource.in_memory(tagsift.load(frame, **options))


def remember(frame):
    data = tagsift.load(frame)
    columns = row_keys(data), data.ids, data.row_numbers.tolist(), row_texts(data, 1000)
    return list(map(RememberedRow, *columns))


def follow(before, after, rows=range(N), **options):
    """For each of the rows, its label in the index of `after`, or why it has none."""
    remembered = remember(before)
    found = find_rows([remembered[row] for row in rows], source_of(after, **options))
    return [after.index[each.row.position] if each.row else each.match for each in found]


@pytest.mark.parametrize("ids", IDS)
def test_rows_are_followed_when_deleted_and_shuffled(ids):
    before = table(IDS[ids])
    after = before.drop(index=[0, 17])
    expected = [Match.GONE if row in (0, 17) else row for row in range(N)]
    assert follow(before, after) == expected
    found = follow(before, after.sample(frac=1, random_state=0))
    assert [row for row in found if not isinstance(row, Match)] == list(after.index)


@pytest.mark.parametrize("first", [0, 1, 1001])
def test_ids_that_were_counted_afresh_do_not_mislead(first):
    before = table(range(first, first + N))
    after = before.drop(index=3).assign(id=range(first, first + N - 1))
    assert follow(before, after) == [0, 1, 2, Match.GONE, *range(4, N)]


@pytest.mark.parametrize("ids", IDS)
def test_a_corrected_row_is_followed_and_a_rewritten_one_is_stale(ids):
    before = table(IDS[ids])
    after = before.drop(index=1)
    after.loc[5, "text"] = "x" + after.loc[5, "text"][1:]
    after.loc[9, "text"] = "now it says something else altogether"
    assert follow(before, after, [3, 5, 7, 9, 11]) == [3, 5, 7, Match.STALE, 11]


@pytest.mark.parametrize("ids", ["from a thousand", "codes"])
def test_an_id_wins_over_another_row_with_the_same_text(ids):
    before = table(IDS[ids])
    before.loc[30, "text"] = before.loc[6, "text"]
    after = before.copy()
    after.loc[6, "text"] += "s"
    assert follow(before, after, [6]) == [6]
    assert follow(before, before.drop(index=6), [6]) == [Match.GONE]


def test_the_next_row_of_a_template_is_not_taken_for_a_correction():
    before = table().assign(text=[f"order {row} has not arrived yet" for row in range(N)])
    assert follow(before, before.drop(index=20), [5, 20]) == [5, Match.STALE]


def test_an_empty_row_moves_with_its_neighbours():
    before = table()
    before.loc[[10, 11, 30], "text"] = ""
    assert follow(before, before.drop(index=2))[3:] == list(range(3, N))


def test_an_id_that_a_spreadsheet_took_for_a_date():
    frame = table(pd.date_range("2024-01-01", periods=N).astype(str))
    [found] = find_rows([remember(frame)[4]._replace(id="45296")], source_of(frame))
    assert found.row.position == 4


def test_exact_copies_without_ids_keep_their_own_answers():
    before = table()
    before.loc[[10, 11, 30], "text"] = before.loc[6, "text"]
    assert follow(before, before.drop(index=0))[1:] == list(range(1, N))


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.assign(notes=[""] * (N - 1) + ["a note on the last row"]),
        lambda frame: frame.assign(notes=[f"a much longer note {row} " * 5 for row in range(N)]),
        lambda frame: frame.assign(size=[f"{size} or so" for size in frame["size"]]),
        lambda frame: frame.drop(columns="size"),
        lambda frame: frame.rename(columns={"text": "body"}),
        lambda frame: frame.assign(tags=frame["tags"][::-1].tolist()),
    ],
)
def test_other_columns_do_not_matter(change):
    before = table().assign(notes="", size=np.arange(N) % 7 + 2.5)
    assert follow(before, change(before)[::-1]) == list(range(N))


def test_a_row_that_shares_only_its_longest_text_is_another_row():
    before = table().assign(title=[f"the title of row number {row}" for row in range(N)])
    before.loc[30, "text"] = before.loc[6, "text"]
    assert follow(before, before.drop(index=6))[6] == Match.GONE


def test_keys_are_the_same_in_every_release():
    frame = pd.DataFrame(
        {"text": ["a red car", "a blue sky"], "size": [1, 2.5], "tags": ["a", "b"]}
    )
    assert row_keys(tagsift.load(frame)) == ["k7d777ed6e301-e1897605f6", "k4132b1135dee-3886d23fda"]


def test_a_matrix_has_the_same_keys_dense_or_sparse():
    X, tags = np.vstack([np.eye(4), -np.eye(4) / 3]), np.ones((8, 2))
    keys = row_keys(tagsift.Dataset(X, tags))
    assert keys == row_keys(tagsift.Dataset(sparse.csr_array(X), tags))
    assert len(set(keys)) == 8


def test_parts_give_the_same_rows_and_order_as_the_whole():
    frame = table()
    frame.loc[30, "text"] = frame.loc[6, "text"]
    whole = source_of(frame)
    halves = [Part(whole.schema._take(rows)) for rows in np.split(np.arange(N), 2)]
    halves[1].start = N // 2
    split = DataSource(Parts(halves), [N // 2] * 2, whole.schema, whole.merges, [], None)
    assert find_rows(remember(frame), split) == find_rows(remember(frame), whole)
    assert fresh_seed(split, 0) == fresh_seed(whole, 0)
    assert random_row_order(split, 1).tolist() == random_row_order(whole, 1).tolist()


def test_new_rows_fall_into_the_order_and_a_changed_tag_gives_another_seed():
    frame = table()
    order = random_row_order(source_of(frame), 1).tolist()
    assert sorted(order) == list(range(N)) != order
    assert random_row_order(source_of(frame[:30]), 1).tolist() == [r for r in order if r < 30]
    seed = fresh_seed(source_of(frame), 0)
    assert fresh_seed(source_of(frame[::-1]), 0) == seed != fresh_seed(source_of(frame), 1)
    frame.loc[1, "tags"] = "red"
    assert fresh_seed(source_of(frame), 0) != seed
