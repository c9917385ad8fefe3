"""Every ordinary way of saving a table gives the clean file's result, or names the cause."""

import codecs
import csv
import datetime
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tagsift._arrays import dense
from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.loading import load
from tagsift.data.tables import read_cells
from tests.data.tables.saving import (
    HEADER,
    TAGS,
    TICKETS,
    csv_text,
    flat,
    jsonl,
    records,
    save,
    tag_sets,
    xlsx,
    zipped,
)

CLEAN = csv_text(flat())
FRAME = pd.DataFrame(records())
GERMAN = flat(number=lambda price: f"{price:,.2f}".translate(str.maketrans(",.", ".,")))
TYPED = [HEADER] + [
    [*row[:4], row[4] and datetime.date.fromisoformat(row[4]), "; ".join(row[5])] for row in TICKETS
]
TEXTS = {
    "windows line ends": csv_text(flat(), lineterminator="\r\n"),
    "old mac line ends": csv_text(flat(), lineterminator="\r", quoting=csv.QUOTE_ALL),
    "no final line end": CLEAN.rstrip(),
    "semicolons": csv_text(flat(), delimiter=";"),
    "tabs": csv_text(flat(), delimiter="\t"),
    "bars": csv_text(flat(), delimiter="|"),
    "declared separator": "sep=;\n" + csv_text(flat(), delimiter=";"),
    "decimal commas": csv_text(GERMAN, delimiter=";"),
    "currency": csv_text(flat(number=lambda x: f"${x:,.2f}" if x > 0 else f"(${-x})")),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": csv_text(flat(), delimiter="\t").encode("utf-16"),
    "utf-16 big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "title": "Tickets, 2024\n\n" + CLEAN,
    "padded title": "Tags,,,,,\nExported by,Support,,,,\n,,,,,\n" + CLEAN,
    "comments": "# Exported: today\n" + CLEAN + "# The end\n",
    "empty rows": csv_text([[], *flat()[:3], [], [""] * 6, ["  "], *flat()[3:], [""] * 6]),
    "totals": CLEAN + "Total,,1251.25,,,\n",
    "two files joined": csv_text([*flat()[:3], HEADER, *flat()[3:]]),
    "trailing separator": csv_text([[*row, ""] for row in flat()]),
    "spaces after commas": csv_text(flat(), quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "spaces after quotes": CLEAN.replace('"\n', '" \n'),
    "pandas index": pd.DataFrame(flat()[1:], columns=HEADER).to_csv(),
    "reversed columns": csv_text([row[::-1] for row in flat()]),
}
FILES = {
    **{name: ("table.csv", content) for name, content in TEXTS.items()},
    "gzip": ("table.csv.gz", CLEAN),
    "zip": ("table.zip", zipped({"README.txt": "Tickets", "data/table.csv": CLEAN})),
    "excel": ("table.xlsx", xlsx(Sheet=TYPED)),
    "excel with notes": (
        "table.xlsx",
        xlsx(
            Notes=[["By", "us"], ["On", "Monday"]], Data=[["Title"], [], *[["", *r] for r in TYPED]]
        ),
    ),
    "parquet": ("table.parquet", FRAME.to_parquet()),
    "parquet with an index": ("table.parquet", FRAME.set_axis([9, 4, 7, 1, 0, 3]).to_parquet()),
    "jsonl": ("table.jsonl", jsonl(records())),
    "indented jsonl": ("table.jsonl.gz", jsonl(records(), indent=2, ensure_ascii=False)),
    "missing keys": ("t.jsonl", jsonl({k: v for k, v in r.items() if v} for r in records())),
    "json in an object": ("table.json", json.dumps({"version": 1, "rows": records()})),
    "json of columns": ("table.json", json.dumps(FRAME.to_dict("list"))),
    **{
        f"json, {orient}": ("table.json", FRAME.to_json(orient=orient))
        for orient in ("records", "columns", "index", "split", "table")
    },
}


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return load(save(tmp_path_factory.mktemp("clean"), CLEAN))


def assert_same(data, reference):
    assert data.ids == reference.ids
    assert data.label_names == reference.label_names
    assert data.row_numbers.tolist() == [1, 2, 3, 4, 5, 6]
    assert tag_sets(data) == TAGS
    assert data.featuriser.kinds == reference.featuriser.kinds
    pd.testing.assert_frame_equal(data.records, reference.records, check_like=True)
    np.testing.assert_allclose(dense(data.X), dense(reference.X))


def test_the_clean_file(reference):
    kinds = {"text": "text", "price": "number", "city": "category", "opened": "date"}
    assert reference.featuriser.kinds == kinds
    assert reference.label_names == ["billing", "bug", "login", "urgent"]
    assert reference.ids == [ticket[0] for ticket in TICKETS]
    assert reference.records["text"].tolist() == [ticket[1] for ticket in TICKETS]
    np.testing.assert_array_equal(reference.records["price"], [1234.5, 7.25, np.nan, 0.5, -3, 12])
    assert reference.candidates.dtype == np.int8
    assert reference.truth is reference.votes is None


@pytest.mark.parametrize(("name", "content"), FILES.values(), ids=FILES)
def test_the_result_is_that_of_the_clean_file(tmp_path, reference, name, content):
    assert_same(load(save(tmp_path, content, name)), reference)


@pytest.mark.parametrize("container", [list, set, tuple, np.array, ", ".join])
def test_a_dataframe(reference, container):
    frame = FRAME.assign(tags=[container(tags) for tags in FRAME["tags"]])
    frame = frame.astype({"city": "category", "price": "Float64"}).set_index("id")
    frame["opened"] = pd.to_datetime(frame["opened"], utc=True).dt.tz_convert("+05:30")
    assert_same(load(frame), reference)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "id,text,tags\n1,hello,a\n2,bye,a, b\n", "line 3 has 4 fields"),
        ("t.csv", "id,text,tags\n1,hello\nthere\n2,bye,a\n", "line 3 has 1 of the table's 3"),
        ("t.csv", 'id,text,tags\n1,"hi, you,a\n2,bye,b\n', "line 2: a double quote"),
        ("t.csv", "id,text,tags\n", "no rows of data"),
        ("t.csv", " \n\n", "is empty"),
        ("t.csv", "text,tags\nлюди,дни\n".encode("cp1251"), "line 2: the encoding"),
        ("t.csv", "text,tags\ncafé,a\n".encode() + b"caf\xe9,b\n", "line 2: the encoding"),
        ("t.csv", "text,tags\nhello,\nbye,\n", "no tag in any row"),
        ("t.csv", "id,tags\n1,a\n2,b\n", "no column to learn from"),
        ("t.jsonl", '{"text": "a", "tags": []}\n{"text": "b",}\n', "line 2, character 1[34]"),
        ("t.jsonl", '{"text": "a", "tags": []}\n3\n', "line 2 is not an object"),
        ("t.json", '{"train": [{"a": 1}], "test": [{"a": 1}]}', "'train', 'test' could each"),
        ("t.xlsx", xlsx(A=TYPED, B=TYPED), "sheets 'A', 'B' could each"),
        ("t.xlsx", xlsx(A=TYPED)[:-40], "cut short"),
        ("t.xlsx", b"\xd0\xcf\x11\xe0 an old workbook", "old Excel"),
        ("t.parquet", FRAME.to_parquet()[:-9], "cannot be read as Parquet"),
        ("t.zip", zipped({"train.csv": CLEAN, "test.csv": "text,tags\nhi,a"}), "several tables"),
        ("t.ods", "a spreadsheet", "does not read .ods"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        load(save(tmp_path, content, name))


def test_a_sheet_can_be_named(tmp_path, reference):
    path = save(tmp_path, xlsx(Old=TYPED[:3], New=TYPED), "t.xlsx")
    assert_same(load(path, tags="new!Tags"), reference)


def test_excel_cells_are_read_as_they_show(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(S=[["text", "tags"], ["=1+1", 7], ["hi", 250]])))
    book.active["B2"].number_format, book.active["B3"].number_format = "000", "0.00"
    book.save(tmp_path / "t.xlsx")
    data = load(tmp_path / "t.xlsx")
    assert tag_sets(data) == [{"007"}, {"250.00"}]
    assert data.records["text"].tolist() == ["=1+1", "hi"]


