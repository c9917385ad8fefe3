"""The store: what stands, how answers follow their rows, and what it refuses."""

import sqlite3
from contextlib import ExitStack, closing

import numpy as np
import pandas as pd
import pytest

import tagsift
from tagsift import InputError, TagsiftWarning
from tagsift.auditing.checks import read_verified
from tagsift.auditing.checks.review_store import STORE
from tagsift.review.ledger import Ledger, Lines
from tagsift.review.store import Store

ROWS = pd.DataFrame(
    {
        "text": ["red fox", "blue jay", "same words", "same words", "green frog", "grey seal"],
        "tags": ["a|b", "b|c", "a", "a|c", "c|a", "b"],
    }
)


@pytest.fixture
def store(tmp_path):
    """Opens the test's store again, as a new start of the server would."""
    with ExitStack() as stores:
        yield lambda: stores.enter_context(closing(Store(tmp_path / STORE)))


def load(frame):
    return tagsift.load(frame, text="text", tags="tags")


def ledger_of(frame, store):
    data = load(frame)
    return Ledger(data, Lines(data), store())


def with_ids(frame, kind):
    """Ids of the rows' own, none, or a count that starts afresh in each version of the data."""
    ids = {"own": [f"T{n}" for n in frame.index], "count": range(len(frame))}
    return frame.assign(id=ids[kind]) if kind in ids else frame


@pytest.mark.parametrize("ids", ["own", "none", "count"])
def test_answers_follow_their_rows(store, ids):
    answers = {(0, 1): -1, (1, 0): 1, (3, 2): -1, (4, 0): -1, (5, 1): 1}
    before = ledger_of(with_ids(ROWS, ids), store)
    for cell, value in answers.items():
        before.add("ann", [(cell, "chosen", value)])

    order = [6, 5, 3, 2, 1, 0]
    changed = pd.concat([ROWS, pd.DataFrame({"text": "new", "tags": "a|b"}, [6])]).loc[order]
    changed.loc[5, "tags"] = "c"
    after = ledger_of(with_ids(changed.reindex(order), ids), store)
    found = {(order[row], tag): after.standing((row, tag)).value for row, tag in after.histories}
    assert found == {(0, 1): -1, (1, 0): 1, (3, 2): -1}
    assert [(address.row, reason) for address, _, reason in after.unplaced] == [
        (5, "the row is gone, or has changed"),
        (6, "the row no longer has this tag"),
    ]
    with pytest.warns(TagsiftWarning, match="left out 2 answers that no longer match"):
        verified = read_verified([store().path], load(with_ids(changed, ids)))
    assert np.argwhere(verified).tolist() == [[2, 2], [4, 0], [5, 1]]
    assert len(ledger_of(with_ids(ROWS, ids), store).histories) == len(answers)


@pytest.mark.parametrize(("ids", "n_placed"), [("own", 1), ("none", 0), ("count", 0)])
def test_only_an_id_of_its_own_vouches_for_an_edited_row(store, ids, n_placed):
    ledger_of(with_ids(ROWS, ids), store).add("ann", [((0, 0), "chosen", 1)])
    edited = ROWS.replace("red fox", "something else")
    assert len(ledger_of(with_ids(edited, ids), store).histories) == n_placed


def test_a_spot_check_that_has_cleaned_the_data_is_said_to_flatter_it(store):
    ledger_of(ROWS, store).add("ann", [((0, 1), "spot", -1), ((1, 1), "spot", 1)])
    with pytest.warns(TagsiftWarning) as caught:
        read_verified([store().path], load(ROWS.replace("a|b", "a")))
    assert any("flatter" in str(warning.message) for warning in caught)


def test_a_number_that_now_names_another_row_is_not_followed(store):
    ledger_of(with_ids(ROWS, "count"), store).add("ann", [((0, 0), "chosen", 1)])
    renumbered = ROWS.assign(id=[4, 1, 2, 3, 0, 5])
    assert set(ledger_of(renumbered, store).histories) == {(0, 0)}


@pytest.mark.parametrize(
    ("history", "value", "is_disputed"),
    [
        ("ann chosen 1, ann edit -1", -1, False),
        ("ann chosen 1, bo second -1", 0, True),
        ("ann chosen 1, bo second -1, cy settle -1", -1, False),
        ("ann spot 1, bo bulk -1", 1, False),
        ("ann bulk 1, bo bulk -1", -1, False),
        ("ann chosen 1, bo second 0", 1, False),
    ],
)
def test_what_stands(store, history, value, is_disputed):
    ledger = ledger_of(ROWS, store)
    for reviewer, how, answer in map(str.split, history.split(", ")):
        ledger.add(reviewer, [((0, 0), how, int(answer))])
    for each in (ledger, ledger_of(ROWS, store)):
        assert (each.values[0], bool(each.disputed)) == (value, is_disputed)


def test_undo_is_each_persons_own_and_survives_a_restart(store):
    ledger = ledger_of(ROWS, store)
    ledger.add("ann", [((0, 0), "chosen", 1)])
    ledger.add("ann", [((row, 0), "bulk", -1) for row in (2, 3, 4)])
    ledger.add("bo", [((5, 1), "chosen", 1)])
    assert len(ledger_of(ROWS, store).undo("ann")) == 3
    assert set(ledger_of(ROWS, store).histories) == {(0, 0), (5, 1)}
    with closing(sqlite3.connect(store().path)) as database:
        actions = pd.read_sql("SELECT * FROM actions", database, parse_dates="time")
    assert actions["reviewer"].tolist() == ["ann", "ann", "bo"]
    assert actions["undone"].notna().tolist() == [False, True, False]
    assert (pd.Timestamp.now("UTC") - actions["time"]).max() < pd.Timedelta("10min")


@pytest.mark.parametrize(
    ("change", "message"),
    [("user_version = 2", "version 2.*Upgrade"), ("application_id = 7", "not a store")],
)
def test_another_kind_of_database_is_refused_and_left_alone(store, change, message):
    with closing(sqlite3.connect(path := store().path)) as database:
        database.execute(f"PRAGMA {change}")
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        store()
    assert path.read_bytes() == before


def test_a_damaged_store_is_named(store):
    (path := store().path).write_bytes(path.read_bytes()[:5000])
    for read in (store, lambda: read_verified([path], load(ROWS))):
        with pytest.raises(InputError, match="sqlite cannot be opened"):
            read()
