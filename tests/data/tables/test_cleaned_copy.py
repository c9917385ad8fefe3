"""The cleaned copy holds the kept tags, and is otherwise the user's own file."""

import io
import json
import pickle
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tagsift import InputError, TagsiftWarning
from tagsift.data import archives
from tagsift.data.cleaned_frame import cleaned_frame
from tagsift.data.loading import load
from tagsift.data.tables import read_cells
from tests.data.tables.saving import (
    clean,
    csv_text,
    jsonl,
    save,
    tag_sets,
    task,
    with_kept,
    xlsx,
    zipped,
)

PLAIN = ["a", "b c", "NA", "007", "C#", "música", "=1+1", "-x", "@y", "</script>", "it's", "[w]"]
AWKWARD = [*PLAIN, "d, e", 'say "f"', "g;h", "i|j", "k\\l", "😀"]


def grid(lists, spell):
    return [["id", "tags", "size"], *[[n, spell(tags), n / 4] for n, tags in enumerate(lists)]]


def objects(lists, spell=list):
    header, *rows = grid(lists, spell)
    return [dict(zip(header, row, strict=True)) for row in rows]


def marks(lists, yes, no):
    names = sorted({"p", "q"}.union(*lists))
    rows = [[n / 4 + 2, *[yes if t in tags else no for t in names]] for n, tags in enumerate(lists)]
    return [["size", *[f"tag_{name}" for name in names]], *rows]


def frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])


def postgres(tags):
    return (
        "{" + ",".join(t if t.isalpha() else json.dumps(t, ensure_ascii=False) for t in tags) + "}"
    )


def tasks(lists):
    return [task(n, "some text", tags[:2], tags[1:]) for n, tags in enumerate(lists)]


def labellers(lists):
    def rows(part):
        return ({"id": n, "text": "hi", "label": tags[part]} for n, tags in enumerate(lists))

    return zipped({"one.jsonl": jsonl(rows(slice(2))), "two.jsonl": jsonl(rows(slice(1, None)))})


def tag_lines(lists):
    rows = [[n, f"text {n}", tag] for n, tags in enumerate(lists) for tag in tags or [""]]
    return [["id", "text", "tag"], *rows]


def worker_lines(lists, header=("id", "worker", "text", "tags")):
    rows = [
        [n, who, f"text {n}", "|".join(tags[part])]
        for who, part in [("one", slice(2)), ("two", slice(1, None))]
        for n, tags in enumerate(lists)
    ]
    return [list(header), *rows]


def flat_export(lists):
    own = {"annotator": 1, "annotation_id": 1, "lead_time": 2.5}
    return [
        {"id": n, "text": "hi", "topic": {"choices": tags} if tags[1:] else "".join(tags), **own}
        for n, tags in enumerate(lists)
    ]


def argilla(lists):
    return [
        {"text": "hi", "q.responses": [tags[:2], tags[1:]], "q.responses.users": ["u", "v"]}
        for tags in lists
    ]


def prodigy(lists):
    return [{"text": "hi", "accept": tags, "answer": "accept"} for tags in lists]


def prodigy_verdicts(lists):
    return [
        {"text": "hi", "_input_hash": n, "label": tag, "answer": answer}
        for n, tags in enumerate(lists)
        for tag, answer in [*((tag, "accept") for tag in tags), ("other", "reject")]
    ]


def coco(lists):
    pairs = [(n, AWKWARD.index(tag)) for n, tags in enumerate(lists) for tag in tags * 2]
    return {
        "images": [{"id": n, "width": 9 + n, "height": 9} for n in range(len(lists))],
        "annotations": [{"id": 1, "image_id": n, "category_id": tag} for n, tag in pairs],
        "categories": [{"id": n, "name": tag} for n, tag in enumerate(AWKWARD)],
    }


def named(tags):
    return [{"id": len(tag), "name": tag} for tag in tags]


def fasttext(lists):
    return "".join(" ".join([*(f"__label__{t}" for t in tags), "some words\n"]) for tags in lists)


def annif(lists):
    return "".join(f"Some words on it\t{' '.join(f'<{t}>' for t in tags)}\n" for tags in lists)


