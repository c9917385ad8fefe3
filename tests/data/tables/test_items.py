"""A line for each tag or worker, and who gave each tag."""

import json

import pandas as pd
import pyarrow.parquet as pq
import pytest

from tagsift import InputError, TagsiftWarning, load
from tests.data.tables.saving import clean, load_columns, model_of, save, tag_sets, task

TAG_LINES = (
    "post_id,text,tag,added\n"
    "p1,the tap drips all night,water,2024-01-02\n"
    'p2,the fuse trips again,"light, power",2024-01-03\n'
    "p1,the tap drips all night,damp,2024-01-04\n"
    "p3,the wall feels wet,damp,2024-01-05\n"
)
WORKER_LINES = (
    "item,who,text,tags,seconds\n"
    "1,ann,the tap drips all night,water;damp,4\n"
    "1,bo,the tap drips all night,water,9\n"
    "2,ann,the fuse trips again,,3\n"
    "2,cy,the fuse trips again,power,5\n"
)
VOTES = [
    [0, "ann", "water"],
    [0, "ann", "damp"],
    [0, "bo", "water"],
    [1, "ann", ""],
    [1, "cy", "power"],
]
ITEMS = "id,text,tags\n1,the tap drips all night,water;damp\n2,the fuse trips again,power\n"


def test_a_line_for_each_tag(tmp_path):
    data = load(save(tmp_path, TAG_LINES))
    assert tag_sets(data) == [{"water", "damp"}, {"light, power"}, {"damp"}]
    assert (data.ids, list(data.records), data.votes) == (["p1", "p2", "p3"], ["text"], None)
    assert clean(data, [{"water"}, {"light, power", "damp"}, set()], tmp_path).read_text() == (
        "post_id,text,tag,added\n"
        "p1,the tap drips all night,water,2024-01-02\n"
        'p2,the fuse trips again,"light, power",2024-01-03\n'
        'p2,the fuse trips again,"damp",\n'
        "p3,the wall feels wet,,2024-01-05\n"
    )


def test_a_folder_with_a_line_for_each_tag_keeps_its_files(tmp_path):
    lines = pd.read_csv(save(tmp_path, TAG_LINES))
    (tmp_path / "data").mkdir()
    lines[:2].to_parquet(tmp_path / "data/a.parquet", index=False)
    lines[2:].to_parquet(tmp_path / "data/b.parquet", index=False)
    copy = clean(load(tmp_path / "data"), [{"damp"}, {"water"}, {"damp", "water"}], tmp_path)
    tags = [pq.read_table(copy / name)["tag"].to_pylist() for name in ("a.parquet", "b.parquet")]
    assert tags == [["water"], ["damp", "damp", "water"]]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (WORKER_LINES, {"labeller": "who"}),
        (WORKER_LINES.replace("who", "worker_id"), {}),
        (
            WORKER_LINES.replace("item,", "").replace("1,", "").replace("2,", ""),
            {"labeller": "who"},
        ),
    ],
    ids=["named", "found", "no id"],
)
def test_a_line_for_each_worker(tmp_path, content, options):
    data = load(save(tmp_path, content), **options)
    assert (tag_sets(data), list(data.records)) == ([{"water", "damp"}, {"power"}], ["text"])
    assert data.annotations.to_numpy().tolist() == VOTES
    assert (data.votes.tolist(), data.voters.tolist()) == ([[1, 0, 2], [0, 1, 0]], [2, 2])
    cleaned = clean(data, [{"damp"}, {"power", "water"}], tmp_path).read_text()
    assert cleaned == content.replace("water;", "").replace("water", "").replace(",,3", ",water,3")
    assert len(load(tmp_path / "table.csv", model=model_of(data), **options).ids) == 2


def test_a_text_that_one_worker_retyped_is_the_same_item(tmp_path):
    texts = ["The tap drips, on day 0", *(f"the tap drips on day {n // 3}" for n in range(1, 36))]
    data = load_columns(tmp_path, id=sorted([*range(12)] * 3), worker=[*"uvw"] * 12, text=texts)
    assert (data.voters.tolist(), list(data.records)) == ([3] * 12, ["text"])


def test_unnamed_workers_are_counted(tmp_path):
    data = load(save(tmp_path, WORKER_LINES))
    assert (data.voters.tolist(), data.annotations) == ([2, 2], None)
    assert any("--labeller" in note for note in data.notes)


