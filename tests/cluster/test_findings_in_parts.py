"""The findings of a folder on Dask are those of the same rows in one file."""

import json

import pandas as pd
import pyarrow as pa
import pytest

from tests.auditing.examples import read_csv
from tests.auditing.planted import planted_table
from tests.cluster.tables import read_lines, write_parts

pytestmark = pytest.mark.slow


def test_patterns_problems_reasons_and_examples(run, cluster, tmp_path):
    table, _ = planted_table()
    table["text"] = table["text"].str.removesuffix(" chargeback")
    extra = table.iloc[[1, 2, 3]].assign(id=["copy", "conflict", "blank"], tags="login")
    table = pd.concat([table, extra.assign(text=[*extra["text"][:2], ""])], ignore_index=True)
    table.to_parquet(tmp_path / "one.parquet")
    write_parts(tmp_path / "data", pa.Table.from_pandas(table), [200, 450])
    one, parts = tmp_path / "one", tmp_path / "parts"
    run("audit", tmp_path / "one.parquet", "--out", one)
    options = "--json", "--scheduler", cluster.scheduler.address
    summary = json.loads(run("audit", tmp_path / "data", "--out", parts, *options).out)

    counts = {"conflict": 2, "copy": 1, "empty": 1}
    assert summary["problems"] == {"counts": counts, "complete": False}
    for name in ("patterns.csv", "problems.csv"):
        pd.testing.assert_frame_equal(read_csv(parts / name), read_csv(one / name))
    reasons = (read_lines(path)["reason"].fillna("") for path in (parts / "tags", one / "tags.csv"))
    assert next(reasons).tolist() == next(reasons).tolist()
    page, expected = ((out / "report.html").read_text("utf-8") for out in (parts, one))
    assert page.split("<article")[1:-1] == expected.split("<article")[1:-1] != []
    assert "the search was partial" in page


def test_every_part_lists_the_tags_that_the_copy_has_no_place_for(run, cluster, tmp_path):
    features = {"label": {"names": ["a", "b"], "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    columns = {"size": [row % 2 + row / 1000 for row in range(60)], "label": [0, 1] * 30}
    write_parts(tmp_path / "data", pa.table(columns, metadata=metadata), [20, 40])
    (tmp_path / "gold.csv").write_text("row,true_tags\n21,a;b\n59,a;b\n", encoding="utf-8")
    options = "--verified", tmp_path / "gold.csv", "--scheduler", cluster.scheduler.address
    assert run("audit", tmp_path / "data", "--out", tmp_path / "out", *options).status == 0
    assert (tmp_path / "out/tags-to-add.csv").read_text() == "row,id,tag\n21,21,b\n59,59,b\n"
