"""Tables whose header, fields or tags are laid out in less usual ways."""

import json
import random

import pandas as pd
import pytest

from tagsift import InputError, TagsiftWarning, load
from tests.data.tables.saving import clean, csv_text, jsonl, load_columns, save, tag_sets

RANDOM = random.Random(0)
LISTS = [RANDOM.sample(["damp", "locks", "roof", "wiring"], 1 + n % 3) for n in range(36)]
SETS = list(map(set, LISTS))
TEXTS = [f"A fault in flat {n * 7} again" for n in range(36)]
CELLS = list(map("|".join, LISTS))
ROWS = list(zip(range(101, 137), TEXTS, CELLS, strict=True))


def padded(tags, filler):
    return [*tags, filler, filler][:3]


def scored(tags):
    return {tag: 0.5 + at for at, tag in enumerate(tags)}


def lines(form):
    return "".join(form.format(*row, row[1].replace(" ", "\u7684")) + "\n" for row in ROWS)


def with_column(title, cells, tags="faults"):
    return csv_text([["report", title, tags], *zip(TEXTS, cells, CELLS, strict=True)])


def variants(key):
    rows = [["Handle" if key else "id", "Title", "Tags", "Size"]]
    for n, text, cell in ROWS:
        rows += [[f"kit-{n}", text, cell, "S"], *[[key and f"kit-{n}", "", "", "M"]] * (n % 3)]
    return csv_text(rows)


FILES = {
    "own name as a mark.csv": with_column("escalated", ["escalated", ""] * 18),
    "own name as a value.csv": with_column("other", ["other", "phone", "mail"] * 12),
    "dates.csv": with_column("fixed", [f"2020/{n % 12 + 1}/{n % 9 + 1}" for n in range(36)]),
    "months.csv": with_column("due", [f"{n % 12 + 1}/{n % 5 + 9}" for n in range(36)]),
    "times.csv": with_column("at", [f"{n % 7 + 10}:{n % 5 + 10}:{n % 3 + 10}" for n in range(36)]),
    **{
        f"padded with {filler}.csv": csv_text(
            [["text", "tag1", "tag2", "tag3"]]
            + [[text, *padded(tags, filler)] for text, tags in zip(TEXTS, LISTS, strict=True)]
        )
        for filler in ("NONE", "zz")
    },
    "padded lists.jsonl": jsonl(
        {"text": t, "tags": padded(tags, "<pad>")} for t, tags in zip(TEXTS, LISTS, strict=True)
    ),
    **{
        f"wide {ord(mark)}.csv": "id,text,tags\n" + lines("{},{},{}").replace("|", mark)
        for mark in "\uff5c\uff0f\uff1b\u3000\u30fb"
    },
    "variants.csv": variants("repeated"),
    "variants with no key.csv": variants(""),
    "tags on further lines.csv": csv_text(
        [["id", "text", "tag"]]
        + [
            ["", "", tag] if at else [n, text, tag]
            for n, text, cell in ROWS
            for at, tag in enumerate(cell.split("|"))
        ]
    ),
    "colons.dat": lines("{}::{}::{}"),
    "bars.txt": lines("{} ||| {} ||| {}"),
    "hive.txt": lines("{}\x01{}\x01{}"),
    "one space.txt": lines("{2} {3}"),
    "first word.txt": lines("{2} {1}"),
    "first line in capitals.tsv": lines("{1}\t{2}").replace(CELLS[0], CELLS[0].upper(), 1),
    "title.tsv": "Faults, all of 2024\n" + lines("{1}\t{2}"),
    "title that names the tags.tsv": "Tags\n" + lines("{}\t{}\t{}"),
    "padded title.tsv": "Faults of 2024\t\n\t\n" + lines("{1}\t{2}"),
    "title of two lines.tsv": "Faults\nExported\t2024-05-01\n\n" + lines("{}\t{}\t{}"),
    "scores.csv": csv_text([["text", "tags"], *zip(TEXTS, map(scored, LISTS), strict=True)]),
    "scores.jsonl": jsonl(
        {"text": text, "tags": scored(tags)} for text, tags in zip(TEXTS, LISTS, strict=True)
    ),
}


@pytest.mark.filterwarnings("error::tagsift.TagsiftWarning")
@pytest.mark.parametrize("name", FILES)
def test_it_is_read_and_cleaned(tmp_path, name):
    data = load(save(tmp_path, FILES[name], name))
    assert (tag_sets(data), data.votes) == (SETS, None)
    kept = [tags - {"damp"} or {"roof", "locks"} for tags in SETS]
    copy = load(clean(data, kept, tmp_path))
    assert tag_sets(copy) == kept
    pd.testing.assert_frame_equal(copy.records, data.records)


def test_the_only_column_of_few_words_is_the_tags(tmp_path):
    dates, trades = [f"2020/0{n % 3 + 1}/02" for n in range(36)], [tags[0] for tags in LISTS]
    data = load_columns(tmp_path, reported=dates, trade=trades, tags=None)
    assert tag_sets(data) == [{trade} for trade in trades]
    with pytest.raises(InputError, match="'trade' or in 'city'"):
        load_columns(tmp_path, trade=trades, city=["Lyon", "Bonn"] * 18, tags=None)


def test_scores_in_a_dataframe():
    assert tag_sets(load(pd.DataFrame({"text": TEXTS, "tags": map(scored, LISTS)}))) == SETS


def test_two_labellers_who_agree_are_no_padding(tmp_path):
    pairs = [*["aa", "bb", "cc", "ab", "ba"] * 4, "ac"]
    data = load_columns(tmp_path, **{f"label{n}": [p[n] for p in pairs] for n in (0, 1)}, tags=None)
    assert tag_sets(data) == list(map(set, pairs))


@pytest.mark.parametrize("nest", [lambda own: own, lambda own: {"meta": own | {"size": 1}}])
def test_a_key_of_its_own_in_every_row_makes_no_column(tmp_path, nest):
    rows = [{"text": "hello there", "tags": ["a"], **nest({f"k{n}": n})} for n in range(400)]
    with pytest.warns(TagsiftWarning, match="hardly any row.*397 more"):
        data = load(save(tmp_path, jsonl(rows), "t.jsonl"))
    assert set(data.records) <= {"text", "meta.size"}
    copy = clean(data, [[]] + [["a"]] * 399, tmp_path).read_text("utf-8")
    assert json.loads(copy.splitlines()[0]) == rows[0] | {"tags": []}


def test_a_new_tag_that_windows_1252_lacks_makes_the_copy_utf_8():
    from tagsift.data.decoding import decode

    assert decode(decode(b"caf\xe9").encode("caf\xe9 \u4ef7")).content == "caf\xe9 \u4ef7"
