"""The store: what stands, how answers follow their rows, 0.2.0's stores, and what it refuses."""

import secrets
import shutil
import sqlite3
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tagsift
from tagsift import InputError, TagsiftWarning
from tagsift._parts import Parts
from tagsift.auditing.checks import read_checks
from tagsift.auditing.checks.review_store import STORE, Store, read_review_store
from tagsift.auditing.source import DataSource, Part
from tagsift.judge import OTHER_TAGS, Drawn
from tagsift.migrations.review_store import content_digests
from tagsift.review.ledger import Ledger
from tests.review.serving import source_of

ROWS = pd.DataFrame(
    {
        "text": ["the red fox runs", "a blue jay sings", "same words", "same words", "green frog"],
        "tags": ["a|b", "b|c", "a", "a|c", "c|a"],
    }
)
A, B, C = range(3)


@pytest.fixture
def ledger_of(tmp_path):
    """Opens the test's store again, as a new start of the server would."""

    def ledger_of(data):
        stores.close()
        source = data if isinstance(data, DataSource) else source_of(data)
        store = stores.enter_context(closing(Store(tmp_path / STORE, source)))
        return Ledger(store), store

    with ExitStack() as stores:
        yield ledger_of


def say(ledger, who, row, values, how="chosen", file=None):
    return ledger.add(secrets.token_hex(4), who, [(row, how, values)], file)


def whole(*tags):
    return dict.fromkeys(tags, 1) | {OTHER_TAGS: -1}


def true_tags(ledger):
    return {r: [t for t in (A, B, C) if s.value(t) > 0] for r, s in ledger.standings.items()}


@pytest.mark.parametrize("ids", [None, [1037, 1500, 1127, 1128, 2000], range(1, 6)])
def test_answers_follow_rows_that_move_gain_a_column_or_are_corrected(ledger_of, ids):
    before = ROWS if ids is None else ROWS.assign(id=ids)
    ledger, _ = ledger_of(before)
    for row, tag in {0: B, 1: B, 3: C, 4: A}.items():
        say(ledger, "ann", row, whole(tag))

    after = before.assign(size=[3.5, 1, 2, 2, 9]).drop(index=4)
    after.loc[1, "text"] = "a blue jay sang"
    ledger, store = ledger_of(after)
    assert true_tags(ledger) == {0: [B], 1: [B], 3: [C]}
    assert [(old.row.number, why) for old, why in store.content.unplaced] == [
        (5, "the row is gone")
    ]
    assert true_tags(ledger_of(before[::-1])[0]) == {4: [B], 3: [B], 1: [C], 0: [A]}


def test_answers_follow_merged_tags_and_wait_for_lost_ones(ledger_of):
    ledger, _ = ledger_of(ROWS)
    say(ledger, "ann", 0, {A: -1} | whole(B))
    say(ledger, "ann", 1, {B: -1} | whole(C))
    merged = DataSource.in_memory(source_of(ROWS).schema, {"b": "a"})
    assert true_tags(ledger_of(merged)[0]) == {0: [A], 1: [C]}
    ledger, store = ledger_of(ROWS.replace("b", "b2", regex=True).assign(text=ROWS["text"]))
    assert true_tags(ledger) == {1: [C]}
    assert [why for _, why in store.content.unplaced] == ["the data no longer has the tag 'b'"]


def test_what_stands_when_people_and_files_disagree(ledger_of):
    ledger, _ = ledger_of(ROWS)
    say(ledger, "ann", 0, {A: -1}, "bulk")
    say(ledger, "bob", 0, whole(A), "random")
    say(ledger, "ann", 0, {A: -1}, "bulk")
    assert ledger.standing(0).agreed[A][:2] == (1, Drawn.AT_RANDOM)
    say(ledger, "ann", 0, {B: 1}, "unknown", "a.csv")
    # A disputed tag has no answer, and the row is no longer known whole.
    assert (ledger.standing(0).disputed, list(ledger.standing(0).agreed)) == ([B], [A])
    step = say(ledger, "cat", 0, whole(A, B), "settle")
    assert (true_tags(ledger), ledger.random_rows) == ({0: [A, B]}, {0})
    ledger.undo("undo", step)
    assert ledger_of(ROWS)[0].disputed == {0}


def test_random_answers_do_not_measure_data_that_they_corrected(ledger_of, tmp_path):
    ledger, _ = ledger_of(ROWS)
    say(ledger, "ann", 0, {B: -1} | whole(A), "random")
    say(ledger, "ann", 1, {C: -1} | whole(B), "random")
    corrected = source_of(ROWS.assign(tags=["a", "b", "a", "a|c", "c|a"]))
    with pytest.warns(TagsiftWarning, match="only new random answers can measure"):
        answers = read_review_store(tmp_path / STORE, corrected).answers
    assert set(answers.drawn) == {Drawn.BY_HAND}


