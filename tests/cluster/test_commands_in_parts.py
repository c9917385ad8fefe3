"""audit, train and predict with --scheduler, beside the same commands on one file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tagsift
from tagsift.data.folders import listing
from tests.cluster.agreement import TOLERANCE
from tests.cluster.tables import QUICK, animals, read_lines, write_files, write_parts

pytestmark = pytest.mark.slow


@pytest.fixture
def spread(run, cluster, tmp_path, monkeypatch):
    """Run a command on the cluster, from a folder that is not the workers' own."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: run(*arguments, "--scheduler", cluster.scheduler.address)


@pytest.fixture
def table(tmp_path):
    table = animals()
    pq.write_table(table, tmp_path / "one.parquet")
    write_parts(tmp_path / "data", table, [300, 300, 301, 700])
    return table


def assert_same_lines(lines, expected):
    pd.testing.assert_frame_equal(lines, expected, atol=TOLERANCE, check_dtype=False)


def type_check(part, line, answer):
    lines = pd.read_csv(part, dtype=str, keep_default_na=False)
    lines.loc[line, "checked"] = answer
    lines.to_csv(part, index=False)
    return lines.loc[line]


def test_a_folder_gets_the_audit_of_one_file(run, spread, table, tmp_path):
    expected = json.loads(run("audit", "one.parquet", "--out", "one", "--json", *QUICK).out)
    summary = json.loads(spread("audit", "data", "--out", "all", "--json", *QUICK).out)

    out = tmp_path / "all"
    names = ({entry.stem for entry in folder.iterdir()} for folder in (out, tmp_path / "one"))
    assert next(names) == next(names)
    assert (out / "spot-check.csv").read_bytes() == (tmp_path / "one/spot-check.csv").read_bytes()
    for name in ("tags", "suggestions"):
        assert_same_lines(read_lines(out / name), read_lines(tmp_path / f"one/{name}.csv"))
    for key in ("rows", "drop", "unsure", "suggested", "rows_emptied", "truth"):
        assert summary[key] == pytest.approx(expected[key], abs=TOLERANCE)
    assert summary["truth"]["verdict_f1"] > 0.8
    parts = [pq.read_table(out / f"cleaned/part.{n}.parquet") for n in range(8, 13)]
    assert list(map(len, parts)) == [300, 0, 1, 399, 500]
    assert pa.concat_tables(parts).equals(pq.read_table(tmp_path / "one/cleaned.parquet"))


def test_a_row_check_repairs_and_measures_in_parts(run, spread, table, tmp_path):
    rows = table.to_pandas()
    rows["tags"] = rows["tags"].where(rows.index % 4 > 0, rows["tags"].str[1:])
    lacking = pa.Table.from_pandas(rows, table.schema)
    pq.write_table(lacking, "one.parquet")
    write_parts(tmp_path / "lacking", lacking, [300, 700])
    run("audit", "one.parquet", "--out", "one", *QUICK)
    sheet = pd.read_csv("one/row-check.csv")[:80]
    true_tags = rows["truth"][sheet["row"] - 1].map(", ".join).to_numpy()
    sheet.assign(true_tags=true_tags).to_csv("sheet.csv", index=False)

    common = "--verified", "sheet.csv", "--json", *QUICK
    expected = json.loads(run("audit", "one.parquet", "--out", "one", *common).out)
    summary = json.loads(spread("audit", "lacking", "--out", "all", *common).out)
    assert summary["added"] == expected["added"] > 100
    measured, gain = summary["measured"], expected["measured"]["gain"]
    assert (measured["rows"], measured["gain"]) == (80, pytest.approx(gain, abs=TOLERANCE))
    assert gain["low"] > 0
    assert Path("all/row-check.csv").read_bytes() == Path("one/row-check.csv").read_bytes()
    parts = [pq.read_table(f"all/cleaned/part.{n}.parquet") for n in range(8, 11)]
    assert pa.concat_tables(parts).equals(pq.read_table("one/cleaned.parquet"))


