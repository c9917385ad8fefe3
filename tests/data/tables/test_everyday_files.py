"""Tables as they leave a help desk, a survey tool or a colleague's workbook."""

import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tagsift._arrays import dense
from tagsift._errors import InputError
from tagsift.data.loading import load
from tests.data.tables.saving import clean, csv_text, load_columns, model_of, save, tag_sets, xlsx

LISTS = [
    ["bug", "login"],
    ["login"],
    ["bug"],
    ["billing", "bug"],
    ["billing"],
    ["login", "bug"],
] * 2
SETS = list(map(set, LISTS))
CELLS = list(map(", ".join, LISTS))
TEXTS = [f"some words about thing {row}" for row in range(len(LISTS))]
BITS = {tag: [int(tag in tags) for tags in LISTS] for tag in ("billing", "bug", "login")}
NUMBERS = [4821 + row * 37 % 101 for row in range(len(LISTS))]


def noted(data, *parts):
    return any(all(part in note for part in parts) for note in data.notes)


def check_cleaning(data, folder):
    kept = [tags - {"bug"} for tags in SETS]
    kept[1].add("billing")
    path = clean(data, kept, folder)
    assert tag_sets(load(path)) == kept
    return path


@pytest.mark.parametrize(
    ("separator", "cell", "value", "said"),
    [
        (",", "01/02/2024", pd.Timestamp("2024-01-02"), "month first"),
        (";", "01/02/2024", pd.Timestamp("2024-02-01"), "day first"),
        (";", "1,234", 1.234, "read as 1.234"),
        (";", "1.234", 1234, "read as 1234"),
        ("\t", "1,234", 1234, "read as 1234"),
    ],
)
def test_a_doubtful_feature_gets_a_note_and_a_model_remembers(
    tmp_path, separator, cell, value, said
):
    other = "03/04/2024" if "/" in cell else "999"
    text = csv_text([["v", "tags"], [cell, "a"], [other, "b"]], delimiter=separator)
    data = load(save(tmp_path, text))
    assert data.records["v"][0] == value
    assert noted(data, "'v'", said, "--ignore")
    new = load(save(tmp_path, f"v;note\n{cell};x\n"), model=model_of(data))
    assert new.records["v"][0] == value


def test_dates_that_show_their_order_get_no_note(tmp_path):
    data = load_columns(tmp_path, opened=["01/02/2024", "03/04/2024"], closed=["25/04/2024", "TBD"])
    assert data.records["opened"][0] == pd.Timestamp("2024-02-01")
    assert pd.isna(data.records["closed"][1])
    assert not noted(data, "first")


def test_ignore_gets_new_rows_past_a_faulty_column(tmp_path):
    model = model_of(load_columns(tmp_path, age=[30, 41]))
    path = save(tmp_path, "text,age\nhello there,forty\n")
    with pytest.raises(InputError, match="--ignore"):
        load(path, model=model)
    data = load(path, model=model, ignore="age")
    assert np.isnan(data.records["age"][0])
    assert noted(data, "'age'", "empty")


@pytest.mark.parametrize("title", ["Ticket", "PMID", "Case #"])
def test_numbers_that_name_rows_are_ids(tmp_path, title):
    data = load_columns(tmp_path, **{title: NUMBERS})
    assert (data.ids, list(data.records)) == (list(map(str, NUMBERS)), ["text"])


@pytest.mark.parametrize("prefix", ["T-", "E", "Z/"])
def test_codes_with_the_letters_of_times_and_exponents_are_ids(tmp_path, prefix):
    codes = [f"{prefix}{number}" for number in NUMBERS]
    data = load_columns(tmp_path, Vorgang=codes)
    assert (data.ids, list(data.records)) == (codes, ["text"])


def test_what_mirrors_the_tags_is_no_feature(tmp_path):
    mirrors = {"topic_id": [7, 9] * 6, "tags_raw": ["a", "b"] * 6, "tag_count": [1] * 12}
    data = load_columns(tmp_path, {"tags": "topic"}, topic=["a", "b"] * 6, tags=None, **mirrors)
    assert list(data.records) == ["text"]


@pytest.mark.parametrize("mark", " /")
def test_tags_made_of_two_recurring_parts_stay_whole(tmp_path, mark):
    tags = [area + mark + kind for area in ("web", "ios", "api") for kind in "abcd"]
    assert tag_sets(load_columns(tmp_path, tags=tags)) == [{tag} for tag in tags]


@pytest.mark.parametrize(
    ("columns", "both"),
    [
        ({"label": ["good", "bad"] * 6, "areas": CELLS}, "'label' or in 'areas'"),
        ({"topic": ["a", "b"] * 6, "vip": BITS["bug"], "app": BITS["login"]}, "or in 'topic'"),
        ({**BITS, "spam_flag": [0, 1] * 6}, "or in those and 'spam_flag'"),
    ],
)
def test_a_rival_for_the_tags_is_named(tmp_path, columns, both):
    with pytest.raises(InputError, match=both):
        load_columns(tmp_path, **columns, tags=None)


@pytest.mark.parametrize("header", [["Labels", "Labels"], ["Labels", "Labels.1"]])
def test_a_repeated_column_of_labels(tmp_path, header):
    rows = [[text, *tags, ""][:3] for text, tags in zip(TEXTS, LISTS, strict=True)]
    data = load(save(tmp_path, csv_text([["Summary", *header], *rows])))
    assert (tag_sets(data), list(data.records)) == (SETS, ["Summary"])
    check_cleaning(data, tmp_path)


