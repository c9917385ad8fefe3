from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import tagsift
from tagsift import Dataset, InputError, TagsiftWarning
from tagsift.auditing.checks import read_verified
from tagsift.auditing.writing.csv_files import write_table
from tagsift.data.spellings import could_be
from tests.auditing.examples import dictated_data, read_csv

SHEET = "row,id,tag,confidence,verdict,checked\n"


@pytest.fixture
def read(tmp_path):
    """Read each text as a file, and return the verdicts as {(row, tag): answer}."""

    def read(*texts, **changes):
        paths = [tmp_path / f"v{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        return dict(sparse.dok_array(read_verified(paths, replace(dictated_data(), **changes))))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "id,tag,verdict\nw,b,drop\ny,c,keep\nx,a,unsure\n",
        "id,tag,verdict\nw,\uff42,Drop.\ny,c,\uff4b\n",
        "row,tag,verdict\n1,b,no\n3.0,c,YES\n",
        " Tag ,ID,Verdict,note\nB, w,false,why\nc,y,1,\n",
        "row,id,tag,verdict\n2,w,b,drop\n4,y,c,keep\n",
        "row,id,tag,verdict\n1,,b,d\n,y,c,k\n1,w,b,drop\n",
        "row,id,tag,verdict,kind,format\n1,w,b,drop,given,tagsift-verdicts-1\n3,y,c,keep,,\n",
        SHEET + "1,w,b,0.1,keep,drop\n2,x,a,0.2,drop,\n3,y,c,0.7,drop, Keep \n",
    ],
)
def test_ways_to_say_the_same(read, text):
    assert read(text) == {(0, 1): -1, (2, 2): 1}


def test_files_add_up_and_a_checked_suggestion_counts(read):
    suggestions = "row,id,tag,confidence,checked\n2,x,b,0.95,keep\n4,z,a,0.9,\n"
    assert read("id,tag,verdict\nw,b,drop\n", suggestions) == {(0, 1): -1, (1, 1): 1}


def test_rows_are_the_files_own_numbers(read):
    assert read("row,tag,verdict\n7,a,drop\n", row_numbers=np.array([1, 4, 7, 8])) == {(2, 0): -1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,tag,verdict\nw,a,keep\nq,a,drop\n", r"v0.csv, line 3: no row has the id 'q'"),
        ("id,tag,verdict\n\nw,a,keep\n\nq,a,drop\n", "line 5: no row"),
        ("row,tag,verdict\n0,a,drop\n", "no labelled row '0'"),
        ("row,tag,verdict\n1.5,a,drop\n", "no labelled row '1.5'"),
        ("row,tag,verdict\n,a,drop\n", "neither a row nor an id"),
        ("row,tag,verdict\n1,aa,drop\n", "no tag 'aa'. Is it 'a'"),
        ("id,tag,verdict\nw,a,keep\nw,a,drop\n", r"line 3: this drops the tag 'a', .*line 2 keeps"),
        (SHEET + "1,w,a,0.9,keep,ok\n", "line 2: 'ok' is not a verdict"),
        (SHEET + "2,x,c,0.9,keep,keep\n", "the row no longer has that tag"),
        ("row,id,tag,confidence,verdict\n1,w,a,0.9,keep\n", "lost its column 'checked'"),
        ("id,label\nw,a\n", "not a file of verdicts"),
        ("id,tag,verdict,verdict\nw,a,keep,drop\n", "two columns called 'verdict'"),
        ("id,tag,verdict,format\nw,a,keep,tagsift-verdicts-2\n", "version 2.*Upgrade"),
        ("id,tag,verdict\n" + "q,a,drop\n" * 8, "and 3 more"),
    ],
)
def test_mistakes_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_conflict_between_files_names_both(read):
    with pytest.raises(InputError, match=r"v1.csv, line 2.*v0.csv, line 2"):
        read("id,tag,verdict\nw,a,keep\n", "row,tag,verdict\n1,a,drop\n")


@pytest.mark.parametrize("text", [SHEET + "1,w,b,0.1,drop,\n", "id,tag,verdict\n"])
def test_a_file_without_checks_gives_a_warning(read, text):
    with pytest.warns(TagsiftWarning, match="holds no verdict"):
        assert read(text) == {}


def test_dropping_a_tag_that_has_gone_gives_a_warning(read):
    with pytest.warns(TagsiftWarning, match="may be for other data"):
        assert read(SHEET + "2,x,c,0.1,drop,drop\n") == {(1, 2): -1}


def test_duplicate_ids_need_a_row(read):
    assert read("row,id,tag,verdict\n2,w,a,drop\n", ids=list("wwyz")) == {(1, 0): -1}
    with pytest.raises(InputError, match="several rows have the id 'w'"):
        read("id,tag,verdict\nw,a,drop\n", ids=list("wwyz"))


