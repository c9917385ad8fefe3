"""A folder that is read a part at a time gives what it gives in memory."""

import datetime
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tagsift import load
from tagsift.data.folders.listing import list_folder
from tagsift.data.loading import read_options
from tests.data.tables.saving import clean, save, tag_sets

pytest.importorskip("distributed")

LISTS = [["a", "b"], ["b"], ["c", "a"], [], ["a"], ["b", "c"]]
TEXTS = [f"some words on thing {row}" for row in range(6)]
FRAMES = {
    "worker lines": pd.DataFrame(
        {"id": row, "worker": who, "text": TEXTS[row], "tags": LISTS[row][part]}
        for who, part in [("ann", slice(1)), ("bo", slice(None))]
        for row in range(6)
    ),
    "tag lines": pd.DataFrame(
        {"id": row, "text": TEXTS[row], "tag": tag}
        for row in range(6)
        for tag in LISTS[row] or [""]
    ),
    "argilla": pd.DataFrame(
        {
            "text": TEXTS,
            "q.responses": [[tags, tags[:1]] if tags else [] for tags in LISTS],
            "q.responses.users": [["u", "v"] if tags else [] for tags in LISTS],
        }
    ),
    "annotations": pd.DataFrame({"id": range(6), "text": TEXTS, "tags": LISTS}),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_items_and_labellers_in_parts(tmp_path, kind):
    from tagsift.data.folders.items import as_items, stored_pieces
    from tagsift.data.folders.layout import settle

    table = pa.Table.from_pandas(FRAMES[kind], preserve_index=False)
    (tmp_path / "data").mkdir()
    for start in range(0, len(table), 4):
        pq.write_table(table.slice(start, 4), tmp_path / f"data/{start}.parquet")
    votes = save(tmp_path, "id,labeller,tags\n5,ann,b\n0,ann,a;b\n5,bo,\n")
    options = {"annotations": votes} if kind == "annotations" else {}
    whole, folder = load(tmp_path / "data", **options), list_folder(tmp_path / "data")
    layout, heading = settle(folder, read_options(**options))
    parts = as_items(folder, layout).parts
    read = list(map(layout.read_labelled, parts))

    assert [tags for data in read for tags in tag_sets(data)] == tag_sets(whole)
    assert [name for data in read for name in data.ids] == whole.ids
    texts = [text for part in parts for text in layout.features(part).records["text"]]
    assert texts == whole.records["text"].tolist()
    assert (heading.annotations is None) == (kind == "tag lines")
    if whole.annotations is not None:
        lines = [
            [row + part.start, *rest]
            for part, data in zip(parts, read, strict=True)
            for row, *rest in data.annotations.to_numpy().tolist()
        ]
        assert lines == whole.annotations.to_numpy().tolist()

    new_folder = partial(folder_in, tmp_path)
    kept = 1 - whole.candidates
    pieces = [
        data.source.write_cleaned(data, kept[part.start :][: part.n_rows], new_folder())[0]
        for part in parts
        for data in [layout.labelled(part, layout.open(part))]
    ]
    cleaned = pa.concat_tables(
        map(pq.read_table, stored_pieces(folder, layout, pieces, new_folder))
    )
    assert tag_sets(load(cleaned)) == tag_sets(whole, kept)


@pytest.mark.parametrize("options", [{}, {"labeller": "worker"}])
def test_an_item_is_known_though_the_sample_has_one_line_of_it(tmp_path, monkeypatch, options):
    from tagsift.data.folders import items, layout

    monkeypatch.setattr(layout, "_SAMPLE_ROWS", 1)
    texts = [f"some words on thing {row}" for row in range(600)]
    for who, tags in [("ann", ["a", "b"]), ("bo", ["b", "c"])]:
        lines = {"id": range(600), "worker": who, "text": texts, "tags": [tags] * 600}
        pd.DataFrame(lines).to_parquet(tmp_path / f"{who}.parquet")
    folder = list_folder(tmp_path)
    settled, _ = layout.settle(folder, read_options(**options))
    assert items.as_items(folder, settled).n_rows == len(load(tmp_path, **options).ids) == 600


def folder_in(parent):
    return Path(mkdtemp(dir=parent))


@pytest.mark.parametrize("name", ["data", "data/part.parquet"])
def test_sparks_dates_keep_their_instants_and_their_type(tmp_path, name):
    times = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1, 0, 0, 0, 7)]
    table = pa.table({"until": times, "tags": [["a", "b"], ["b"]]})
    (tmp_path / "data").mkdir()
    as_spark = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(table, tmp_path / "data/part.parquet", **as_spark)
    copy = clean(load(tmp_path / name), ["a", "b"], tmp_path)
    copy = copy / "part.parquet" if copy.is_dir() else copy
    assert pq.read_table(copy, coerce_int96_timestamp_unit="us")["until"].to_pylist() == times
    assert pq.read_metadata(copy).schema.column(0).physical_type == "INT96"