@pytest.mark.parametrize("count", ["last:3", -3])
def test_a_count_of_tag_columns_beside_text(tmp_path, count):
    columns = {"text": TEXTS, "size": NUMBERS, **BITS}
    data = load_columns(tmp_path, {"labels": count}, **columns, tags=None)
    assert (tag_sets(data), list(data.records)) == (SETS, ["text", "size"])


@pytest.mark.parametrize(
    ("below_header", "last", "note"),
    [
        ([["", "", "0/1", "0/1", "0/1"]], [], "second header at line 2"),
        ([["Response ID", "Why?", "", "", ""], ['{"ImportId":"id"}'] * 5], [], "header at line 3"),
        ([], [["Exported on 2024-01-31", "", "", "", ""]], "remark at line 14"),
        ([], [["(12 rows affected)"]], "remark at line 14"),
    ],
)
def test_rows_that_are_not_data(tmp_path, below_header, last, note):
    rows = zip(NUMBERS, TEXTS, *BITS.values(), strict=True)
    text = csv_text([["id", "text", *BITS], *below_header, *rows, *last])
    data = load(save(tmp_path, text))
    assert (tag_sets(data), data.ids) == (SETS, list(map(str, NUMBERS)))
    assert noted(data, note)
    assert check_cleaning(data, tmp_path).read_text("utf-8").count("\n") == text.count("\n")


def test_odd_first_and_last_rows_of_data_stay(tmp_path):
    columns = {"size": ["12 kg", *NUMBERS[2:], ""], "cost": ["$3", *NUMBERS[2:], ""]}
    data = load_columns(tmp_path, text=TEXTS, **columns, tags=[*CELLS[:-1], ""])
    assert data.records["text"].tolist() == TEXTS
    model = model_of(load_columns(tmp_path, tags=CELLS))
    assert load(save(tmp_path, "text\nhi\nTotal\n"), model=model).ids == ["1", "2"]


def test_a_workbook_with_a_glossary_a_sum_and_merged_cells(tmp_path):
    glossary = [["Tag", "Description"], *([tag, f"All about {tag}"] for tag in BITS)]
    rows = zip(NUMBERS, TEXTS, ["Ann", ""] * 6, CELLS, strict=True)
    tickets = [["Ticket", "What happened", "Agent", "Labels"], *rows, ["Total", "=COUNTA(B2:B13)"]]
    book = openpyxl.load_workbook(io.BytesIO(xlsx(Glossary=glossary, Tickets=tickets)))
    book["Tickets"].merge_cells("C2:C3")
    book.save(tmp_path / "book.xlsx")
    data = load(tmp_path / "book.xlsx")
    assert (tag_sets(data), data.ids) == (SETS, list(map(str, NUMBERS)))
    assert data.records["Agent"].tolist()[:4] == ["Ann", "Ann", "Ann", ""]
    check_cleaning(data, tmp_path)


def test_merged_tags_hold_for_every_row_and_are_cleaned_apart(tmp_path):
    rows = [["text", "tags"], *zip(TEXTS, ["a, b", "", "", "b", "a", ""], strict=False)]
    book = openpyxl.load_workbook(io.BytesIO(xlsx(Sheet=rows)))
    for cells in ("B2:B4", "B6:B7"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "book.xlsx")
    data = load(tmp_path / "book.xlsx")
    assert tag_sets(data) == list(map(set, ["ab", "ab", "ab", "b", "a", "a"]))
    for first, merged in [("a", ["B6:B7"]), ("b", [])]:
        kept = list(map(set, ["ab", "a", "ab", "b", first, "a"]))
        assert tag_sets(load(copy := clean(data, kept, tmp_path))) == kept
        assert list(map(str, openpyxl.load_workbook(copy).active.merged_cells)) == merged


def test_tags_that_are_objects_with_a_name(tmp_path):
    issues = [
        {"title": text, "labels": [{"name": tag, "color": "fff"} for tag in tags]}
        for text, tags in zip(TEXTS, LISTS, strict=True)
    ]
    data = load(save(tmp_path, json.dumps(issues, indent=2), "issues.json"))
    assert tag_sets(data) == SETS
    cleaned = json.loads(check_cleaning(data, tmp_path).read_text("utf-8"))
    login = {"name": "login", "color": "fff"}
    assert [row["labels"] for row in cleaned[:3]] == [
        [login],
        [login, login | {"name": "billing"}],
        [],
    ]


def test_tags_in_a_mapping_as_spacy_keeps_them(tmp_path):
    rows = [
        {"text": text, "cats": {tag: float(tag in tags) for tag in BITS}}
        for text, tags in zip(TEXTS, LISTS, strict=True)
    ]
    data = load(save(tmp_path, json.dumps(rows), "rows.json"))
    assert tag_sets(data) == SETS
    check_cleaning(data, tmp_path)


def test_a_first_row_with_no_tags_is_no_header(tmp_path):
    data = load(save(tmp_path, csv_text(zip(TEXTS, ["", *CELLS[1:]], strict=True))))
    assert tag_sets(data) == [set(), *SETS[1:]]


def test_a_code_is_the_same_category_however_it_was_saved(tmp_path):
    data = load_columns(tmp_path, shop_id=["017", "250"] * 6, text=None)
    new = load(save(tmp_path, "shop_id\n17\n250.0\n"), model=model_of(data))
    assert dense(new.X).tolist() == dense(data.X)[:2].tolist() == [[1, 0], [0, 1]]