def test_workers_with_a_column_for_each_tag(tmp_path):
    columns = {"id": ["x", "x", "y"], "rater_id": [4, 5, 4], "a": [1, 1, 0], "b": [0, 1, 1]}
    data = load_columns(tmp_path, **columns, text=["same", "same", "other"], tags=None)
    assert data.votes.tolist() == [[2, 1], [0, 1]]


def test_rows_that_merely_share_an_id_stay_apart(tmp_path):
    with pytest.warns(TagsiftWarning, match="24 rows have only 6 ids.*--labeller"):
        data = load_columns(tmp_path, id=list(range(6)) * 4, title=["the same four words"] * 24)
    assert len(data.ids) == 24


def test_one_labeller_a_row_and_a_split_of_the_rows(tmp_path):
    data = load_columns(tmp_path, {"labeller": "who"}, who=["ann", "bo", "ann"])
    assert list(data.records) == ["text"]
    training, _ = data.split([2, 0], [1])
    expected = [[0, "ann", "b"], [1, "ann", "a"], [1, "ann", "b"]]
    assert training.annotations.to_numpy().tolist() == expected


def test_label_studio_names_its_labellers(tmp_path):
    data = load(save(tmp_path, json.dumps([task(1, "hi", ["a"], [])]), "t.json"))
    assert data.annotations.to_numpy().tolist() == [[0, "1", "a"], [0, "2", ""]]


@pytest.mark.parametrize(
    "votes",
    [
        "id,labeller,tags\n2,ann,\n1,ann,Water;damp\n1,bo,water\n2,cy,power\n",
        "row,annotator,tag\n1,ann,water\n1,ann,damp\n1,bo,water\n2,ann,\n2,cy,power\n",
        pd.DataFrame(VOTES, columns=["row", "labeller", "tag"]),
    ],
    ids=["ids", "rows", "frame"],
)
def test_a_file_of_annotations(tmp_path, votes):
    votes = save(tmp_path, votes, "votes.csv") if isinstance(votes, str) else votes
    data = load(save(tmp_path, ITEMS), annotations=votes)
    assert data.annotations.to_numpy().tolist() == VOTES
    assert data.votes.tolist() == [[1, 0, 2], [0, 1, 0]]
    assert (tmp_path / "votes.csv" in data.input_paths) != isinstance(votes, pd.DataFrame)


def test_annotations_give_the_tags_of_a_table_that_has_none(tmp_path):
    items = save(tmp_path, "id,text\n1,the tap drips\n2,nobody saw it\n3,the fuse trips\n")
    votes = save(tmp_path, "id,labeller,tags\n3,ann,a;b\n1,ann,b\n3,bo,b\n", "votes.csv")
    data = load(items, annotations=votes)
    assert (data.ids, tag_sets(data)) == (["1", "3"], [{"b"}, {"a", "b"}])
    assert clean(data, ["b", "a"], tmp_path).read_bytes() == items.read_bytes()
    cleaned = (tmp_path / "out/cleaned_labels.csv").read_text()
    assert cleaned == "id,labeller,tags\n3,ann,a\n1,ann,b\n3,bo,\n"


@pytest.mark.parametrize(
    ("votes", "cause"),
    [
        ("id,labeller,tags\n7,ann,water\n", "1 of 1 lines name no row.*'7'"),
        ("row,labeller,tags\n0,ann,water\n1,ann,power\n", "Count the rows from 1"),
        ("id,labeller,tags\n1,ann,fire\n", "tags that the data lacks: 'fire'"),
        ("id,tags\n1,water\n", "a labeller"),
    ],
)
def test_annotations_that_do_not_fit_are_named(tmp_path, votes, cause):
    with pytest.raises(InputError, match=cause):
        load(save(tmp_path, ITEMS), annotations=save(tmp_path, votes, "votes.csv"))


def test_the_lines_of_a_single_item_are_one_row(tmp_path):
    lines = [f"7,The parcel never came to my door,{who}" for who in ("a,late", "b,late;lost", "c,")]
    (path := tmp_path / "one.csv").write_text("\n".join(["id,text,worker,tags", *lines]))
    data = load(path, labeller="worker")
    assert (data.ids, data.label_names) == (["7"], ["late", "lost"])
    assert set(data.annotations["labeller"]) == {"a", "b", "c"}
