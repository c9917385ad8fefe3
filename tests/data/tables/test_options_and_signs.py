"""What the user may state about a table, and the signs by which a misread asks for it."""

import warnings
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tagsift
from tagsift import InputError, TagsiftWarning, load
from tests.data.tables.saving import clean, csv_text, load_columns, save, tag_sets

PAIRS = [list(pair) for pair in permutations("pqrst", 2)]
pytestmark = pytest.mark.filterwarnings("error::tagsift.TagsiftWarning")


def test_tags_that_occur_only_once_are_a_sign(tmp_path):
    lists = [[f"w{n}", f"w{n + 30}"] for n in range(30)]
    with pytest.warns(TagsiftWarning, match="only once.*--separator"):
        load_columns(tmp_path, tags=list(map(" ".join, lists)))
    data = load_columns(tmp_path, {"separator": "space"}, tags=list(map(" ".join, lists)))
    assert tag_sets(data) == list(map(set, lists))


@pytest.mark.parametrize(
    ("lists", "mark", "options"),
    [
        (PAIRS, "~", {}),
        ([*PAIRS, *"pqrst"], "-", {}),
        ([*PAIRS, *([tag, "food, drink, tobacco"] for tag in "pqr")], ", ", {}),
        ([*PAIRS, *([tag, "CI/CD"] for tag in "pqr")], "/", {}),
        ([*"abcdefghijkl", ["nonce, key pair"]], ", ", {}),
        ([*"ab", *[["food, drink"]] * 3], ", ", {}),
        ([*PAIRS, ["p", "food, drink"]], ", ", {"labels": [*"pqrst", "food, drink"]}),
        ([[f"{how}{what}"] for how in ("very ", "") for what in ("good", "bad")], ", ", {}),
    ],
)
def test_a_mark_separates_only_pieces_that_recombine(tmp_path, lists, mark, options):
    data = load_columns(tmp_path, options, tags=list(map(mark.join, lists)))
    assert tag_sets(data) == list(map(set, lists))
    kept = [{*tags[1:], lists[-1][-1]} for tags in lists]
    assert tag_sets(load(clean(data, kept, tmp_path), **options)) == kept


@pytest.mark.parametrize(
    ("marker", "options"), [("(none)", {}), ("n/a", {}), ("Z", {"no_tag": "Z"})]
)
def test_a_marker_for_no_tag(tmp_path, marker, options):
    cells = [*map("|".join, PAIRS), *[marker] * 9]
    data = load_columns(tmp_path, options, tags=cells)
    assert (data.label_names, tag_sets(data)[-1]) == (list("pqrst"), set())
    copy = clean(data, [[], *tag_sets(data)[1:-1], "p"], tmp_path)
    assert pd.read_csv(copy, keep_default_na=False)["tags"].tolist() == [marker, *cells[1:-1], "p"]


def test_a_tag_may_exclude_all_others(tmp_path):
    assert (
        "neutral"
        in load_columns(tmp_path, tags=[*map("|".join, PAIRS), *["neutral"] * 9]).label_names
    )
    assert "none" in load_columns(tmp_path, tags=["low", "high", "none"] * 9).label_names


def test_a_separator_of_none_keeps_cells_whole(tmp_path):
    data = load_columns(tmp_path, {"separator": "none"}, tags=["a, b", "a"])
    assert data.label_names == ["a", "a, b"]


def test_a_stated_separator_splits_what_starts_like_a_list(tmp_path):
    data = load_columns(tmp_path, {"separator": ";"}, tags=["{{7}};b", "b"])
    assert data.label_names == ["b", "{{7}}"]


def test_texts_that_repeat_with_the_same_tag_stay_rows(tmp_path):
    data = load_columns(
        tmp_path, text=["the tap drips again", "no heat at all"] * 4, tags=[*"ab"] * 4
    )
    assert len(data.ids) == 8


def test_tags_that_go_together_between_semicolons_are_no_sign(tmp_path):
    data = load_columns(tmp_path, tags=[*map(";".join, PAIRS), *["x;y"] * 3])
    assert data.label_names == list("pqrstxy")


def test_an_empty_truth_is_none(tmp_path):
    data = load_columns(tmp_path, truth=["", ""])
    assert (data.truth, list(data.records)) == (None, ["text"])


def test_answers_that_pass_for_tags_are_a_sign(tmp_path):
    columns = {name: ["agree", "disagree", "unsure"] for name in "pqrs"}
    with pytest.warns(TagsiftWarning, match="look like the answers.*--tags"):
        load_columns(tmp_path, {"tags": "p,q,r,s"}, **columns, tags=None)


@pytest.mark.parametrize(
    ("cells", "lists"),
    [
        (["a (b, c d)", "c d), e", "e, a (b", "a (b"], ["a (b/c d)", "c d)/e", "e/a (b", "a (b"]),
        (["[a [b], c]", "[c]", "[d (e, f)]"], ["a [b]/c", "c", "d (e, f)"]),
        (["a:b", "b:a", "a", "b", "c:a", "c"], ["a/b", "a/b", "a", "b", "a/c", "c"]),
        (["17 3", "256 4 9"], ["3/17", "4/9/256"]),
    ],
)
def test_more_ways_of_listing(tmp_path, cells, lists):
    assert tag_sets(load_columns(tmp_path, tags=cells)) == [set(one.split("/")) for one in lists]


@pytest.mark.parametrize(
    "spell",
    [str, list, np.array, lambda bits: "".join(map(str, bits))]
    + [lambda bits, kind=kind: list(map(kind, bits)) for kind in (str, bool, float)],
)
def test_a_vector_of_marks(tmp_path, spell):
    frame = pd.DataFrame({"text": ["one", "two"], "labels": [spell([0, 1, 1]), spell([1, 0, 0])]})
    data = load(frame, labels=["a", "b", "c"])
    assert (load(frame).label_names, tag_sets(data)) == (list("012"), [{"b", "c"}, {"a"}])
    copy = pd.read_parquet(clean(data, ["b", "ac"], tmp_path))["labels"]
    assert [list(cell) for cell in copy] == [list(spell([0, 1, 0])), list(spell([1, 0, 1]))]