def flat_csv(lists):
    rows = pd.DataFrame(flat_export(lists))
    cells = [cell if isinstance(cell, str) else json.dumps(cell) for cell in rows["topic"]]
    return rows.assign(topic=cells).to_csv(index=False)


def turk_forms(lists):
    header, *rows = worker_lines(lists, (*MTURK[:3], "Answer.taskAnswers"))
    forms = [json.dumps([{"q": {"labels": [t for t in row[3].split("|") if t]}}]) for row in rows]
    return csv_text([header, *([*row[:3], form] for row, form in zip(rows, forms, strict=True))])


def class_labels(lists):
    feature = {"feature": {"names": AWKWARD, "_type": "ClassLabel"}, "_type": "List"}
    metadata = {"huggingface": json.dumps({"info": {"features": {"tags": feature}}})}
    rows = objects(lists, lambda tags: list(map(AWKWARD.index, tags)))
    pq.write_table(pa.Table.from_pylist(rows, metadata=metadata), content := io.BytesIO())
    return content.getvalue()


def bits(tags):
    return [int(tag in tags) for tag in "0123"]


WORDS = [tag for tag in PLAIN if " " not in tag]
URIS = [f"http://example.org/{end}" for end in ("a/b", "c#d", "e,_f", "g;h")]
MTURK = ("HITId", "WorkerId", "Input.text", "Answer.tags")

# A file's name, the tags that its spelling can hold, and its content for some lists of tags.
FORMATS = {
    "commas": ("t.csv", PLAIN, lambda lists: csv_text(grid(lists, ", ".join))),
    "hashes": ("t.csv", PLAIN, lambda lists: csv_text(grid(lists, "#".join))),
    "semicolons": (
        "t.csv",
        [*PLAIN, "d, e"],
        lambda lists: csv_text([["Title"], *grid(lists, ";".join)], delimiter=";").encode("cp1252"),
    ),
    "tsv": (
        "t.tsv",
        PLAIN,
        lambda lists: csv_text(grid(lists, "|".join), dialect="excel-tab").encode("utf-16"),
    ),
    "repr": ("t.csv.gz", AWKWARD, lambda lists: csv_text(grid(lists, repr))),
    "tuples": ("t.csv", AWKWARD, lambda lists: csv_text(grid(lists, lambda t: repr(tuple(t))))),
    "postgres": ("t.csv", AWKWARD, lambda lists: csv_text(grid(lists, postgres))),
    "yes and no": ("t.csv", PLAIN[:6], lambda lists: csv_text(marks(lists, "Yes", "No"))),
    "excel": ("t.xlsx", PLAIN, lambda lists: xlsx(Sheet=grid(lists, ", ".join))),
    "excel marks": ("t.xlsx", PLAIN[:6], lambda lists: xlsx(Sheet=marks(lists, "x", ""))),
    "parquet": ("t.parquet", AWKWARD, lambda lists: frame(grid(lists, list)).to_parquet()),
    "parquet text": ("t.parquet", PLAIN, lambda lists: frame(grid(lists, "|".join)).to_parquet()),
    "parquet flags": (
        "t.pq",
        PLAIN[:6],
        lambda lists: frame(marks(lists, True, False)).to_parquet(),
    ),
    "json": ("t.json", AWKWARD, lambda lists: json.dumps(objects(lists), indent=1)),
    "json columns": ("t.json", AWKWARD, lambda lists: frame(grid(lists, list)).to_json()),
    "jsonl": ("t.jsonl", AWKWARD, lambda lists: jsonl(objects(lists), ensure_ascii=False)),
    "jsonl text": ("t.jsonl", PLAIN, lambda lists: jsonl(objects(lists, ", ".join))),
    "zip": ("t.zip", AWKWARD, lambda lists: zipped({"all.jsonl": jsonl(objects(lists))})),
    "label studio": ("t.json", AWKWARD, lambda lists: json.dumps(tasks(lists))),
    "doccano": ("t.zip", AWKWARD, labellers),
    "label studio flat": ("t.json", AWKWARD, lambda lists: json.dumps(flat_export(lists))),
    "tag lines": ("t.csv", PLAIN, lambda lists: csv_text(tag_lines(lists))),
    "tag lines in excel": ("t.xlsx", WORDS[:5], lambda lists: xlsx(S=tag_lines(lists))),
    "tag lines in json": (
        "t.json",
        PLAIN,
        lambda lists: frame(tag_lines(lists)).to_json(orient="records"),
    ),
    "parquet tag lines": ("t.parquet", PLAIN, lambda lists: frame(tag_lines(lists)).to_parquet()),
    "worker lines": ("t.csv", PLAIN, lambda lists: csv_text(worker_lines(lists))),
    "mechanical turk": ("t.csv", PLAIN, lambda lists: csv_text(worker_lines(lists, MTURK))),
    "argilla": ("t.jsonl", AWKWARD, lambda lists: jsonl(argilla(lists))),
    "parquet argilla": ("t.pq", AWKWARD, lambda lists: pd.DataFrame(argilla(lists)).to_parquet()),
    "prodigy": ("t.jsonl", AWKWARD, lambda lists: jsonl(prodigy(lists))),
    "prodigy verdicts": ("t.jsonl", AWKWARD, lambda lists: jsonl(prodigy_verdicts(lists))),
    "coco": ("t.json", AWKWARD, lambda lists: json.dumps(coco(lists), indent=1)),
    "objects": ("t.csv", AWKWARD, lambda lists: csv_text(grid(lists, lambda t: repr(named(t))))),
    "parquet objects": ("t.pq", AWKWARD, lambda lists: frame(grid(lists, named)).to_parquet()),
    "label studio csv": ("t.csv", PLAIN, flat_csv),
    "mechanical turk forms": ("t.csv", PLAIN, turk_forms),
    "parquet class labels": ("t.parquet", AWKWARD, class_labels),
    "vectors": ("t.csv", list("0123"), lambda lists: csv_text(grid(lists, bits))),
    "fasttext": ("t.train", WORDS, fasttext),
    "annif": ("t.tsv", URIS, annif),
    "uris": ("t.csv", URIS, lambda lists: csv_text(grid(lists, " ".join))),
    "a field a tag": (
        "t.csv",
        [word for word in WORDS if not word.isdecimal()],
        lambda lists: csv_text([["size", "tags"], *([n / 4, *t, ""] for n, t in enumerate(lists))]),
    ),
}