def test_checks_in_parts_are_obeyed_and_never_lost(run, spread, table, tmp_path):
    out = tmp_path / "all"
    spread("audit", "data", "--out", "all", *QUICK)
    kept = type_check(out / "tags/part-00003.csv", 0, "keep")
    type_check(out / "tags/part-00000.csv", 400, "drop")
    typed = (out / "tags/part-00003.csv").read_bytes()

    outcome = spread("audit", "data", "--out", "all", *QUICK)
    assert "did not use 2 checks" in outcome.err
    assert (out / "tags.earlier-1/part-00003.csv").read_bytes() == typed

    lacking = next(row for row in range(900, 1200) if "fox" not in table["tags"][row].as_py())
    (tmp_path / "more.csv").write_text(f"id,tag,verdict\nr{lacking},fox,keep\n", encoding="utf-8")
    checks = ["--verified", "all/tags.earlier-1", "--verified", "more.csv", "--json", *QUICK]
    expected = json.loads(run("audit", "one.parquet", "--out", "one", *checks).out)
    summary = json.loads(spread("audit", "data", "--out", "all", *checks).out)
    assert (summary["checked"], summary["changes"]) == (3, expected["changes"])
    assert_same_lines(read_lines(out / "tags"), read_lines(tmp_path / "one/tags.csv"))
    cleaned = pq.read_table(out / "cleaned/part.12.parquet")["tags"].to_pylist()
    assert kept["tag"] in cleaned[int(kept["row"]) - 701]
    assert "fox" in cleaned[lacking - 700]


def test_a_spot_check_labellers_and_a_policy_work_in_parts(run, spread, table, tmp_path):
    rows = table.to_pandas()
    given = {"careful": rows["truth"], "lavish": rows["tags"]}
    pd.concat(
        pd.DataFrame({"id": rows["id"], "labeller": name, "tags": tags.map(";".join)})
        for name, tags in given.items()
    ).to_csv("votes.csv", index=False)
    (tmp_path / "merge.csv").write_text("tag,into\neel,cat\ndog,hound\n", encoding="utf-8")
    (tmp_path / "guide.csv").write_text("tag,parent\nyak,\ncat,yak\n", encoding="utf-8")
    common = ["--annotations", "votes.csv", "--merge", "merge.csv", "--protect", "fox", "--json"]
    common += ["--keep-one", "--drop-below", "0.7", "--vocabulary", "guide.csv", *QUICK]
    run("audit", "one.parquet", "--out", "one", *common)
    sheet = pd.read_csv("one/spot-check.csv")[:40]
    is_true = [line.tag in rows["truth"][line.row - 1] for line in sheet.itertuples()]
    sheet.assign(checked=is_true).to_csv("sheet.csv", index=False)

    common += ["--verified", "sheet.csv"]
    expected = json.loads(run("audit", "one.parquet", "--out", "one", *common).out)
    summary = json.loads(spread("audit", "data", "--out", "all", *common).out)
    assert summary["measured"]["checks"] == 40
    wrong_share = pytest.approx(expected["measured"]["wrong_share"], abs=TOLERANCE)
    assert summary["measured"]["wrong_share"] == wrong_share
    for name in ("tags", "consensus"):
        assert_same_lines(
            read_lines(tmp_path / "all" / name), read_lines(tmp_path / f"one/{name}.csv")
        )
    assert_same_lines(pd.read_csv("all/labellers.csv"), pd.read_csv("one/labellers.csv"))
    lines = read_lines(tmp_path / "all/tags").query("checked == '' and verdict == 'drop'")
    assert set(lines["tag"]) == {"cat", "hound"}
    cleaned = pd.read_parquet("all/cleaned")["tags"].explode()
    assert "hound" in set(cleaned)
    assert cleaned.isin(["dog", "eel"]).sum() == 0