def test_nested_keys_are_columns(tmp_path):
    rows = [{"doc": {"text": row["text"], "tags": row["tags"]}} for row in records()]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "t.parquet")
    for path in (tmp_path / "t.parquet", save(tmp_path, jsonl(rows), "t.jsonl")):
        data = load(path)
        assert (tag_sets(data), data.featuriser.kinds) == (TAGS, {"doc.text": "text"})


UNQUOTED = [
    ('"Never closed, this one', "0,2", "eaqzx"),
    ("A plain remark about it", "1", "ebwwy"),
    ('This one is six foot 2"', "2", "ecrtv"),
    ('"Well" said the first one', "0,1,2", "edpoi"),
    ("The last of the remarks", "0", "eemnb"),
]


@pytest.mark.parametrize("rows", [UNQUOTED, [*UNQUOTED[:3], UNQUOTED[4], ("So", "0", "efghj")]])
def test_no_header_no_quoting_and_numbered_tags(tmp_path, rows):
    path = save(tmp_path, "".join("\t".join(row) + "\n" for row in rows), "train.tsv")
    names = ["joy", "anger", "fear", "unused"]
    save(tmp_path, "\n".join(names), "labels.txt")
    data = load(path)
    assert data.label_names == names
    assert tag_sets(data) == [{names[int(at)] for at in row[1].split(",")} for row in rows]
    assert data.records.to_dict("list") == {"column 1": [row[0] for row in rows]}
    assert data.ids == [row[2] for row in rows]
    assert load(path, labels=save(tmp_path, "a\nb\nc\n", "n.txt")).label_names == ["a", "b", "c"]
    with pytest.raises(InputError, match=r"the tag '2', and .*n\.txt does not"):
        load(path, labels=save(tmp_path, "a\nb\n", "n.txt"))