def test_columns_of_votes(tmp_path):
    data = load_columns(tmp_path, {"tags": "a,b"}, a=[0, 5, 2, 0], b=[3, 0, 1, 0], tags=None)
    assert data.votes.tolist() == [[0, 3], [5, 0], [2, 1], [0, 0]]
    copy = pd.read_csv(clean(data, ["b", "", "a", "a"], tmp_path))
    assert copy[["a", "b"]].to_numpy().tolist() == [[0, 3], [0, 0], [2, 0], [1, 0]]


def test_an_uncertain_answer_is_a_candidate(tmp_path):
    columns = {"a": [1, -1, 0, None], "b": [-1, -1, None, 0]}
    data = load_columns(tmp_path, {"tags": "a,b"}, **columns, tags=None)
    assert data.candidates.tolist() == [[1, 1], [1, 1], [0, 0], [0, 0]]
    assert pd.read_csv(clean(data, ["ab", "a", "", ""], tmp_path))["b"][1] == 0


def test_a_comma_in_an_unquoted_text_is_not_taken_for_more_tags(tmp_path):
    lines = "id,text,tags\n" + "1,fine,a,b\n2,good,b,a\n" * 9
    with warnings.catch_warnings(action="ignore"):
        assert tag_sets(load(save(tmp_path, lines), ignore="id"))[0] == {"a", "b"}
    with pytest.raises(InputError, match="line 20 has 4 fields"):
        load(save(tmp_path, lines + "3,well, it broke,a\n"))


def test_a_line_of_units_and_a_stray_word(tmp_path):
    rows = [[n, f"some words on it {n}", n + 0.5 if n != 15 else "ask", "a"] for n in range(70)]
    rows[15][2], rows[65][2] = 15.5, "ask"
    data = load(
        save(tmp_path, csv_text([["id", "text", "area", "tags"], ["", "", "m2", ""], *rows]))
    )
    assert (len(data.ids), np.flatnonzero(data.records["area"].isna()).tolist()) == (70, [65])
    assert any("line 68" in note and "'ask'" in note for note in data.notes)


def test_lists_are_suggested_before_yes_or_no_columns(tmp_path):
    columns = {"vip": ["yes", "no"] * 10, "new": ["no", "yes"] * 10, "trades": map(";".join, PAIRS)}
    with pytest.raises(InputError, match="as in --tags 'trades'"):
        load_columns(tmp_path, **columns, tags=None)


def test_a_count_of_columns_reads_numbers_as_their_names_do(tmp_path):
    path = save(tmp_path, "weight;length;b;a\n2.234;1,2;1;0\n980;2,6;0;1\n")
    assert load(path, labels=-2).X.tolist() == [[2234, 1.2], [980, 2.6]]
    assert load(path, labels=-2).label_names == ["b", "a"]


def test_a_split(tmp_path):
    parts = ["train", "Test", "dev", "train"]
    data = load_columns(tmp_path, part=parts)
    assert (list(data.records), data.is_test) == (["text"], None)
    assert any("pooled" in note and "--split 'part'" in note for note in data.notes)
    assert load_columns(tmp_path, {"split": "part"}, part=parts).is_test.tolist() == [0, 1, 0, 0]
    with pytest.raises(InputError, match=r"line 3.*'later' is not train"):
        load_columns(tmp_path, {"split": "part"}, part=["train", "later"])


def test_own_vectors_or_no_features(tmp_path):
    path = save(tmp_path, "id,tags\n1,a\n2,b\n")
    np.save(tmp_path / "x.npy", vectors := np.arange(6, dtype=np.float32).reshape(2, 3))
    data = load(path, features=tmp_path / "x.npy")
    assert (data.X.tolist(), data.input_paths[-1].name) == (vectors.tolist(), "x.npy")
    assert load(path, features=False).X.shape == (2, 0)
    for given, cause in [
        (vectors.T, "3 vectors, and the data has 2 rows. Transpose"),
        (vectors[0], "shape"),
        (vectors + np.array([[0], [np.nan]]), "row 2 holds NaN"),
        (path, "numpy.save"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(path, features=given)


def test_pictures_are_found_from_the_files_folder(tmp_path):
    photos = ["a/1.jpg", "https://example.org/2.jpg", ""]
    data = load_columns(tmp_path, {"image": "photo", "features": False}, photo=photos)
    assert data.records["photo"].tolist() == [str(tmp_path / photos[0]), *photos[1:]]


def test_many_tags_stay_sparse():
    frame = pd.DataFrame({"tags": [[f"t{row}", "all"] for row in range(8000)], "who": "ann"})
    with warnings.catch_warnings(action="ignore"):
        data = load(frame, features=False, labeller="who")
    assert sparse.issparse(data.candidates)
    assert sparse.issparse(data.votes)


def test_only_local_paths_are_read():
    with pytest.raises(InputError, match=r"s3://bucket/t\.csv: only local paths"):
        load("s3://bucket/t.csv")


def test_a_dataset_takes_tags_as_fit_does():
    data = tagsift.Dataset(np.eye(2), [["b"], ["a", "b"]], [["b"], ["a"]])
    assert (data.label_names, data.truth.tolist()) == (["a", "b"], [[0, 1], [1, 0]])
    assert tagsift.Dataset(np.eye(2), [[0, 1], [1, 1]]).candidates.tolist() == [[0, 1], [1, 1]]