def test_an_items_lines_may_lie_in_several_files(run, spread, tmp_path):
    rows = animals(300).to_pandas()
    lines = [rows.assign(worker="lavish"), rows.assign(worker="careful", tags=rows["truth"])]
    table = pa.Table.from_pandas(pd.concat(lines, ignore_index=True).drop(columns="truth"))
    pq.write_table(table, "one.parquet")
    write_parts(tmp_path / "data", table, [200, 450])
    run("audit", "one.parquet", "--labeller", "worker", "--out", "one", *QUICK)
    outcome = spread("audit", "data", "--labeller", "worker", "--out", "all", *QUICK)
    assert "2 in all" in outcome.out
    assert_same_lines(read_lines(tmp_path / "all/tags"), read_lines(tmp_path / "one/tags.csv"))
    parts = [pq.read_table(f"all/cleaned/part.{n}.parquet") for n in range(8, 11)]
    assert pa.concat_tables(parts).equals(pq.read_table("one/cleaned.parquet"))


def test_verdicts_on_rows_that_do_not_exist_are_named(spread, table, tmp_path):
    (tmp_path / "v.csv").write_text("row,id,tag,verdict\n1201,,cat,y\n,x,cat,y\n", encoding="utf-8")
    outcome = spread("train", "data", "--out", "model", "--verified", "v.csv")
    assert "no labelled row '1201'" in outcome.err
    assert "no row has the id 'x'" in outcome.err


def test_your_own_probabilities_work_in_parts(run, spread, table, tmp_path):
    truth = table["truth"].to_pandas().map("|".join).str.get_dummies()
    chances = (0.2 + 0.4 * truth + 0.4 * np.random.default_rng(0).random(truth.shape)) ** 2
    chances.assign(id=table["id"].to_pylist())[::-1].to_csv("own.csv", index=False)
    run("audit", "one.parquet", "--probabilities", "own.csv", "--out", "one")
    outcome = spread("audit", "data", "--probabilities", "own.csv", "--out", "all")
    assert outcome.status == 0, outcome.err
    lines = read_lines(tmp_path / "all/tags")
    assert_same_lines(lines, read_lines(tmp_path / "one/tags.csv"))
    assert (lines["verdict"] == "drop").sum() > 100


def test_train_and_predict_match_one_file(run, spread, table, tmp_path):
    pq.write_table(table[:1000], "first.parquet")
    write_parts(tmp_path / "first", table[:1000], [300, 700])
    pq.write_table(table[990:], "test.parquet")
    common = "--test", "test.parquet", "--thresholds", "--json", *QUICK
    expected = json.loads(run("train", "first.parquet", "--out", "one.tagsift", *common).out)
    trained = json.loads(spread("train", "first", "--out", "all.tagsift", *common).out)
    quality = trained["quality"]
    assert (trained["rows"], quality["rows"], quality["leaked"]) == (1000, 200, 10)
    assert quality["micro"] == pytest.approx(expected["quality"]["micro"], abs=TOLERANCE)
    assert quality["micro"]["f1"] > quality["uncleaned"]["micro"]["f1"]
    assert_same_lines(*(pd.DataFrame(each["quality"]["by_tag"]) for each in (trained, expected)))
    assert "use --test" in spread("train", "first", "--out", "m", "--split", "id").err

    expected = run("predict", "one.tagsift", "one.parquet", "--out", "p.parquet", "--scores")
    outcome = spread("predict", "all.tagsift", "data", "--out", "parts.parquet", "--scores")

    assert outcome.out.splitlines()[0] == expected.out.splitlines()[0]
    assert_same_lines(pd.read_parquet("parts.parquet"), pd.read_parquet("p.parquet"))
    run("audit", "one.parquet", "--model", "one.tagsift", "--out", "one")
    spread("audit", "data", "--model", "one.tagsift", "--out", "all")
    assert_same_lines(read_lines(tmp_path / "all/tags"), read_lines(tmp_path / "one/tags.csv"))
    write_files(tmp_path / "csv", {"part-00009.parquet": {"stale": [1]}})
    assert spread("predict", "all.tagsift", "one.parquet", "--out", "csv").status == 0
    assert [path.name for path in (tmp_path / "csv").iterdir()] == ["part-00000.csv"]
    (tmp_path / "csv/mine.txt").touch()
    assert "mine.txt" in spread("predict", "all.tagsift", "data", "--out", "csv").err