def test_skipped_and_new_rows_widen_the_intervals(ledger_of, tmp_path):
    ledger, _ = ledger_of(ROWS)
    say(ledger, "ann", 0, whole(A), "random")
    say(ledger, "ann", 1, {OTHER_TAGS: 0}, "random")
    assert read_checks(tmp_path / STORE, source_of(ROWS)).unsampled == (0.5, 0)
    doubled = pd.concat([ROWS, ROWS.assign(text=ROWS["text"] + " anew")])
    assert read_checks(tmp_path / STORE, source_of(doubled)).unsampled == (0.75, 0)


def test_a_reader_does_not_block_saving_and_the_one_file_has_every_answer(ledger_of, tmp_path):
    ledger, store = ledger_of(ROWS)
    store._database.execute("PRAGMA busy_timeout = 0")
    with closing(sqlite3.connect(tmp_path / STORE)) as reader:
        reader.executescript("BEGIN; SELECT * FROM answers")
        say(ledger, "ann", 0, whole(A))
    say(ledger, "ann", 1, whole(B))
    copy = shutil.copy(tmp_path / STORE, tmp_path / "copy.sqlite")
    assert read_review_store(copy, source_of(ROWS)).answers.whole_rows.rows.tolist() == [0, 1]


@pytest.fixture
def old_store(tmp_path):
    """The store that 0.2.0 recorded, with more of what it could hold. Returns its data."""
    case = Path(__file__).parents[1] / "compatibility/stored/0.2.0/checks-review-store"
    shutil.copy(case / STORE, tmp_path)
    data = tagsift.load(case / "table.csv")
    digests, tags = content_digests(data), data.candidates.argmax(axis=1)
    said = [
        ("ann", None, "spot", 1, 0),
        ("ann", None, "spot", 0, 1),
        ("ann", None, "chosen", 1, 2),
        ("Ann", None, "second", -1, 2),
        ("ann", "v.csv", "chosen", -1, 3),
    ]
    with closing(sqlite3.connect(tmp_path / STORE)) as database, database:
        for action, (who, file, how, value, row) in enumerate(said, start=10):
            database.execute("INSERT INTO actions VALUES (?, ?, '', ?, NULL)", (action, who, file))
            address = row + 1, data.ids[row], digests[row], 0, data.label_names[tags[row]], 1
            line = action, how, value, *address
            database.execute("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", line)
        database.execute("INSERT INTO settings VALUES ('seed', 3), ('cut', 0.7), ('written', 'f')")
    return data


def in_two_parts(data):
    first, second = (Part(data._take(rows)) for rows in np.split(np.arange(len(data.ids)), [25]))
    second.start = 25
    parts, lengths = Parts([first, second]), [25, len(data.ids) - 25]
    return replace(DataSource.in_memory(data), parts=parts, lengths=lengths)


@pytest.mark.parametrize("make_source", [DataSource.in_memory, in_two_parts])
def test_an_audit_reads_a_store_of_0_2_0_and_leaves_it_alone(old_store, make_source, tmp_path):
    before = (tmp_path / STORE).read_bytes()
    with pytest.warns(TagsiftWarning, match="1 tag on which reviewers disagree"):
        answers, cut, _ = read_review_store(tmp_path / STORE, make_source(old_store))
    assert list(zip(answers.rows, answers.values, answers.drawn, strict=True)) == [
        (0, 1, Drawn.AT_RANDOM),
        (3, -1, Drawn.UNKNOWN),
        (56, 1, Drawn.BY_HAND),
        (56, 1, Drawn.BY_HAND),
        (58, -1, Drawn.BLINDLY),
        (59, -1, Drawn.BLINDLY),
    ]
    assert (cut, (tmp_path / STORE).read_bytes()) == (0.7, before)


def test_a_store_of_0_2_0_goes_on_and_keeps_answers_whose_rows_are_away(old_store, ledger_of):
    _, store = ledger_of(DataSource.in_memory(old_store._take(np.arange(1, 60))))
    assert [old.row.number for old, _ in store.content.unplaced] == [1]
    ledger, store = ledger_of(DataSource.in_memory(old_store))
    assert (store.content.unplaced, store.settings, ledger.cut) == ([], {"seed": 3}, 0.7)
    assert (ledger.random_tags, ledger.skipped, ledger.disputed) == ({0}, {1}, {2})
    # The undone action is still there, and still undone.
    assert store._database.execute("SELECT count(*) FROM answers").fetchone() == (12,)
    assert ledger.last_step("second").answers[0].how == "second"
    ledger.undo("undo", ledger.last_step("Ann"))
    assert ledger_of(DataSource.in_memory(old_store))[0].disputed == set()


@pytest.mark.parametrize(
    ("script", "message"),
    [("PRAGMA user_version = 3", "Upgrade tagsift"), ("PRAGMA application_id = 1", "not a store")],
)
def test_other_files_are_refused(ledger_of, tmp_path, script, message):
    ledger_of(ROWS)[1]._database.execute(script)
    with pytest.raises(InputError, match=message):
        ledger_of(ROWS)
    (tmp_path / STORE).write_bytes(b"SQLite format 3\0" + b"damaged" * 100)
    with pytest.raises(InputError, match="restore a copy"):
        read_checks(tmp_path / STORE, source_of(ROWS))
