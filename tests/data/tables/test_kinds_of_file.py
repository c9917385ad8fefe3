"""The same items, as each program or kind of table holds them. None needs an option."""

import json
import random

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tagsift import load
from tests.data.tables.saving import clean, csv_text, jsonl, save, tag_sets, task, xlsx, zipped

NAMES = ["damp", "heating", "locks", "roof", "wiring"]
RANDOM = random.Random(0)
LISTS = [RANDOM.sample(NAMES, 1 + n % 3) for n in range(30)]
ITEMS = [(n + 101, f"A fault, in flat {n * 7} again", tags) for n, tags in enumerate(LISTS)]
# Two labellers, whose answers together are the item's tags.
ANSWERS = [
    (n, text, who, part) for n, text, tags in ITEMS for who, part in [("u", tags), ("v", tags[:1])]
]
URI = "http://example.org/terms/{}".format


def parquet(rows, features=None):
    metadata = features and {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.Table.from_pylist(rows, metadata=metadata)
    pq.write_table(table, sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


def table(rows, **options):
    return pd.DataFrame(rows).to_csv(index=False, **options)


def numbers(tags):
    return list(map(NAMES.index, tags))


def angled(tags):
    return " ".join(f"<{URI(tag)}>" for tag in tags)


def marked(tags):
    return " ".join(f"__label__{tag}" for tag in tags)


def coco(annotations, **more):
    images = [{"id": n, "file_name": f"{n}.jpg", "width": n, "height": 9} for n, *_ in ITEMS]
    categories = [{"id": at, "name": name, "supercategory": ""} for at, name in enumerate(NAMES)]
    return json.dumps(
        {"images": images, "annotations": annotations, "categories": categories} | more
    )


def turk(answer):
    own = {"Title": "Tag a fault", "Reward": "$0.05", "AssignmentStatus": "Approved"}
    return table(
        {
            "HITId": f"H{n}",
            **own,
            "WorkerId": who,
            "Input.text": text,
            **answer(tags),
            "Approve": "",
        }
        for n, text, who, tags in ANSWERS
    )


def responses(tags):
    return [{"value": tags, "user_id": "u"}, {"value": tags[:1], "user_id": "v"}]


def flat_argilla(n, text, tags):
    asked = {"q.responses": [tags, tags[:1]], "q.responses.users": ["u", "v"]}
    asked |= {"q.responses.status": ["submitted"] * 2, "q.suggestion": NAMES[:2]}
    other = {
        "stars.responses": [4],
        "stars.responses.users": ["u"],
        "q.suggestion.score": [0.5, 0.4],
    }
    return {"id": n, "status": "completed", "_server_id": f"s{n}", "text": text} | asked | other


def old_argilla(n, text, tags):
    guesses = [{"label": name, "score": 0.5} for name in NAMES[n % 2 :]]
    own = {"prediction_agent": "model", "annotation_agent": "u", "multi_label": True}
    own |= {"status": "Validated", "event_timestamp": "2024-01-02", "metrics": {"text_length": n}}
    return {"text": text, "inputs": {"text": text}, "prediction": guesses, "annotation": tags} | own


def short_export(n, text, who, tags):
    own = {"annotator": who, "annotation_id": f"{n}{who}", "lead_time": n / 7}
    return {"id": n, "text": text, "topic": {"choices": tags} if tags[1:] else tags[0], **own}


def doccano(who, spell):
    return [
        {"id": n, "text": text, "label": spell(tags), "Comments": spell([])}
        for n, text, person, tags in ANSWERS
        if person == who
    ]


def prodigy(n, text, who, **answer):
    own = {"_input_hash": -n, "_task_hash": n, "_view_id": "choice", "_timestamp": 1700000000 + n}
    return {"text": text, **own, "_annotator_id": who, "_session_id": who, **answer}


CLASSES = {"names": NAMES, "_type": "ClassLabel"}
OPTIONS = [{"id": name, "text": name.title()} for name in NAMES]
BOXES = [{"image_id": n, "category_id": at} for n, _, tags in ITEMS for at in numbers(tags) * 2]

# A name of a file, and its content. Those that say who gave each tag come second.
PLAIN = {
    "annif.tsv": "".join(f'"{text}\t{angled(tags)}\n' for _, text, tags in ITEMS),
    "annif bare.tsv.gz": "".join(f"{t}\t{' '.join(map(URI, tags))}\n" for _, t, tags in ITEMS),
    "annif.csv": table(
        {"document_id": n, "text": text, "subject_uris": angled(tags)} for n, text, tags in ITEMS
    ),
    "annif.jsonl": jsonl(
        {"text": text, "subjects": [{"uri": URI(tag), "label": tag} for tag in tags]}
        for _, text, tags in ITEMS
    ),
    "fasttext.valid": "".join(f"{marked(tags)} {text}\r\n" for _, text, tags in ITEMS),
    "fasttext last.txt": "".join(f"{text}\t{marked(tags)}\n" for _, text, tags in ITEMS),
    "fasttext last.tsv": "".join(f"{text}\t{marked(tags)}\n" for _, text, tags in ITEMS),
    "fasttext.csv": "".join(f"{marked(tags)} , {text}\n" for _, text, tags in ITEMS),
    "coco.json": coco(BOXES[::-1], info={"year": 2024}, licenses=[{"id": 1, "name": "CC"}]),
    "hugging face.parquet": parquet(
        [{"text": text, "labels": numbers(tags), "id": f"e{n}"} for n, text, tags in ITEMS],
        {"labels": {"feature": CLASSES, "_type": "Sequence"}},
    ),
    "hugging face unusual name.parquet": parquet(
        [{"text": text, "eurovoc": numbers(tags)} for _, text, tags in ITEMS],
        {"eurovoc": {"feature": CLASSES, "_type": "LargeList"}},
    ),
    "hugging face columns.parquet": parquet(
        [{"text": text} | {name: int(name in tags) for name in NAMES} for _, text, tags in ITEMS],
        {name: {"names": ["false", "true"], "_type": "ClassLabel"} for name in NAMES},
    ),
    "argilla 1.jsonl": jsonl(old_argilla(*item) for item in ITEMS),
    "doccano 1.5.csv": table({"id": n, "data": t, "label": "#".join(tags)} for n, t, tags in ITEMS),
    "tag lines.tsv": csv_text(
        [["doc", "tag", "text"], *([n, tag, t] for n, t, tags in ITEMS for tag in tags)],
        delimiter="\t",
    ),
    "tag lines by tag.jsonl": jsonl(
        {"article_id": n, "headline": text, "topic": name, "added_by": name[0]}
        for name in NAMES
        for n, text, tags in ITEMS
        if name in tags
    ),
    "tag lines with no id.csv": table(
        {"text": t, "label": tag} for _, t, tags in ITEMS for tag in tags
    ),
    "tag lines with their own id.csv": table(
        {"id": f"{n}{at}", "post_id": n, "body": text, "tag": tag}
        for n, text, tags in ITEMS
        for at, tag in enumerate(tags)
    ),
}
VOTED = {
    "prodigy.jsonl": jsonl(
        prodigy(n, text, who, options=OPTIONS, accept=tags, answer="accept")
        for n, text, who, tags in ANSWERS
    ),
    "prodigy binary.jsonl": jsonl(
        prodigy(n, text, who, label=name, answer="accept" if name in tags else "reject")
        for n, text, who, tags in ANSWERS
        for name in NAMES
    ),
    "argilla.json": json.dumps(
        [
            {"id": n, "fields": {"text": text}, "metadata": {}, "responses": {"q": responses(tags)}}
            | {"suggestions": {"q": {"value": NAMES[:2], "score": None, "agent": "m"}}}
            for n, text, tags in ITEMS
        ]
    ),
    "argilla.csv": table(flat_argilla(*item) for item in ITEMS),
    "argilla.parquet": parquet([flat_argilla(*item) for item in ITEMS]),
    "argilla feedback.parquet": parquet(
        [
            {"text": t, "q": responses(tags), "q-suggestion": NAMES, "metadata": "{}"}
            for _, t, tags in ITEMS
        ]
    ),
    "turk classifier.csv": turk(lambda tags: {"Answer.category.labels": json.dumps(tags)}),
    "turk comments.csv": turk(
        lambda tags: {"Answer.faults": "|".join(tags), "Answer.comment": "{}"}
    ),
    "turk boxes.csv": turk(
        lambda tags: {f"Answer.{name}": "on" * (name in tags) for name in NAMES}
    ),
    "turk form.csv": turk(
        lambda tags: {"Answer.taskAnswers": json.dumps([{n: {"on": n in tags} for n in NAMES}])}
    ),
    "label studio.json": json.dumps([task(n, t, tags, tags[:1]) for n, t, tags in ITEMS]),
    "label studio min.json": json.dumps([short_export(*answer) for answer in ANSWERS]),
    "label studio.tsv": table(
        (
            line | {"topic": json.dumps(line["topic"]).strip('"')}
            for line in (short_export(*answer) for answer in ANSWERS)
        ),
        sep="\t",
    ),
    "doccano.zip": zipped({f"{who}.json": json.dumps(doccano(who, list)) for who in "uv"}),
    "doccano csv.zip": zipped({f"{who}.csv": table(doccano(who, "#".join)) for who in "uv"}),
    "worker lines.xlsx": xlsx(
        Votes=[
            ["Item", "Text", "Rater", "Labels"],
            *([n, t, w, "; ".join(x)] for n, t, w, x in ANSWERS),
        ]
    ),
    "worker and tag lines.csv": table(
        {"task": n, "text": text, "worker": who, "label": tag}
        for n, text, who, tags in ANSWERS
        for tag in tags
    ),
    "worker lines of marks.csv": table(
        {"text": text, "id": f"e{n}", "rater_id": who} | {name: int(name in tags) for name in NAMES}
        for n, text, who, tags in ANSWERS
    ),
    "toloka.tsv": table(
        (
            {"INPUT:text": text, "OUTPUT:labels": ",".join(tags), "ASSIGNMENT:task_id": f"t{n}"}
            | {"ASSIGNMENT:assignment_id": f"a{n}{who}", "ASSIGNMENT:worker_id": who}
            for n, text, who, tags in ANSWERS
        ),
        sep="\t",
    ),
}


def by_text(data):
    """Each row's tags, in the order of the items, whatever the order of the lines."""
    tags = [{tag.rpartition("/")[2] for tag in row} for row in tag_sets(data)]
    if "text" not in data.kinds.values():
        return tags
    [title] = data.records
    found = dict(zip(data.records[title].str.extract(r"(\d+)")[0].astype(int), tags, strict=True))
    return [found[number] for number in sorted(found)]


@pytest.mark.filterwarnings("error::tagsift.TagsiftWarning", "ignore:.*(pictures|added tags)")
@pytest.mark.parametrize("name", PLAIN | VOTED)
def test_it_is_read_and_cleaned(tmp_path, name):
    data = load(save(tmp_path, (PLAIN | VOTED)[name], name))
    assert (data.candidates.shape, by_text(data)) == ((30, 5), list(map(set, LISTS)))
    if name in VOTED:
        assert data.annotations["labeller"].nunique() == 2
        assert data.votes.sum() == len(ITEMS) + data.candidates.sum()
    else:
        assert (data.annotations is None) == (name != "argilla 1.jsonl")

    dropped, added = data.label_names[:2]
    # COCO takes no added tag, since nobody has drawn its box.
    spare = set() if name == "coco.json" else {added}
    kept = [tags - {dropped} or spare for tags in tag_sets(data)]
    copy = load(clean(data, kept, tmp_path))
    # An item whose first line is dropped comes later in the copy.
    order = list(map(copy.ids.index, data.ids))
    assert [tag_sets(copy)[row] for row in order] == kept
    pd.testing.assert_frame_equal(copy.records.iloc[order].reset_index(drop=True), data.records)