def draw_lists(draw, tags, least=0):
    row = st.lists(st.sampled_from(tags), min_size=least, max_size=4, unique=True)
    return [tags[:2], *draw(st.lists(row, min_size=1, max_size=5))]


@pytest.mark.filterwarnings("ignore::tagsift.TagsiftWarning")
@pytest.mark.parametrize("kind", FORMATS)
@settings(max_examples=6)
@given(st.data())
def test_a_cleaned_copy_holds_exactly_the_kept_tags(tmp_path, kind, source):
    name, tags, content = FORMATS[kind]
    # In doccano's files for each labeller, a row with no tag is one that is not labelled.
    least = int(kind == "doccano")
    lists = draw_lists(source.draw, tags, least)
    data = load(save(tmp_path, content(lists), name))
    assert tag_sets(data) == list(map(set, lists))
    some = st.sampled_from(data.label_names)
    kept = [
        set(row) - source.draw(st.sets(some))
        | source.draw(st.sets(some, min_size=fewest, max_size=1))
        for row, fewest in zip(lists, [1, *[least] * len(lists)], strict=False)
    ]
    cleaned = load(clean(data, kept, tmp_path))
    if kind == "coco":
        kept = [tags.intersection(row) for tags, row in zip(kept, lists, strict=True)]
    assert (tag_sets(cleaned), cleaned.ids) == (kept, data.ids)
    pd.testing.assert_frame_equal(cleaned.records, data.records)


