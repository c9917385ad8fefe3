"""Label Studio and doccano."""

import json
import zipfile
from types import SimpleNamespace

import pytest

from tagsift._errors import InputError
from tagsift.data.loading import load
from tests.data.tables.saving import (
    annotation,
    choices,
    clean,
    jsonl,
    save,
    tag_sets,
    task,
    zipped,
)


def tasks():
    guess = [annotation(["guess"])]
    return [
        task(11, "first text", ["a", "b"], ["a", "a"], annotation(["c"], was_cancelled=True)),
        task(12, "nobody was here", predictions=guess, drafts=guess, inner_id=2),
        task(13, "no tag applies", []),
        task(14, "only skipped", annotation(["a"], was_cancelled=True)),
        task(
            15,
            "one person, twice",
            annotation(["b"], completed_by={"id": 4}),
            annotation(["b"], completed_by=4, ground_truth=True),
        ),
    ]


@pytest.mark.parametrize("key", ["annotations", "completions"])
def test_label_studio(tmp_path, key):
    data = load(save(tmp_path, json.dumps(tasks()).replace("annotations", key), "t.json"))
    assert (data.ids, data.row_numbers.tolist()) == (["11", "13", "15"], [1, 3, 5])
    assert data.label_names == ["a", "b"]
    assert data.candidates.tolist() == [[1, 1], [0, 0], [0, 1]]
    assert data.votes.tolist() == [[2, 1], [0, 0], [0, 1]]
    assert data.voters.tolist() == [2, 1, 1]
    assert data.records["text"].tolist() == ["first text", "no tag applies", "one person, twice"]
    assert (list(data.records), data.truth) == (["text"], None)
    assert "Left out 2 of 5 rows, as not labelled yet." in data.notes


def test_prediction_includes_unlabelled_tasks(tmp_path):
    data = load(save(tmp_path, json.dumps(tasks()), "t.json"))
    model = SimpleNamespace(
        n_features_in_=data.X.shape[1], label_names_=data.label_names, featuriser_=data.featuriser
    )
    assert load(tmp_path / "t.json", model=model).ids == ["11", "12", "13", "14", "15"]
    fresh = save(tmp_path, json.dumps([task(1, "new text")]), "new.json")
    assert load(fresh, model=model).X.shape == (1, data.X.shape[1])
    imports = save(tmp_path, json.dumps([{"data": {"text": "new text"}}]), "new.json")
    assert load(imports, model=model).X.shape == (1, data.X.shape[1])


def test_the_cleaned_export_differs_only_in_its_choices(tmp_path):
    data = load(save(tmp_path, json.dumps(tasks(), indent=2), "t.json"))
    cleaned = clean(data, [{"b"}, {"a"}, {"a", "b"}], tmp_path).read_text("utf-8")
    expected = tasks()
    expected[0]["annotations"][0]["result"] = [choices(["b"])]
    expected[0]["annotations"][1]["result"] = [choices([])]
    expected[2]["annotations"][0]["result"] = [choices(["a"])]
    expected[4]["annotations"][0]["result"] = [choices(["b", "a"])]
    assert json.loads(cleaned) == expected
    assert cleaned.startswith(json.dumps(expected[:2], indent=2)[:-2])


def test_several_controls_are_told_apart_by_name(tmp_path):
    note = {"from_name": "note", "type": "textarea", "value": {"text": ["hm"]}}
    result = [choices(["a", "b"]), choices(["glad"], "mood"), note]
    path = save(tmp_path, json.dumps([task(1, "some text", {"result": result})]), "t.json")
    with pytest.raises(InputError, match=r"'topic' or in 'mood'.*--tags"):
        load(path)
    data = load(path, tags="topic")
    assert (data.label_names, list(data.records)) == (["a", "b"], ["text"])


def test_ground_truth_in_every_task_is_truth_and_no_vote(tmp_path):
    truth = annotation(["a"], ground_truth=True, completed_by=9)
    data = load(save(tmp_path, json.dumps([task(1, "text", ["a", "b"], truth)]), "t.json"))
    assert (data.votes.tolist(), data.truth.tolist()) == ([[1, 1]], [[1, 0]])