def test_7_is_not_taken_for_007(read):
    names = {"label_names": ["007", "7", "c"]}
    assert read(SHEET + "2,x,7,0.2,drop,drop\n", **names) == {(1, 0): -1}
    assert read(SHEET + "1,w,7,0.1,drop,drop\n1,w,007,0.9,keep,\n", **names) == {(0, 1): -1}
    assert read(SHEET + "1,w,'7,0.1,drop,drop\n", **names) == {(0, 1): -1}
    assert read("row,tag,verdict\n1,7,drop\n", **names) == {(0, 1): -1}
    with pytest.raises(InputError, match="may be '007' or '7'"):
        read(SHEET + "1,w,7,0.1,drop,drop\n", **names)


@pytest.mark.parametrize(
    ("cell", "name", "expected"),
    [
        ("1.23457E+18", "1234567890123456789", True),
        ("1234567890123450000", "1234567890123456789", True),
        ("1.23457E+18", "1234587890123456789", False),
        ("250,5", "250.50", True),
        ("TRUE", "true", True),
        ("1/5/24", "2024-01-05", True),
        ("1/6/24", "2024-01-05", False),
        ("8", "007", False),
    ],
)
def test_what_a_spreadsheet_makes_of_an_id(cell, name, expected):
    assert could_be(cell, name) == expected


@pytest.mark.parametrize("keeps_guards", [True, False])
@pytest.mark.parametrize(
    "saved_as",
    [
        {"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "lineterminator": "\r\n"},
        {"sep": "\t", "encoding": "utf-16"},
        {"encoding": "cp1252"},
        "xlsx",
    ],
)
def test_a_tags_file_that_a_spreadsheet_saved(tmp_path, saved_as, keeps_guards):
    names = {"label_names": ["=1+1", "250.00", "música"], "ids": ["007", "@x", "NA", "z"]}
    data = replace(dictated_data(), **names)
    write_table(tagsift.audit(data, probabilities=1 - data.X).tags, tmp_path / "tags.csv")
    sheet = read_csv(tmp_path / "tags.csv").astype({"row": int, "confidence": float})
    assert {"'=1+1", "'@x"} <= {*sheet["tag"], *sheet["id"]}
    sheet = sheet.sort_values(["row", "tag"])
    sheet["checked"] = ["drop", "yes", "keep", "no", "", "drop"]
    sheet = sheet.astype(object).replace({"007": 7, "250.00": 250})[::-1]
    if not keeps_guards:
        sheet = sheet.replace({"'=1+1": "=1+1", "'@x": "@x"})
    path = tmp_path / ("saved.xlsx" if saved_as == "xlsx" else "saved.csv")
    if saved_as == "xlsx":
        with pd.ExcelWriter(path) as writer:
            sheet.to_excel(writer, index=False)
            for cell in writer.book.active["C"]:
                cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    else:
        sheet.to_csv(path, index=False, **saved_as)
    assert read_verified([path], data).tolist() == [[-1, 1, 0], [1, 0, 0], [-1, 0, -1], [0, 0, 0]]


names = st.lists(
    st.text("=+-@'\"07., ;\t\r\n<aAé", min_size=1, max_size=4).filter(str.strip),
    min_size=3,
    max_size=3,
    unique=True,
)


@settings(max_examples=25)
@given(ids=names, tags=names)
def test_any_id_and_tag_come_back(tmp_path_factory, ids, tags):
    data = Dataset(np.full((3, 3), 0.7), np.eye(3, dtype=np.int8), label_names=tags, ids=ids)
    path = tmp_path_factory.mktemp("audit") / "tags.csv"
    write_table(tagsift.audit(data, probabilities=data.X).tags.assign(checked="drop"), path)
    assert not any(
        cell.lstrip().startswith(tuple("=+-@")) for cell in read_csv(path).to_numpy().flat
    )
    np.testing.assert_array_equal(read_verified([path], data), -np.eye(3))


def test_a_dataframe_with_numbers_and_gaps_and_sparse_candidates():
    data = dictated_data()
    frame = pd.DataFrame({"row": [1.0, 2.0], "tag": ["b", "a"], "verdict": [False, None]})
    verified = read_verified([frame], replace(data, candidates=sparse.csr_array(data.candidates)))
    assert verified.dtype == np.int8
    assert dict(verified.todok()) == {(0, 1): -1}


def test_every_conflict_is_named(read):
    cells = [(row, tag) for row in "123" for tag in "abc"]
    texts = [
        "row,tag,verdict\n" + "".join(f"{row},{tag},{word}\n" for row, tag in cells)
        for word in ("keep", "drop")
    ]
    with pytest.raises(InputError) as caught:
        read(*texts)
    assert str(caught.value).count("conflicting") == 9


def test_an_answer_that_replaces_an_earlier_round_is_no_conflict(read):
    carried, changed = (f"id,tag,verdict,replaces\nw,a,{end}\n" for end in ("keep,", "drop,keep"))
    assert read(carried, changed) == read(changed, carried) == {(0, 0): -1}
    with pytest.raises(InputError, match="conflicting"):
        read(changed, changed.replace("drop,keep", "keep,keep"))
