"""Files after the shapes of public ones and of bug reports, through the real commands."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

from tagsift import load
from tests.data.tables.saving import tag_sets

CASES = Path(__file__).resolve().parents[4] / "shared" / "cases"
TRADES = {"rows": 30, "labels": 3}
UNLABELLED = {"rows": 24, "rows_without_tags": 2}
FORMATS = {
    "ls_unlabelled.csv": UNLABELLED,
    "ls_unlabelled_min.json": UNLABELLED,
    "doccano_one_labeller_csv.zip": {"rows": 24},
    "doccano_one_labeller_jsonl.zip": {"rows": 24},
    "doccano_confirmed_idle.zip": TRADES,
    "doccano_confirmed_disjoint.zip": TRADES,
    "ls_history.csv": {"features": 179},
    "ls_choices.csv": {"features": 179},
    **dict.fromkeys(["ls_comma.csv", "ls_comma_min.json", "ls_choices_min.json"], TRADES),
    **dict.fromkeys(["ls_taxonomy.csv", "ls_taxonomy_min.json", "ls_polygon.json"], TRADES),
    **dict.fromkeys(["spark_int96.parquet", "list_view.parquet", "split_column.csv"], TRADES),
    "spark_sparse_vector.parquet": {"features": 15},
}
INPUTS = {f"formats/{name}": {"args": [], "expect": expect} for name, expect in FORMATS.items()}
for listed in sorted(CASES.glob("*/expected.json")):
    cases = json.loads(listed.read_text("utf-8"))
    INPUTS |= {f"{listed.parent.name}/{case['file']}": case for case in cases}

pytestmark = pytest.mark.usefixtures("shared_data")


def inspected(run, path, arguments):
    outcome = run("inspect", path, *arguments, "--json")
    assert outcome.status == 0, outcome.err
    summary = json.loads(outcome.out)
    return summary | {"label_names": sorted(summary["label_names"])}


def audited(run, path, out, *arguments):
    outcome = run("audit", path, *arguments, "--out", out)
    assert outcome.status == 0, outcome.err
    return out / f"cleaned{path.suffix}"


@pytest.mark.filterwarnings("default::tagsift.TagsiftWarning")
@pytest.mark.parametrize("name", INPUTS)
def test_a_file_is_read_audited_and_read_again(run, tmp_path, name):
    case, path = INPUTS[name], CASES / name
    if "refusal" in case:
        outcome = run("inspect", path, *case["args"])
        assert (outcome.status, case["refusal"] in outcome.err) == (2, True)
        return
    summary = inspected(run, path, case["args"])
    found = {key: summary[key] for key in case["expect"]}
    if "candidates_per_row" in found:
        found["candidates_per_row"] = pytest.approx(found["candidates_per_row"], abs=6e-4)
    assert found == case["expect"]

    copy = audited(run, path, tmp_path, *case["args"], "--drop-below", 0.9, "--no-add")
    verdicts = pd.read_csv(tmp_path / "tags.csv", dtype=str, keep_default_na=False)
    kept = verdicts[verdicts["verdict"] != "drop"]["tag"].value_counts().to_dict()
    counts = inspected(run, copy, case["args"])["tag_counts"]
    assert {tag: count for tag, count in counts.items() if count} == kept


@pytest.mark.parametrize("name", ["ls_choices.csv", "ls_choices_min.json", "list_view.parquet"])
def test_added_tags_are_written_in_the_files_own_form(run, tmp_path, name):
    path, tags = CASES / "formats" / name, ["plumbing", "roof", "wiring"]
    copy = audited(run, path, tmp_path, "--verified", path.with_name("ls_verdicts.csv"))
    if copy.suffix == ".parquet":
        assert pq.read_schema(copy) == pq.read_schema(path)
    elif copy.suffix == ".csv":
        assert json.loads(pd.read_csv(copy)["trade"][0]) == {"choices": tags}
    else:
        assert json.loads(copy.read_bytes())[0]["trade"] == {"choices": tags}
    assert tag_sets(load(copy))[0] == set(tags)


def test_a_shared_formula_survives(run, tmp_path):
    path = CASES / "formats" / "shared_formula.xlsx"
    checks = path.with_name("shared_formula_verdicts.csv")
    copy = audited(run, path, tmp_path, "--ignore", "pasted*", "--verified", checks)
    cells = [cell.value for row in openpyxl.load_workbook(copy).active["B2:C31"] for cell in row]
    assert sum(cell.startswith("=") and len(cell) > 1 for cell in filter(None, cells)) == 59


@pytest.mark.parametrize("name", ["decimal_comma.csv", "decimal_comma_whole.csv"])
def test_a_count_of_columns_reads_decimal_commas(name):
    path = CASES / "formats" / name
    values = load(path, labels=-3).X
    assert values.tolist() == load(path, tags="a,b,c").records.to_numpy().tolist()
    assert 2234 in values
