"""A folder of Parquet files, with no scheduler."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tagsift
from tagsift import InputError
from tests.cluster.tables import QUICK, animals, read_lines, write_files, write_parts

ROWS = {"size": [1, 2], "tags": [["a"], ["a", "b"]]}


def test_a_folder_is_audited_as_the_file_of_its_rows(run, tmp_path):
    table = animals()
    folder = write_parts(tmp_path / "data", table, [300, 300, 301])
    for name in ("_SUCCESS", "_metadata", ".part.8.parquet.crc", "README.md"):
        (folder / name).write_bytes(b"PAR1" if name == "_metadata" else b"")
    pq.write_table(table, tmp_path / "one.parquet")
    run("audit", tmp_path / "one.parquet", "--out", tmp_path / "one", *QUICK)
    outcome = run("audit", folder, "--out", tmp_path / "all", *QUICK)

    assert "Left out as not Parquet: 'README.md'" in outcome.err
    assert read_lines(tmp_path / "all/tags.csv").equals(read_lines(tmp_path / "one/tags.csv"))
    parts = [pq.read_table(tmp_path / f"all/cleaned/part.{n}.parquet") for n in range(8, 12)]
    assert list(map(len, parts)) == [300, 0, 1, 899]
    assert pa.concat_tables(parts).equals(pq.read_table(tmp_path / "one/cleaned.parquet"))
    assert not pa.concat_tables(parts).equals(table)


def test_subfolders_give_columns_and_files_need_no_suffix(tmp_path):
    names = ["shop=New%20York/000000_0", "shop=__HIVE_DEFAULT_PARTITION__/a.parquet"]
    data = tagsift.load(write_files(tmp_path, dict.fromkeys([*names, "_temporary/b.pq"], ROWS)))
    assert data.records["shop"].tolist() == ["New York", "New York", "", ""]


def test_columns_are_matched_by_name_and_widened(tmp_path):
    kind = pa.array(["x", "y"])
    files = {
        "1.parquet": ROWS | {"kind": kind.dictionary_encode(), "__index_level_0__": [4, 9]},
        "2.parquet": {"kind": kind.cast(pa.large_string()), "tags": [[], None], "size": [0.5, 3]},
        "3.parquet": {"tags": [["b"]], "size": [None], "kind": [None], "note": ["late"]},
        "4.parquet": {"unrelated": pa.array([], pa.int8())},
    }
    data = tagsift.load(write_files(tmp_path, files), ignore="note")
    np.testing.assert_array_equal(data.records["size"], [1, 2, 0.5, 3, np.nan])
    assert data.records["kind"].tolist() == ["x", "y", "x", "y", ""]
    assert data.candidates.tolist() == [[1, 0], [1, 1], [0, 0], [0, 0], [0, 1]]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.pq": ROWS, "b.pq": {"size": [1]}}, r"b\.pq lacks the column 'tags', which a\.pq has"),
        ({"a.pq": ROWS, "x=1/b.pq": ROWS}, r"a\.pq lacks the column 'x'"),
        ({"a.pq": ROWS, "b.pq": ROWS | {"size": ["1", "2"]}}, r"b\.pq: .*'size' holds string"),
        ({"a.pq": ROWS | {"size": [2**60 + 1, 1]}, "b.pq": ROWS | {"size": [0.5, 1]}}, "not fit"),
        ({"a.pq": pa.table(ROWS)[:0]}, "has no rows"),
        ({"_a.pq": ROWS}, "no Parquet file"),
        ({"a.pq": ROWS, "_delta_log/0.checkpoint.parquet": ROWS}, "Delta"),
    ],
)
def test_a_folder_that_is_not_one_table_is_refused(files, message, tmp_path):
    with pytest.raises(InputError, match=message):
        tagsift.load(write_files(tmp_path, files))


@pytest.mark.parametrize("n_bytes", [0, 100])
def test_a_file_that_was_cut_short_is_named(n_bytes, tmp_path):
    write_files(tmp_path, {"a.parquet": ROWS})
    (tmp_path / "b.parquet").write_bytes((tmp_path / "a.parquet").read_bytes()[:n_bytes])
    with pytest.raises(InputError, match=r"b\.parquet cannot be read"):
        tagsift.load(tmp_path)


def test_a_folder_too_large_for_memory_points_to_the_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr("tagsift.data.folders.whole.machine_memory", lambda: 100)
    with pytest.raises(InputError, match="--scheduler local"):
        tagsift.load(write_files(tmp_path, {"a.parquet": ROWS}))


def test_outputs_never_land_on_the_data_or_on_other_files(run, tmp_path):
    folder = write_parts(tmp_path / "cleaned", animals(100), [50])
    (tmp_path / "out/cleaned").mkdir(parents=True)
    (tmp_path / "out/cleaned/notes.txt").write_text("mine", encoding="utf-8")
    for out, message in [
        (tmp_path, "would replace an input"),
        (folder / "audit", "in the folder of the data"),
        (tmp_path / "out", "notes.txt would be lost"),
    ]:
        outcome = run("audit", folder, "--out", out)
        assert (outcome.status, message in outcome.err) == (2, True)