@pytest.mark.parametrize("cells", [["0,1,2", "1,2,3", "0,2,3", "0,1,3"], ["a", "b", "a", "a"]])
def test_no_header_and_as_many_tags_in_every_row(tmp_path, cells):
    text = "".join(f"Remark number {row} of four\t{cell}\n" for row, cell in enumerate(cells))
    assert tag_sets(load(save(tmp_path, text, "t.tsv"))) == [set(c.split(",")) for c in cells]


def test_goemotions_needs_no_options(shared_data, monkeypatch):
    from tagsift.data.tables import feature_columns

    fit = feature_columns.fit_featuriser
    # Only the reading is in question, and the features of all rows would take seconds.
    monkeypatch.setattr(
        feature_columns, "fit_featuriser", lambda rows, *rest: fit(rows[:20], *rest)
    )
    data = load(shared_data / "benchmarks" / "goemotions" / "train.tsv")
    assert data.candidates.shape == (43410, 28)
    assert (data.ids[0], tag_sets(data, data.candidates[:1])) == ("eebbqej", [{"neutral"}])
    assert list(data.featuriser.kinds.values()) == ["text"]


def test_read_cells_gives_text_by_line(tmp_path):
    cells = read_cells(save(tmp_path, "Checks\n\nrow;tag;verdict\n1;007;keep\n\n2;'=a;\n"))
    assert cells.to_dict("index") == {
        4: {"row": "1", "tag": "007", "verdict": "keep"},
        6: {"row": "2", "tag": "'=a", "verdict": ""},
    }
    assert read_cells(save(tmp_path, "row,tag,verdict\n")).shape == (0, 3)


@pytest.mark.parametrize(
    ("limit", "name", "content", "cause"),
    [
        ("MAX_CELL_CHARACTERS", "t.csv", f"text,tags\nhi,a\n{'x' * 200},b", "line 3: a cell"),
        ("MAX_CELL_CHARACTERS", "t.jsonl", jsonl([{"text": "x" * 200}]), "line 1.*: a cell"),
        ("MAX_CELL_CHARACTERS", "t.jsonl", jsonl([{"tags": ["x" * 200]}] * 2), "line 1.*: a cell"),
        ("MAX_NESTING", "t.json", "[" * 101 + "]" * 101, "nesting"),
        ("MAX_NESTING", "t.json", '{"a":' * 100_000, "nesting"),
        ("MAX_TAGS", "t.csv", "text,tags\nhi," + ";".join(map(str, range(101))), "101 distinct"),
        ("unpacked_allowance", "t.csv.gz", CLEAN, "unpacks"),
        ("unpacked_allowance", "t.xlsx", xlsx(A=TYPED), "unpacks"),
        ("unpacked_allowance", "t.parquet", FRAME.to_parquet(), "unpacks"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_limits(tmp_path, monkeypatch, limit, name, content, cause):
    monkeypatch.setattr(limits, limit, 100 if limit.isupper() else lambda _: 100)
    with pytest.raises(InputError, match=cause):
        load(save(tmp_path, content, name))