def test_parts_are_read_alike_whatever_each_holds(spread, tmp_path, monkeypatch):
    """Alone, a part would be split at its comma, and the sample has none of the rare tag."""
    monkeypatch.setattr("tagsift.data.folders.layout._SAMPLE_ROWS", 30)
    monkeypatch.setattr(listing, "_PART_ROWS", 200)
    table = animals(600).drop_columns(["truth", "id"]).to_pandas()
    table["tags"] = ["; ".join(tags).replace("cat", "Food, drink") for tags in table["tags"]]
    table.loc[[598, 599, 411], "tags"] = ["food,  Drink", "food,  Drink", "dog; rare"]
    files = {"shop=a/0.parquet": table[:598], "shop=b/0.parquet": table[598:]}
    write_files(tmp_path / "data", files, row_group_size=100)

    outcome = spread("audit", "data", "--out", "all", *QUICK)
    assert "are read as one tag, 'Food, drink'" in outcome.err
    lines = read_lines(tmp_path / "all/tags")
    assert len(list((tmp_path / "all/tags").iterdir())) == 4
    assert set(lines["tag"]) == {"Food, drink", "dog", "eel", "fox", "rare"}
    assert lines.loc[lines["row"] == 600, "tag"].tolist() == ["Food, drink"]
    assert pq.read_schema(tmp_path / "all/cleaned/shop=a/0.parquet").names == ["embedding", "tags"]
    cleaned = tagsift.load(tmp_path / "all/cleaned")
    rows, tags = cleaned.candidates.nonzero()
    held = set(zip(rows + 1, np.array(cleaned.label_names)[tags], strict=True))
    assert held == set(lines.loc[lines["verdict"] != "drop", ["row", "tag"]].itertuples(False))


def test_text_and_a_column_for_each_tag(run, spread, tmp_path):
    table = animals(300).to_pandas()
    columns = {f"tag_{n}": [int(n in tags) for tags in table["tags"]] for n in ("cat", "dog")}
    table = pa.table({"text": [f"I saw a {' and '.join(t)}" for t in table["truth"]], **columns})
    pq.write_table(table, "one.parquet")
    write_parts(tmp_path / "data", table, [1, 100])
    run("audit", "one.parquet", "--out", "one", *QUICK, "--param", "sample_size=200")
    outcome = spread("audit", "data", "--out", "all", *QUICK, "--param", "sample_size=200")
    assert outcome.status == 0, outcome.err
    assert_same_lines(read_lines(tmp_path / "all/tags"), read_lines(tmp_path / "one/tags.csv"))
    assert (read_lines(tmp_path / "all/tags")["verdict"] == "drop").any()


def test_a_bad_cell_is_named_by_its_file_and_leaves_the_outputs(spread, tmp_path, monkeypatch):
    monkeypatch.setattr("tagsift.data.folders.layout._SAMPLE_ROWS", 1)
    rows = animals(600).to_pydict()
    rows["embedding"][450] = [1.0]
    write_parts(tmp_path / "data", pa.table(rows), [400])
    write_files(tmp_path / "all", {"cleaned/earlier.parquet": {"a": [1]}})
    outcome = spread("audit", "data", "--out", "all", *QUICK)
    assert outcome.status == 2
    assert "part.9.parquet, row 51, column 'embedding'" in outcome.err
    assert [path.name for path in (tmp_path / "all").rglob("*")] == ["cleaned", "earlier.parquet"]


def test_what_cannot_be_done_in_parts_is_refused(spread, table, tmp_path):
    (tmp_path / "a.csv").write_text("size,tags\n1,a\n", encoding="utf-8")
    write_files(tmp_path / "hive", {f"tags={tag}/0.parquet": {"size": [1, 2]} for tag in "ab"})
    for arguments, message in [
        (["a.csv"], "--scheduler reads Parquet only"),
        (["data", "--method", "mili"], "only sift learns on a cluster"),
        (["hive"], "partitioned by 'tags'"),
    ]:
        outcome = spread("audit", *arguments, "--out", "out")
        assert (outcome.status, message in outcome.err) == (2, True)
