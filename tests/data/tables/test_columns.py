"""Which column is which, what kind each feature is, and the same again for a model's new rows."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tagsift._arrays import dense
from tagsift._errors import InputError
from tagsift.data.loading import load
from tests.data.tables.saving import (
    TAGS,
    csv_text,
    flat,
    load_columns,
    model_of,
    records,
    save,
    tag_sets,
)

LISTS = ["a, b", "b", "a", "a, b, c", "c", "b"]
TRUE = ["a", "b", "a", "b, c", "c", "b"]
BITS = [1, 0, 1, 1, 0, 0]


@pytest.mark.parametrize(
    "header",
    [
        ["ID", "TEXT", "TAGS", "TRUTH"],
        ["Ticket ID", "Body", "Labels", "True labels"],
        ["docId", "Message", "Topics", "gold"],
        ["uuid", "content", "candidate_labels", "target"],
        ["#", "What happened?", "Tag(s)", "ground-truth"],
        ["Nr", "Beschreibung", "Rubriken", "correct_tags"],
    ],
)
def test_usual_names(tmp_path, header):
    rows = [[n * 7, f"some words on thing {n}", LISTS[n], TRUE[n]] for n in range(6)]
    data = load(save(tmp_path, csv_text([header, *rows])))
    assert data.ids == [str(n * 7) for n in range(6)]
    assert data.featuriser.kinds == {header[1]: "text"}
    assert tag_sets(data) == [set(cell.split(", ")) for cell in LISTS]
    assert tag_sets(data, data.truth) == [set(cell.split(", ")) for cell in TRUE]
    for name, flag in zip(header, ["--id", "--text", "--tags", "--truth"], strict=True):
        assert any(repr(name) in note and flag in note for note in data.notes)


@pytest.mark.parametrize(
    ("columns", "both"),
    [
        ({"tags": LISTS, "labels": TRUE}, "'tags' or in 'labels'"),
        ({"tags": LISTS, "categories": TRUE}, "'tags' or in 'categories'"),
        ({"one": LISTS, "two": TRUE, "tags": None}, "'one' or in 'two'"),
        ({"truth": TRUE, "gold": TRUE, "tags": LISTS}, "'truth' or in 'gold'"),
        ({"label": list("pqpqpq"), "a": BITS, "b": BITS, "tags": None}, "'label' or in .*'a', 'b'"),
        (
            {"vip": BITS, "text": TRUE[:1] * 6, "a": BITS, "b": BITS, "tags": None},
            "'b' or in .*'vip'",
        ),
        ({"a": BITS, "b": BITS, "vip": ["yes", "no"] * 3, "tags": None}, "'b' or in .*'vip'"),
        ({"is_vip": BITS, "a": BITS, "b": BITS, "tags": None}, "'b' or in .*'is_vip'"),
    ],
)
def test_two_readings_are_both_named(tmp_path, columns, both):
    with pytest.raises(InputError, match=f"{both}.*Choose with --"):
        load_columns(tmp_path, **columns)


def test_options_settle_it(tmp_path):
    columns = {"tags": LISTS, "labels": TRUE, "code": list("uvwxyz"), "size": range(6)}
    options = {"tags": "Tags", "truth": "labels", "id": "code", "ignore": "size"}
    data = load_columns(tmp_path, options, **columns)
    assert (data.ids, list(data.records), data.truth.sum()) == (list("uvwxyz"), ["text"], 7)
    assert "labels" not in load_columns(tmp_path, {"tags": "tags"}, **columns).records
    data = load_columns(tmp_path, {"tags": "tags"}, tags=LISTS, label_names=LISTS)
    assert list(data.records) == ["text"]
    with pytest.raises(InputError, match=r"no column 'tgas' \(--tags\). Its columns are 'tags'"):
        load_columns(tmp_path, {"tags": "tgas"}, **columns)
    with pytest.raises(InputError, match="both --tags and --text"):
        load_columns(tmp_path, {"tags": "tags", "text": "tags"}, **columns)


@pytest.mark.parametrize(
    "options", [{"tags": ["p1", "p2"]}, {"tags": "p1,p2"}, {"tags": "p*"}, {"labels": -2}]
)
def test_naming_one_column_a_tag(options):
    data = load(pd.DataFrame({"text": TRUE, "vip": BITS, "p1": BITS, "p2": BITS}), **options)
    assert (data.label_names, list(data.records)) == (["p1", "p2"], ["text", "vip"])


def test_yes_or_no_truth(tmp_path):
    true = [1, 0, 0, 0, 0, 0]
    data = load_columns(tmp_path, a=BITS, b=BITS, true_b=true, true_a=BITS, tags=None)
    assert (data.truth.T.tolist(), list(data.records)) == ([BITS, true], ["text"])


def test_what_is_never_a_feature(tmp_path):
    data = load_columns(
        tmp_path,
        **{"Unnamed: 0": range(6)},
        order_id=[31, 7, 90, 4, 55, 12],
        id=[5.0, 3, 5, 1, 8, 9],
        photo=[f"img_{n * 37}.png" for n in range(6)],
        a=BITS,
        b=BITS,
        nothing=[""] * 6,
        vip=["yes", "no"] * 3,
        shop_id=[1, 2] * 3,
        category=list("xyxyxy"),
        tags=LISTS,
    )
    assert list(data.records) == ["vip", "shop_id", "category", "text"]
    assert data.featuriser.kinds["category"] == data.featuriser.kinds["shop_id"] == "category"
    assert data.ids == list("535189")
    assert any("Ids repeat ('5')" in note for note in data.notes)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "2", "n/a"], [1.5, 2, np.nan]),
        (["1,234", "999", "#DIV/0!"], [1234, 999, np.nan]),
        (["1.234,5", "1\xa0000", "\u22122"], [1234.5, 1000, -2]),
        (["12%", "7.5 %", "inf"], [12, 7.5, np.nan]),
        (["1E+3", "5-", "\uff11\uff12"], [1000, -5, 12]),
        (["yes", "No", ""], [1, 0, np.nan]),
    ],
)
def test_numbers(tmp_path, cells, values):
    np.testing.assert_array_equal(load_columns(tmp_path, size=cells).records["size"], values)


def test_columns_share_a_decimal_mark(tmp_path):
    data = load(save(tmp_path, "n;m;k;tags\n1.234;1,234;0,5;a\n999;2;1;b\n"))
    assert data.records.to_numpy().tolist() == [[1234, 1.234, 0.5], [999, 2, 1]]


@pytest.mark.parametrize(
    "cells",
    [
        ["25/03/2024", "01/02/2024 18:30"],
        ["3/25/24", "2/1/2024 6:30 PM"],
        ["25.03.2024", "1.2.2024 18:30:00"],
        ["25 Mar 2024", "February 1, 2024 18:30"],
        ["2024-03-25T00:00:00.000Z", "2024-02-01 15:00:00-0330"],
    ],
)
def test_dates(tmp_path, cells):
    times = load_columns(tmp_path, when=cells).records["when"].tolist()
    assert times == [pd.Timestamp("2024-03-25"), pd.Timestamp("2024-02-01 18:30")]


@pytest.mark.parametrize("spell", [str, np.array, lambda v: ",".join(map(str, v)), tuple])
def test_embeddings_as_text(tmp_path, spell):
    vectors = [[0.5, -1.25, 3.0, 0.125], [1.5, 2.5, -0.5, 4.0]]
    data = load_columns(tmp_path, vector=[str(spell(v)) for v in vectors], text=None)
    assert data.X.tolist() == vectors


def test_an_embedding_in_parquet_stays_float32(tmp_path):
    vectors = np.arange(12, dtype=np.float32).reshape(3, 4)
    frame = pd.DataFrame({"vector": [*vectors, None], "tags": [["a"], ["b"], None, []]})
    cells = load(save(tmp_path, frame.to_parquet(), "t.parquet")).records["vector"]
    assert (cells[3], cells[0].dtype) == (None, np.float32)
    np.testing.assert_array_equal(np.stack(cells[:3]), vectors)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1.5", "1,5"], "line 3.*decimal mark"),
        (["1 kg", "20 g"], "line 3.*different units"),
        (["2024-01-02"] * 8 + ["2024-02-30"] * 2, "line 10.*not a date"),
        (["[0.5, 1.5]", "[0.5]"], "line 3.*has 1 numbers"),
        ([str(np.arange(2000) / 3)] * 2, "line 2.*cut short"),
    ],
)
def test_doubtful_cells_are_named(tmp_path, cells, cause):
    with pytest.raises(InputError, match=cause):
        load_columns(tmp_path, value=cells)


@pytest.mark.parametrize("above", ["", "Stand,Montag,\n"])
def test_data_that_reads_like_a_header_is_data(tmp_path, above):
    rows = "Fehler,Art,Labels\nSlow page,bug,a\nFix the title,question,b\nNo sound,bug,a;b\n"
    assert tag_sets(load(save(tmp_path, above + rows))) == [{"a"}, {"b"}, {"a", "b"}]


@pytest.fixture(scope="module")
def trained():
    return load(pd.DataFrame(records()))


def test_new_rows_are_matched_by_name(tmp_path, trained):
    header, *rows = [[*row[::-1], "extra"] for row in flat()]
    rows[0][0] = "Billing, brand new"
    path = save(tmp_path, csv_text([[name.upper() for name in header], *rows]))
    data = load(path, model=model_of(trained))
    np.testing.assert_allclose(dense(data.X), dense(trained.X))
    assert data.label_names == trained.label_names
    assert tag_sets(data) == [{"billing"}, *TAGS[1:]]
    assert any("not trained with" in note and "'brand new'" in note for note in data.notes)


def test_new_rows_need_no_tags_and_keep_the_trained_kinds(tmp_path, trained):
    data = load(save(tmp_path, "text,price,city,opened\n42,,75,\n"), model=model_of(trained))
    assert data.records.iloc[0, [0, 2]].tolist() == ["42", "75"]
    assert data.candidates.tolist() == [[0, 0, 0, 0]]
    assert np.isfinite(dense(data.X)).all()


def test_a_missing_feature_is_named(tmp_path, trained):
    with pytest.raises(InputError, match="lacks the column 'city'"):
        load(save(tmp_path, "text,price,opened\nhello,1,\n"), model=model_of(trained))


def test_conventions_travel_with_the_model(tmp_path):
    text = "who;size;when;tags\nu;1,5;25/03/2024;a, b|c\nv;2;26/03/2024;c\n"
    model = model_of(load(save(tmp_path, text), id="who"))
    data = load(save(tmp_path, 'who,size,when,tags\nw,1.250,01/02/2024,"a, b"\n'), model=model)
    assert data.records.iloc[0].tolist() == [1.25, pd.Timestamp("2024-02-01")]
    assert (data.ids, tag_sets(data)) == (["w"], [{"a, b"}])
    data = load(save(tmp_path, "size;when\n1,250;\n"), model=model)
    assert data.records["size"].tolist() == [1.25]


@pytest.mark.parametrize(
    "text", ['text\n"one, two"\nthree; four\n', "text\none, two\nthree; four\n"]
)
def test_new_rows_of_one_column(tmp_path, text):
    model = model_of(load_columns(tmp_path, tags=LISTS))
    data = load(save(tmp_path, text), model=model)
    assert data.records["text"].tolist() == ["one, two", "three; four"]


def test_a_model_of_a_matrix_takes_numbers_in_order():
    model = SimpleNamespace(n_features_in_=2, label_names_=["a", "b"])
    assert load(pd.DataFrame({"id": [1], "p": [0.5], "q": [2]}), model=model).X.tolist() == [
        [0.5, 2]
    ]
    model.feature_layout_ = {"names": ["q", "p"]}
    assert load(pd.DataFrame({"id": [1], "p": [0.5], "q": [2]}), model=model).X.tolist() == [
        [2, 0.5]
    ]
    with pytest.raises(InputError, match=r"lacks features .*'q', 'p'"):
        load(pd.DataFrame({"r": [0.5]}), model=model)