def test_a_taxonomy(tmp_path):
    result = {"from_name": "t", "type": "taxonomy", "value": {"taxonomy": [["a", "b"], ["c"]]}}
    data = load(save(tmp_path, json.dumps([task(1, "text", {"result": [result]})]), "t.json"))
    assert data.label_names == ["a > b", "c"]
    assert tag_sets(load(clean(data, [{"a > b"}], tmp_path))) == [{"a > b"}]


def test_label_studio_bookkeeping_in_a_flat_export(tmp_path):
    kept = {"annotator": 1, "annotation_id": 1, "created_at": "2024-01-02", "lead_time": 2.5}
    rows = [
        {"id": 1, "text": "one", "topic": {"choices": ["a", "b"]}, **kept},
        {"id": 2, "text": "two", "topic": "a", **kept},
    ]
    data = load(save(tmp_path, json.dumps(rows), "t.json"))
    assert (tag_sets(data), list(data.records)) == ([{"a", "b"}, {"a"}], ["text"])
    cleaned = json.loads(clean(data, [{"b"}, {"a"}], tmp_path).read_text("utf-8"))
    assert cleaned[0]["topic"] == {"choices": ["b"]}


def documents(*labels, key="label"):
    return jsonl(
        {"id": number, "text": f"text {number}", key: tags, "site": "web", "Comments": ["hm"]}
        for number, tags in enumerate(labels, start=7)
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("all.jsonl", documents(["a", "C#"], ["a"])),
        ("all.jsonl", documents(["a", "C#"], ["a"], key="labels")),
        ("export.zip", zipped({"all.jsonl": documents(["a", "C#"], ["a"])})),
        ("all.csv", "id,text,site,label,Comments\n7,text 7,web,C##a,hm\n8,text 8,web,a,\n"),
    ],
    ids=["jsonl", "labels", "zip", "csv"],
)
def test_doccano(tmp_path, name, content):
    data = load(save(tmp_path, content, name))
    assert (data.ids, tag_sets(data)) == (["7", "8"], [{"a", "C#"}, {"a"}])
    assert list(data.records) == ["text", "site"]


def test_doccano_with_a_file_for_each_labeller(tmp_path):
    second = "".join(reversed(documents(["a"], [], ["b"], ["a"]).splitlines(keepends=True)))
    files = {"one.jsonl": documents(["a", "b"], [], []), "two.jsonl": second}
    data = load(save(tmp_path, zipped(files), "export.zip"))
    assert (data.ids, data.row_numbers.tolist()) == (["7", "9", "10"], [1, 3, 4])
    assert data.votes.tolist() == [[2, 1], [0, 1], [1, 0]]
    assert data.voters.tolist() == [2, 1, 1]
    with zipfile.ZipFile(clean(data, [{"a"}, {"a", "b"}, {"a"}], tmp_path)) as archive:
        assert archive.read("one.jsonl").decode() == documents(["a"], [], [])
        assert archive.read("two.jsonl").decode() == second.replace('["b"]', '["b", "a"]')


@pytest.mark.parametrize(("n_untagged", "n_rows"), [(1, 21), (30, 20)])
def test_doccanos_rows_that_nobody_reached_are_not_labelled(tmp_path, n_untagged, n_rows):
    lists = [["a"], [], ["b"], ["a"]] * 5 + [[]] * n_untagged
    rows = [{"id": n, "text": "hi", "label": tags, "Comments": []} for n, tags in enumerate(lists)]
    assert len(load(save(tmp_path, jsonl(rows), "all.jsonl")).ids) == n_rows


def test_doccano_with_one_labeller(tmp_path):
    data = load(save(tmp_path, zipped({"admin.jsonl": documents([], ["a"])}), "export.zip"))
    assert (data.ids, data.voters.tolist()) == (["8"], [1])


def test_two_tables_that_merely_share_ids_are_not_joined(tmp_path):
    files = {"a.jsonl": documents(["a"]), "b.jsonl": documents(["b"]).replace("text 7", "other")}
    with pytest.raises(InputError, match="different text under this id"):
        load(save(tmp_path, zipped(files), "export.zip"))
