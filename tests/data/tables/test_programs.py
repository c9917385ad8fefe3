"""Each program's files are read by its own rules, and written so that it would read them."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tagsift import InputError, TagsiftWarning, load
from tests.data.tables.saving import (
    choices,
    clean,
    csv_text,
    jsonl,
    save,
    tag_sets,
    task,
    zipped,
)


def votes(data):
    return data.annotations.to_numpy().tolist()


def test_prodigy(tmp_path):
    own = {"options": [{"id": "a", "text": "A"}], "_timestamp": 5, "config": {"style": "many"}}
    lines = [
        {"text": text, "_input_hash": len(text), "_annotator_id": who, **own}
        | {"accept": tags, "answer": answer}
        for text, who, tags, answer in [
            ("one", "ann", ["a"], "accept"),
            ("three", "ann", ["z"], "reject"),
            ("one", "bo", ["a", "b"], "accept"),
            ("four", "bo", [], "ignore"),
        ]
    ]
    data = load(save(tmp_path, jsonl(lines), "t.jsonl"))
    assert votes(data) == [[0, "ann", "a"], [0, "bo", "a"], [0, "bo", "b"]]
    assert (data.label_names, list(data.records)) == (["a", "b"], ["text"])


def test_prodigy_with_a_line_for_each_label_rejects_what_is_dropped(tmp_path):
    lines = [{"text": "hi", "_input_hash": 1, "label": tag, "answer": "accept"} for tag in "ab"]
    cleaned = clean(load(save(tmp_path, jsonl(lines), "t.jsonl")), ["b"], tmp_path)
    assert cleaned.read_text() == jsonl([lines[0] | {"answer": "reject"}, lines[1]])


def test_prodigy_accepts_a_rejected_label_and_gives_a_new_one_its_own_hash(tmp_path):
    a = {"text": "hi", "_input_hash": 1, "_task_hash": 5, "label": "a", "answer": "accept"}
    b = a | {"_task_hash": 6, "label": "b", "answer": "reject"}
    lines = [a, b, b | {"text": "bye", "_input_hash": 2, "_task_hash": 7, "answer": "accept"}]
    cleaned = clean(load(save(tmp_path, jsonl(lines), "t.jsonl")), ["abc", "b"], tmp_path)
    first, new, flipped, last = map(json.loads, cleaned.read_text().splitlines())
    assert [first, flipped, last] == [a, b | {"answer": "accept"}, lines[2]]
    assert new["_task_hash"] not in (5, 6, 7, None)
    assert new | {"_task_hash": 5} == a | {"label": "c"}


RESPONSES = [("u", ["a", "b"], "submitted"), ("v", ["c"], "discarded"), ("w", [], "submitted")]
OBJECTS = [dict(zip(["user_id", "value", "status"], one, strict=True)) for one in RESPONSES]
PARALLEL = ["q.responses.users", "q.responses", "q.responses.status"]


@pytest.mark.parametrize(
    "record",
    [
        dict(zip(PARALLEL, zip(*RESPONSES, strict=True), strict=True)) | {"q.suggestion": ["z"]},
        {"responses": {"q": OBJECTS}, "suggestions": {"q": {"value": ["z"], "score": 0.5}}},
        {"q": OBJECTS, "q-suggestion": ["z"]},
    ],
    ids=["flat", "nested", "version 1"],
)
def test_argilla(tmp_path, record):
    content = jsonl(
        [{"id": "x", "text": "hi", "status": "done", **record}, {"id": "y", "text": "no"}]
    )
    for options in ({}, {"tags": "q"}):
        data = load(save(tmp_path, content, "t.jsonl"), **options)
        assert votes(data) == [[0, "u", "a"], [0, "u", "b"], [0, "w", ""]]
        assert (data.ids, list(data.records)) == (["x"], ["text"])
    assert clean(data, ["b"], tmp_path).read_text() == content.replace('"a", ', "")


@pytest.mark.parametrize(
    ("titles", "spell"),
    [
        (["Answer.tags"], lambda tags: ["|".join(tags)]),
        (["Answer.a.on", "Answer.b.on"], lambda tags: [str(t in tags).lower() for t in "ab"]),
        (["Answer.taskAnswers"], lambda tags: [json.dumps([{"topic": {"labels": list(tags)}}])]),
    ],
    ids=["list", "checkboxes", "form"],
)
def test_mechanical_turk(tmp_path, titles, spell):
    header = ["HITId", "WorkerId", "AssignmentStatus", "Reward", "Input.text", *titles]
    rows = [
        [hit, who, status, "$0.05", f"text {hit}", *spell(tags)]
        for hit, who, status, tags in [
            ("H1", "W1", "Approved", "ab"),
            ("H1", "W2", "Submitted", "a"),
            ("H2", "W3", "Rejected", "a"),
            ("H2", "W1", "Approved", "b"),
        ]
    ]
    data = load(save(tmp_path, csv_text([[*header, "Approve", "Reject"], *rows])))
    assert votes(data) == [[0, "W1", "a"], [0, "W1", "b"], [0, "W2", "a"], [1, "W1", "b"]]
    assert (data.ids, list(data.records)) == (["H1", "H2"], ["Input.text"])
    assert tag_sets(load(clean(data, ["b", "ab"], tmp_path))) == [{"b"}, {"a", "b"}]


def test_coco(tmp_path):
    boxes = [{"id": n, "image_id": 7, "category_id": tag} for n, tag in enumerate([1, 3, 1])]
    coco = {
        "images": [{"id": n, "file_name": f"{n}.jpg", "width": n, "height": 2} for n in (7, 8)],
        "annotations": boxes,
        "categories": [{"id": 1, "name": "gate"}, {"id": 3, "name": "tree"}],
    }
    (tmp_path / "annotations").mkdir()
    path = save(tmp_path, json.dumps(coco), "annotations/instances_val.json")
    with pytest.warns(TagsiftWarning, match="pictures were not found"):
        data = load(path)
    assert (data.ids, tag_sets(data)) == (["7", "8"], [{"gate", "tree"}, set()])
    with pytest.warns(TagsiftWarning, match="someone has to draw"):
        copy = clean(data, [["tree"], ["gate"]], tmp_path)
    assert json.loads(copy.read_text()) == coco | {"annotations": [boxes[1]]}
    assert copy.with_name("tags-to-add.csv").read_text() == "row,id,tag\n2,8,gate\n"
    (tmp_path / "val").mkdir()
    picture = save(tmp_path, b"", "val/7.jpg")
    assert load(path, features=False).records["file_name"][0] == str(picture)


def test_fasttext(tmp_path):
    content = "__label__a __label__b Well, yes\nno tag here\nlast __label__b\r\n"
    data = load(save(tmp_path, content, "t.txt"))
    assert tag_sets(data) == [{"a", "b"}, set(), {"b"}]
    assert data.records["text"].tolist() == ["Well, yes", "no tag here", "last"]
    cleaned = clean(data, ["b", "a", "b"], tmp_path).read_bytes()
    assert cleaned == b"__label__b Well, yes\n__label__a no tag here\nlast __label__b\r\n"


def test_annif(tmp_path):
    a, b = "http://example.org/p/1", "http://example.org/p/2"
    data = load(save(tmp_path, f"First text\t<{a}> <{b}>\nSecond\t<{b}>\n", "t.tsv"))
    assert tag_sets(data) == [{a, b}, {b}]
    cleaned = clean(data, [{b}, {a, b}], tmp_path).read_text()
    assert cleaned == f"First text\t<{b}>\nSecond\t<{b}> <{a}>\n"


A, B = "http://example.org/p/1", "http://example.org/p/2"


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("t.csv", f"text,subject_uris\nOne,<{A}>\nTwo,<{B}>\nSix,<{B}>\n", f"Two,<{B}> <{A}>\n"),
        ("t.csv", f"text,subject_uris\nOne,{A}\nTwo,{B}\nSix,{B}\n", f"Two,{B} {A}\n"),
        ("t.tsv", f"One\t<{A}>\nTwo\t<{B}>\nSix\t<{A}>\t<{B}>\r\n", f"Two\t<{B}>\t<{A}>\n"),
        (
            "t.jsonl",
            jsonl(
                {"text": "One", "subjects": [subject]}
                for subject in [{"uri": A}, {"label": "b"}, {"uri": B, "label": "b"}]
            ),
            json.dumps([{"label": "b"}, {"uri": A}]),
        ),
    ],
    ids=["one in brackets", "one", "tabs", "labels"],
)
def test_annifs_other_layouts(tmp_path, name, before, after):
    data = load(save(tmp_path, before, name))
    assert (tag_sets(data)[:2], len(data.records.columns)) == ([{A}, {B}], 1)
    assert after in clean(data, [{A}, {A, B}, {B}], tmp_path).read_text()


def test_a_fasttext_label_ends_only_where_fasttext_ends_it(tmp_path):
    content = "__label__new\xa0york __label__a\u3000b\xa0 one\n__label__c\vtwo\n"
    data = load(save(tmp_path, content, "t.txt"))
    assert tag_sets(data) == [{"new\xa0york", "a\u3000b"}, {"c"}]
    cleaned = clean(data, [{"a\u3000b"}, {"c", "new\xa0york"}], tmp_path).read_text("utf-8")
    assert cleaned == "__label__a\u3000b\xa0 one\n__label__new\xa0york __label__c\vtwo\n"


def test_argillas_pending_records_do_not_count_where_answers_have_no_status(tmp_path):
    records = [
        {"id": status, "fields": {"text": "hi"}, "status": status}
        | {"responses": {"q": [{"value": [tag], "user_id": "u"}]}}
        for status, tag in [("pending", "a"), ("completed", "b")]
    ]
    data = load(save(tmp_path, jsonl(records), "t.jsonl"))
    assert (data.ids, data.label_names) == (["completed"], ["b"])
    assert "flatten=True" in " ".join(data.notes)
    with pytest.raises(InputError, match="every record is pending"):
        load(save(tmp_path, jsonl(records[:1]), "t.jsonl"))


@pytest.mark.parametrize(
    "rename",
    [str.upper, str.lower, lambda title: title.replace("_", " ").replace(".", "_").title()],
)
@pytest.mark.parametrize(
    "header",
    [
        ["HITId", "WorkerId", "WorkTimeInSeconds", "AssignmentId", "Input.text", "Answer.topic"],
        ["id", "annotator", "lead_time", "annotation_id", "text", "topic"],
    ],
    ids=["Mechanical Turk", "Label Studio"],
)
def test_labellers_are_found_under_a_respelt_header(tmp_path, header, rename):
    rows = [[1, "u", 5, 7, "hi", "a"], [1, "v", 9, 8, "hi", "b"], [2, "u", 4, 9, "bye", "b"]]
    units = ["", "", "-", "", "", ""]
    data = load(save(tmp_path, csv_text([list(map(rename, header)), units, *rows])))
    assert votes(data) == [[0, "u", "a"], [0, "v", "b"], [1, "u", "b"]]
    assert (data.ids, list(data.records)) == (["1", "2"], [rename(header[4])])


CLASSES = {"names": ["joy", "fear", "awe"], "_type": "ClassLabel"}


def with_class_labels(feature):
    features = {"text": {"dtype": "string", "_type": "Value"}, "labels": feature}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    return pa.table({"text": ["one", "two"], "labels": [[0, 2], [2]]}, metadata=metadata)


@pytest.mark.parametrize("feature", [[CLASSES], {"feature": CLASSES, "_type": "List"}])
def test_hugging_face_names_its_numbered_tags(tmp_path, feature):
    pq.write_table(with_class_labels(feature), tmp_path / "t.parquet")
    data = load(tmp_path / "t.parquet")
    assert (data.label_names, tag_sets(data)) == (CLASSES["names"], [{"joy", "awe"}, {"awe"}])
    copy = clean(data, [{"awe"}, {"fear"}], tmp_path)
    assert pq.read_table(copy)["labels"].to_pylist() == [[2], [1]]
    assert load(copy).label_names == CLASSES["names"]


def test_a_hugging_face_dataset_gives_the_rows_that_it_shows():
    datasets = pytest.importorskip("datasets")
    data = load(datasets.Dataset(with_class_labels([CLASSES])).select([1, 0]))
    assert tag_sets(data) == [{"awe"}, {"joy", "awe"}]


def test_a_polars_frame(tmp_path):
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame({"text": ["one", "two"], "tags": [["a", "b"], None], "n": [1.5, 2]})
    data = load(frame)
    assert (tag_sets(data), list(data.records)) == ([{"a", "b"}, set()], ["text", "n"])
    assert polars.read_parquet(clean(data, "ba", tmp_path))["tags"].to_list() == [["b"], ["a"]]


def test_sparks_vectors():
    vectors = [
        {"type": 0, "size": 3, "indices": [0, 2], "values": [1.5, 2.5]},
        {"type": 1, "size": None, "indices": None, "values": [4.0, 5.0, 6.0]},
        {"type": 0, "size": 3, "indices": [], "values": []},
    ]
    data = load(pa.table({"features": vectors, "tags": [["a"], ["b"], []]}))
    assert data.X.tolist() == [[1.5, 0, 2.5], [4, 5, 6], [0, 0, 0]]


def test_a_view_of_lists_stays_one(tmp_path):
    tags = pa.array([["a", "b"], ["b"]], pa.list_view(pa.string()))
    pq.write_table(pa.table({"n": [0.5, 1.5], "tags": tags}), tmp_path / "t.parquet")
    copy = pq.read_table(clean(load(tmp_path / "t.parquet"), "ab", tmp_path))["tags"]
    assert (copy.type, copy.to_pylist()) == (tags.type, [["a"], ["b"]])


def flat_export(*cells):
    header = ["annotation_id", "annotator", "history", "id", "lead_time", "text", "topic"]
    rows = [[n + 1, 1, f"chose {cell}", n, 2.5, "hi", cell] for n, cell in enumerate(cells)]
    return csv_text([header, *rows, ["", "", "", 99, "", "not labelled", ""]])


@pytest.mark.parametrize(
    ("cells", "first", "written"),
    [
        (["a, b", '{"choices":["c","d"]}', ""], "a, b", {"choices": ["a, b", "c"]}),
        (
            ['[{"taxonomy":[["a","b"]]}]', '[{"taxonomy":[["c"],["d"]]}]', ""],
            "a > b",
            [{"taxonomy": [["a", "b"], ["c"]]}],
        ),
    ],
)
def test_label_studios_csv(tmp_path, cells, first, written):
    data = load(save(tmp_path, flat_export(*cells)))
    assert (tag_sets(data), list(data.records)) == ([{first}, {"c", "d"}, set()], ["text"])
    copy = pd.read_csv(clean(data, [{first, "c"}, {"c", "d"}, set()], tmp_path))
    assert (json.loads(copy["topic"][0]), len(copy)) == (written, 4)


def test_label_studios_regions_are_no_questions(tmp_path):
    region = choices(["stained"], "damage")
    region["value"]["points"] = [[1, 1], [2, 3]]
    tasks = [task(1, "hi", {"result": [region, choices(["a"])]})]
    assert load(save(tmp_path, json.dumps(tasks), "t.json")).label_names == ["a"]
    with pytest.raises(InputError, match=r"regions .* are not read"):
        load(save(tmp_path, json.dumps([task(1, "hi", {"result": [region]})]), "t.json"))


def test_doccanos_members_may_share_no_row_or_have_none(tmp_path):
    header = "id,text,label,Comments\n"
    files = {"admin.csv": "\n", "ann.csv": header + '1,hi,"a, b#c",\n2,new,,\n'}
    files["bo.csv"] = header + "3,bye,c,\n"
    data = load(save(tmp_path, zipped(files), "t.zip"))
    assert votes(data) == [[0, "ann", "a, b"], [0, "ann", "c"], [1, "bo", "c"]]
    assert clean(data, tag_sets(data), tmp_path).read_bytes().count(b"admin.csv") == 2


def test_celebas_list_of_attributes(tmp_path):
    content = "3\nBell Rack Night \n1.jpg  1 -1  1\n2.jpg -1  1  1\n3.jpg  1  1 -1\n"
    data = load(save(tmp_path, content, "t.txt"), tags="Bell,Rack")
    assert (data.ids[1], data.candidates.tolist()) == ("2.jpg", [[1, 0], [0, 1], [1, 1]])
    np.testing.assert_array_equal(data.X, [[1], [1], [-1]])
    cleaned = clean(data, [["Bell"], ["Rack"], ["Bell"]], tmp_path).read_text()
    assert cleaned.split() == content.replace("3.jpg  1  1", "3.jpg  1 -1").split()