@pytest.mark.parametrize("kind", FORMATS)
@settings(max_examples=2)
@given(st.data())
def test_with_nothing_dropped_it_is_the_same_file(tmp_path, kind, source):
    name, tags, content = FORMATS[kind]
    path = save(tmp_path, content(draw_lists(source.draw, tags)), name)
    data = load(path)
    copy = clean(data, tag_sets(data), tmp_path)
    assert copy.name == "cleaned" + name.removeprefix("t")
    if kind.startswith("parquet"):
        assert pq.read_table(copy).equals(pq.read_table(path), check_metadata=True)
    else:
        read = archives.read_zip if name.endswith(".zip") else archives.read_bytes
        assert read(copy) == read(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_only_the_changed_cells_change(tmp_path, encoding):
    before = (
        "sep=;\r\nCafé tickets\r\n\r\nid;text;tags;size\r\n"
        '"1";"two\nlines; ""quoted""";b,  a,  B;1,50\n'
        ';;;\r\n2; spaced ;"a,b";2,0\r\n3;third;a , b;3\r\nTotal;;;6,5'
    )
    data = load(save(tmp_path, before.encode(encoding)))
    after = before.replace("b,  a,  B", "a").replace('"a,b"', '"b"')
    assert clean(data, [{"a"}, {"b"}, {"a", "b"}], tmp_path).read_bytes() == after.encode(encoding)


@pytest.mark.parametrize(
    ("cells", "kept", "expected"),
    [
        (["['a', 'b']", "[]"], ["b", "ab"], ["['b']", "['a', 'b']"]),
        (["('a', 'b')", "('a',)", "('a',)"], ["b", "", "ab"], ["('b',)", "()", "('a', 'b')"]),
        (["{'a', 'b'}", "{'a'}"], ["a", ""], ["{'a'}", "set()"]),
        (["{a,b}", "{a}", "{b}"], ["b", "", "ab"], ["{b}", "{}", "{b,a}"]),
        (["['a' 'b']", "['b']"], ["a", "ab"], ["['a']", "['b' 'a']"]),
        (["a | b", "", "b"], ["", "ab", "ab"], ["", "a | b", "b | a"]),
        (["a, =b", "a"], [["=b"], "a"], ["'=b", "a"]),
        (["a; c, d", "c, d"], [["c, d"], ["c, d"]], ["c, d;", "c, d"]),
    ],
)
def test_lists_keep_their_spelling(tmp_path, cells, kept, expected):
    data = load(save(tmp_path, csv_text(grid(cells, str))))
    path = clean(data, kept, tmp_path)
    assert read_cells(path)["tags"].tolist() == expected
    assert tag_sets(load(path)) == list(map(set, kept))


def test_a_missing_last_field_or_key_can_gain_a_tag(tmp_path):
    data = load(save(tmp_path, 'id,text,tags\n1,hi,a\n2,"bye" \n'))
    assert clean(data, ["a", "a"], tmp_path).read_bytes() == b'id,text,tags\n1,hi,a\n2,"bye",a\n'
    data = load(save(tmp_path, '{"n":1.50,"tags":[1,2]}\n{"n":2e0}\n', "t.jsonl"))
    expected = b'{"n":1.50,"tags":[2]}\n{"n":2e0, "tags": [1]}\n'
    assert clean(data, ["2", "1"], tmp_path).read_bytes() == expected


def test_json_that_mixes_lists_and_text_stays_json(tmp_path):
    data = load(save(tmp_path, '{"n":0.5,"tags":[1,2]}\n{"n":2,"tags":"a"}\n', "t.jsonl"))
    assert tag_sets(load(clean(data, ["1a", "2"], tmp_path))) == [{"1", "a"}, {"2"}]


def test_numbered_tags_stay_numbers_and_keep_their_names(tmp_path):
    save(tmp_path, "joy\nfear\nawe\n", "labels.txt")
    data = load(save(tmp_path, 'text\ttags\n"Oh" no\t0,2\nfine\t1\n', "t.tsv"))
    path = clean(data, [{"awe"}, {"fear", "joy"}], tmp_path)
    assert path.read_bytes() == b'text\ttags\n"Oh" no\t2\nfine\t1,0\n'
    assert tag_sets(load(path)) == [{"awe"}, {"fear", "joy"}]


def test_a_workbook_keeps_everything_else(tmp_path):
    rows = [["text", "tags", "size"], ["one", "a, =b", 1.5], ["two", "a", 2]]
    book = openpyxl.load_workbook(io.BytesIO(xlsx(Notes=[["Read me"]], Data=rows)))
    book["Data"]["B2"].font = openpyxl.styles.Font(bold=True)
    book["Notes"]["A2"] = "=SUM(Data!C2:C3)"
    book.save(tmp_path / "t.xlsx")
    path = clean(load(tmp_path / "t.xlsx"), [{"=b"}, {"a"}], tmp_path)
    cell = openpyxl.load_workbook(path)["Data"]["B2"]
    assert (cell.value, cell.data_type, cell.font.bold) == ("=b", "s", True)
    with zipfile.ZipFile(tmp_path / "t.xlsx") as old, zipfile.ZipFile(path) as new:
        changed = [part for part in old.namelist() if old.read(part) != new.read(part)]
    assert changed == ["xl/worksheets/sheet2.xml"]


def test_only_the_changed_cell_of_a_filled_formula_becomes_a_value(tmp_path):
    rows = [["text", "tags", "copy", "p", "q"], *[[t, "-", "-", "a;b", "a;b"] for t in "xy"]]
    with zipfile.ZipFile(io.BytesIO(xlsx(S=rows))) as book:
        parts = {part: book.read(part).decode() for part in book.namelist()}
    sheet = parts["xl/worksheets/sheet1.xml"]
    for cell in ("B2", "C2", "B3", "C3"):
        formula = ' ref="B2:C3">D2&amp;$A$1</f>' if cell == "B2" else "/>"
        stored = f'<c r="{cell}" t="str"><f t="shared" si="0"{formula}<v>a;b</v></c>'
        sheet = re.sub(f'<c r="{cell}".*?</c>', stored, sheet)
    parts |= {"xl/worksheets/sheet1.xml": sheet, "xl/calcChain.xml": "<calcChain/>"}
    path = clean(load(save(tmp_path, zipped(parts), "t.xlsx")), ["a", "ab"], tmp_path)
    cells = [[cell.value for cell in row] for row in openpyxl.load_workbook(path).active["B2:C3"]]
    assert cells == [["a", "=E2&$A$1"], ["=D3&$A$1", "=E3&$A$1"]]
    assert tag_sets(load(path)) == [{"a"}, {"a", "b"}]
    assert "xl/calcChain.xml" not in archives.zip_names(path)


@pytest.mark.parametrize(("yes", "no"), [(1, 0), (True, False), (1, -1), ("YES", "NO")])
def test_yes_or_no_cells_keep_their_type(tmp_path, yes, no):
    before, after = marks([["p"], ["p"]], yes, no), marks([["q"], ["p"]], yes, no)
    path = clean(load(save(tmp_path, xlsx(S=before), "t.xlsx")), ["q", "p"], tmp_path)
    assert repr(list(map(list, openpyxl.load_workbook(path).active.values))[2:]) == repr(after[2:])
    assert repr(list(openpyxl.load_workbook(path).active.values)[1][1:]) == repr((no, yes))
    path = clean(load(frame(before)), ["q", "p"], tmp_path)
    pd.testing.assert_frame_equal(pd.read_parquet(path), frame(after))


def test_a_dataframe_of_types_that_parquet_lacks(tmp_path):
    odd = {"band": pd.cut([1, 9], 2), "mixed": [1, "x"], "extra": [{}, {}], "tags": [{"a"}, {"b"}]}
    copy = pd.read_parquet(clean(load(pd.DataFrame(odd, index=[5, 2])), ["a", ""], tmp_path))
    assert (list(copy), list(map(list, copy["tags"]))) == (list(odd), [["a"], []])


def test_parquet_keeps_its_schema_and_codec(tmp_path):
    schema = pa.schema(
        [("size", pa.float32()), ("meta", pa.struct([("tags", pa.list_(pa.int16()))]))],
        {"by": "us"},
    )
    table = pa.table([[0.5, 1.5], [{"tags": [1, 2]}, None]], schema=schema)
    pq.write_table(table, tmp_path / "t.parquet", compression="zstd")
    copy = pq.ParquetFile(clean(load(tmp_path / "t.parquet"), ["2", "1"], tmp_path))
    assert copy.read()["meta"].to_pylist() == [{"tags": [2]}, {"tags": [1]}]
    assert copy.schema_arrow.equals(schema)
    assert copy.schema_arrow.metadata[b"by"] == b"us"
    assert copy.metadata.row_group(0).column(0).compression == "ZSTD"


def test_the_copy_is_of_the_file_as_it_was_read_even_after_pickling(tmp_path):
    path = save(tmp_path, "text,tags\none,a;b\n")
    data = pickle.loads(pickle.dumps(load(path)))
    path.unlink()
    assert clean(data, ["b"], tmp_path).read_bytes() == b"text,tags\none,b\n"


@pytest.mark.filterwarnings("ignore::tagsift.TagsiftWarning")
@pytest.mark.parametrize("kind", sorted(FORMATS.keys() - {"coco"}))
def test_a_tag_that_the_file_never_had_can_be_added(tmp_path, kind):
    name, (a, b, *_), content = FORMATS[kind]
    new = "http://example.org/new" if "://" in a else "new"
    data = load(save(tmp_path, content([[a, b], [a], [b], [a]]), name))
    kept = [{a, b, new}, {new}, {b}, {a, b}]
    cleaned = load(clean(data, kept, tmp_path))
    assert tag_sets(cleaned) == kept
    pd.testing.assert_frame_equal(cleaned.records, data.records)
    as_frame = cleaned_frame(*with_kept(data, kept))
    assert len(as_frame) >= 4
    assert "new" in as_frame.to_json() or kind in ("vectors", "parquet class labels")


@pytest.mark.parametrize("labels", [(1, 2), (-1, 1), (0.5, 1.5), (False, True), ("a", "b, c")])
def test_a_replaced_label_keeps_its_type(tmp_path, labels):
    def rows(*places):
        return [{"size": n / 4, "label": labels[at]} for n, at in enumerate(places)]

    data = load(save(tmp_path, jsonl(rows(0, 1, 1)), "t.jsonl"), separator="none")
    kept = tag_sets(data)[::-1]
    assert clean(data, kept, tmp_path).read_text() == jsonl(rows(1, 1, 0))
    data = load(pd.DataFrame(rows(0, 1, 1)), separator="none")
    pd.testing.assert_frame_equal(
        cleaned_frame(*with_kept(data, kept)), pd.DataFrame(rows(1, 1, 0))
    )


def test_a_replacement_takes_the_place_of_every_labellers_label(tmp_path):
    before = "id,worker,text,label\n1,u,hi,a\n1,v,hi,a\n2,u,bye,b\n2,v,bye,b\n"
    path = clean(load(save(tmp_path, before)), ["b", "b"], tmp_path)
    assert path.read_text() == before.replace(",a\n", ",b\n")


def test_columns_of_one_tag_each_gain_a_column(tmp_path):
    data = load(save(tmp_path, "text,tag1,tag2\nhi,a,b\nbye,c,\n"))
    path = clean(data, ["abc", "ac"], tmp_path)
    assert path.read_text() == "text,tag1,tag2,tag3\nhi,a,b,c\nbye,c,a,\n"


def test_a_class_label_takes_no_second_tag(tmp_path):
    features = {"label": {"names": ["a", "b"], "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.table({"size": [0.5, 1.5], "label": [0, 1]}, metadata=metadata)
    pq.write_table(table, tmp_path / "t.parquet")
    with pytest.warns(TagsiftWarning, match="'label' holds one tag a cell"):
        path = clean(load(tmp_path / "t.parquet"), ["ab", "c"], tmp_path)
    assert pq.read_table(path)["label"].to_pylist() == [0, 2]
    assert load(path).label_names == ["a", "b", "c"]
    assert path.with_name("tags-to-add.csv").read_text() == "row,id,tag\n1,1,b\n"


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("t.jsonl", '{"size":0.5,"tags":[1]}\n{"size":2,"tags":[2]}\n', "lists of numbers"),
        ("t.csv", "size,p,q\n0.5,1,0\n2.5,0,1\n", "another column of that name"),
        ("t.svm", "0 1:0.5\n1 1:2\n", "fixed list of tags"),
    ],
)
def test_a_new_tag_that_cannot_be_written_is_refused(tmp_path, name, content, reason):
    with pytest.raises(InputError, match=reason):
        clean(load(save(tmp_path, content, name)), [{"size"}, set()], tmp_path)


@pytest.mark.parametrize("cell", [list, tuple, set, np.array, ", ".join])
def test_a_cleaned_frame_keeps_the_index_and_the_types(cell):
    def table(lists):
        columns = {"tags": list(map(cell, lists)), 7: np.float32([0.5, np.nan, 2])}
        columns |= {"city": pd.Categorical(["x", None, "y"]), "mixed": [1, "x", None]}
        return pd.DataFrame(columns, index=pd.Index(["r", "q", "p"], name="key"))

    before, kept = table([["a", "b"], ["a"], ["b"]]), [["a"], ["a", "new"], ["b"]]
    after = cleaned_frame(*with_kept(load(before), kept))
    pd.testing.assert_frame_equal(after, table(kept))
    assert list(map(type, after["tags"])) == list(map(type, before["tags"]))
    pd.testing.assert_frame_equal(before, table([["a", "b"], ["a"], ["b"]]))


def test_a_cleaned_frame_can_gain_categories_lines_and_gaps():
    before = pd.DataFrame({"size": [0.5, 1.5], "label": pd.Categorical(["b", "a"])})
    after = cleaned_frame(*with_kept(load(before), ["c", "a"]))["label"]
    assert (after.tolist(), after.cat.categories.tolist()) == (["c", "a"], ["a", "b", "c"])
    after = cleaned_frame(*with_kept(load(before.assign(label=[3, 4])), ["4", ""]))["label"]
    assert (after.tolist(), after.dtype) == ([4, pd.NA], "Int64")
    after = cleaned_frame(*with_kept(load(frame(tag_lines(["ab", "a", "ab"]))), ["b", "ab", "ab"]))
    assert (after.index.tolist(), "".join(after["tag"])) == ([1, 2, 2, 3, 4], "babab")


def test_a_file_or_a_matrix_as_a_cleaned_frame(tmp_path):
    data = load(save(tmp_path, "id,size,tags\n007,1.5,a;b\n008,,a\n"))
    expected = pd.DataFrame({"id": ["007", "008"], "size": [1.5, None], "tags": ["b", "a;b"]})
    pd.testing.assert_frame_equal(cleaned_frame(*with_kept(data, ["b", "ab"])), expected)
    data = load(save(tmp_path, xlsx(S=[["size", "label"], [0.5, 1], [2, 2]]), "t.xlsx"))
    assert cleaned_frame(*with_kept(data, "21")).to_numpy().tolist() == [[0.5, 2], [2, 1]]
    data = load(save(tmp_path, "0 1:0.5\n1 1:2\n", "t.svm"))
    after = cleaned_frame(*with_kept(data, ["01", ""]))
    assert after.to_dict("list") == {"id": ["1", "2"], "tags": [["0", "1"], []]}


def test_a_tag_that_only_the_truth_has_gains_a_column(tmp_path):
    data = load(save(tmp_path, "size,p,q,truth\n0.5,1,0,r\n2.5,0,1,q\n"), tags="p,q")
    path = clean(data, ["r", "q"], tmp_path)
    assert path.read_text() == "size,p,q,truth,r\n0.5,0,0,r,1\n2.5,0,1,q,0\n"


def test_tags_that_are_kept_apart_become_a_column_of_the_cleaned_frame(tmp_path):
    data = load(save(tmp_path, json.dumps([task(1, "hi"), task(2, "bye", ["a", "b"])]), "t.json"))
    after = cleaned_frame(*with_kept(data, ["b"]))
    assert after.to_dict("list") == {"id": [1, 2], "text": ["hi", "bye"], "tags": [None, ["b"]]}
