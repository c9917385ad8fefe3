import json
import shlex

import pytest

import tagsift
from tagsift._labels import to_tag_lists
from tagsift.methods import sift_fitting
from tests.auditing.examples import example_table, read_csv

TABLES = ["patterns.csv", "problems.csv", "row-check.csv", "spot-check.csv", "suggestions.csv"]
OUTPUTS = sorted(
    [".tagsift-outputs.json", "cleaned.csv", "model.tagsift", "report.html", "tags.csv", *TABLES]
)
QUICK = ["--method", "br"]


def type_check(path, line, word):
    sheet = read_csv(path)
    sheet.loc[line, "checked"] = word
    sheet.to_csv(path, index=False, sep=";")
    return (*sheet.loc[line, ["id", "tag"]], word)


def checks_in(path):
    return set(
        read_csv(path).query("checked != ''")[["id", "tag", "checked"]].itertuples(False, None)
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_outputs_agree(run, table, tmp_path):
    out = tmp_path / "out"
    outcome = run("audit", table, "--out", out, "--json")
    summary, tags = json.loads(outcome.out), read_csv(out / "tags.csv")
    assert sorted(contents(out)) == OUTPUTS
    assert summary["drop"] == (tags["verdict"] == "drop").sum() > 0
    assert tags["confidence"].astype(float).is_monotonic_increasing
    assert set(tags["checked"]) == {""}

    cleaned = tagsift.load(out / "cleaned.csv")
    lists = zip(cleaned.ids, to_tag_lists(cleaned.candidates, cleaned.label_names), strict=True)
    kept = tags.query("verdict != 'drop'")[["id", "tag"]].itertuples(False, None)
    assert {(id, tag) for id, row in lists for tag in row} == set(kept)
    assert sorted(tagsift.load_model(out / "model.tagsift").label_names_) == sorted(
        set(tags["tag"])
    )


def test_a_second_run_gives_the_same_tables_and_page(run, table, tmp_path):
    out = tmp_path / "out"
    run("audit", table, "--out", out)
    first = contents(out)
    assert "Warning" not in run("audit", table, "--out", out).err
    assert contents(out) == first


def test_checking_tags_csv_in_place_round_after_round(run, table, tmp_path):
    out, typed = tmp_path / "out", set()
    run("audit", table, "--out", out)
    for number, word in [(1, "keep"), (2, "drop")]:
        typed.add(type_check(out / "tags.csv", 3, word))
        before = (out / "tags.csv").read_bytes()
        outcome = run("audit", table, "--out", out, "--verified", out / "tags.csv")
        assert (outcome.status, "did not use" in outcome.err) == (0, False)
        assert checks_in(out / "tags.csv") == typed
        assert (out / f"tags.earlier-{number}.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("tags", "row,id,tag,confidence,verdict,checked\n1,r1,beta,0.1,drop,keep\n", "did not use"),
        ("tags", "row,id,tag,confidence,verdict,checked\n1,r1,beta,0.1,drop,hmm\n", "not be read"),
        ("tags", "row,id,tag,confidence,verdict,checked,note\n1,r1,beta,0.1,drop,,ask\n", ""),
        ("suggestions", "row,id,tag,confidence,checked\n1,r1,beta,0.9,yes\n", "did not use"),
        ("row-check", 'id,true_tags\nr1,"alpha, beta"\n', "did not use 1 check in"),
    ],
)
def test_checks_that_were_not_passed_are_kept(run, table, tmp_path, name, text, advice):
    (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
    outcome = run("audit", table, "--out", tmp_path)
    assert (tmp_path / f"{name}.earlier-1.csv").read_text(encoding="utf-8") == text
    assert advice in outcome.err


@pytest.mark.parametrize("is_from_an_audit", [True, False])
def test_no_file_of_the_users_is_replaced(run, table, tmp_path, is_from_an_audit):
    out = tmp_path / "out"
    run("audit", table, "--out", out, *QUICK) if is_from_an_audit else out.mkdir()
    for name in OUTPUTS[1:]:
        with (out / name).open("ab") as file:
            file.write(b"mine")
    before = contents(out)
    outcome = run("audit", table, "--out", out, *QUICK)
    for name in OUTPUTS[1:]:
        copy = name.replace(".", ".earlier-1.")
        assert contents(out)[copy] == before[name]
        assert copy in outcome.err
    assert "Warning" not in run("audit", table, "--out", out, *QUICK).err


@pytest.mark.parametrize("manifest", ["", "[]", '{"version": 2, "files": {}}'])
def test_without_a_sound_manifest_every_file_is_the_users(run, table, tmp_path, manifest):
    (tmp_path / OUTPUTS[0]).write_text(manifest, encoding="utf-8")
    (tmp_path / "report.html").write_text("mine", encoding="utf-8")
    run("audit", table, "--out", tmp_path, *QUICK)
    assert (tmp_path / "report.earlier-1.html").read_text(encoding="utf-8") == "mine"


def test_answers_typed_over_the_verdicts_are_kept_and_explained(run, table, tmp_path):
    run("audit", table, "--out", tmp_path, *QUICK)
    type_check(tmp_path / "tags.csv", 0, "keep")
    typed = (tmp_path / "tags.csv").read_text(encoding="utf-8").replace(";keep;;;", ";drop;;;", 1)
    (tmp_path / "tags.csv").write_text(typed, encoding="utf-8")
    outcome = run("audit", table, "--out", tmp_path, "--verified", tmp_path / "tags.csv", *QUICK)
    assert "answers belong under 'checked'" in outcome.err
    assert (tmp_path / "tags.earlier-1.csv").read_text(encoding="utf-8") == typed


def test_carried_answers_are_kept_once_a_run_no_longer_uses_them(run, table, tmp_path):
    out = tmp_path / "out"
    run("audit", table, "--out", out, *QUICK)
    typed = type_check(out / "spot-check.csv", 0, "drop")
    (out / "spot-check.csv").rename(tmp_path / "mine.csv")
    for _ in range(2):
        run("audit", table, "--out", out, "--verified", tmp_path / "mine.csv", *QUICK)
    assert sorted(contents(out)) == OUTPUTS
    assert "did not use 1 check" in run("audit", table, "--out", out, *QUICK).err
    assert checks_in(out / "spot-check.earlier-1.csv") == {typed}


def test_following_the_advice_keeps_every_answer_in_play(run, table, tmp_path):
    out = tmp_path / "out"
    run("audit", table, "--out", out, *QUICK)
    typed = {type_check(out / "spot-check.csv", 150, "drop")}
    passed = ["--verified", out / "spot-check.csv"]
    for n_rows in (0, 12, 24):
        sheet = read_csv(out / "row-check.csv")
        is_open = (sheet.index < n_rows) & ~sheet["id"].isin([id for id, *_ in typed])
        sheet.assign(true_tags=sheet["true_tags"].mask(is_open, "ok")).to_csv(
            out / "row-check.csv", index=False
        )
        outcome = run("audit", table, "--out", out, *passed, *QUICK)
        assert "did not use" not in outcome.err
        assert typed <= checks_in(out / "tags.csv")
        assert (read_csv(out / "row-check.csv")["true_tags"] != "").sum() == is_open.sum()
        passed = shlex.split(outcome.out.rpartition("again with ")[2])


def test_an_answer_whose_row_has_gone_is_kept(run, table, tmp_path):
    out = tmp_path / "out"
    run("audit", table, "--out", out, *QUICK)
    typed = type_check(out / "spot-check.csv", 0, "drop")
    (out / "spot-check.csv").rename(tmp_path / "mine.csv")
    run("audit", table, "--out", out, "--verified", tmp_path / "mine.csv", *QUICK)
    read_csv(table).query(f"id != '{typed[0]}'").to_csv(table, index=False)
    outcome = run("audit", table, "--out", out, "--verified", out / "spot-check.csv", "--json")
    assert "Skipped 1 answer whose row is gone" in json.loads(outcome.out)["warnings"][0]
    assert checks_in(out / "spot-check.earlier-1.csv") == {typed}


def test_an_old_report_and_edited_merges_are_kept(run, tmp_path):
    """People could answer in the reports that version 1 of the manifest lists."""
    out, table = tmp_path / "out", tmp_path / "items.csv"
    example_table(["invoice", "invoices", "login", "bug"]).to_csv(table, index=False)
    run("audit", table, "--out", out, *QUICK)
    manifest = json.loads((out / OUTPUTS[0]).read_bytes()) | {"version": 1}
    (out / OUTPUTS[0]).write_text(json.dumps(manifest), encoding="utf-8")
    (out / "merges.csv").write_text("tag,into\nbug,login\n", encoding="utf-8")
    before = contents(out)
    outcome = run("audit", table, "--out", out, "--protect", "bug", *QUICK)
    kept = {name: content for name, content in contents(out).items() if ".earlier-" in name}
    assert kept == {
        "report.earlier-1.html": before["report.html"],
        "merges.earlier-1.csv": before["merges.csv"],
    }
    assert "did not save" in outcome.err
    assert "--merge" in outcome.err


@pytest.mark.parametrize("is_edited", [True, False])
def test_the_copy_of_another_format_does_not_linger(run, table, tmp_path, is_edited):
    out = tmp_path / "out"
    run("audit", table, "--out", out, *QUICK)
    if is_edited:
        (out / "cleaned.csv").write_text("mine", encoding="utf-8")
    (out / "cleaned.xlsx").write_text("mine", encoding="utf-8")
    example_table().to_parquet(tmp_path / "items.parquet")
    outcome = run("audit", tmp_path / "items.parquet", "--out", out, *QUICK)
    wanted = {"cleaned.parquet", "cleaned.xlsx", *["cleaned.earlier-1.csv"] * is_edited}
    assert {path.name for path in out.glob("cleaned*")} == wanted
    assert "cleaned.xlsx is left as it was" in outcome.err


@pytest.mark.parametrize(
    ("name", "out", "message"),
    [
        ("cleaned.csv", ".", "would replace an input"),
        ("tags.csv", ".", "would replace an input"),
        ("items.csv", "items.csv", "a folder is needed"),
        ("items.csv", "items.csv/out", "items.csv"),
    ],
)
def test_a_bad_out_is_refused_before_the_fit(run, table, monkeypatch, name, out, message):
    monkeypatch.setattr(sift_fitting, "score_rows", lambda *_, **__: pytest.fail("fitted"))
    data = table.rename(table.with_name(name))
    before = contents(data.parent)
    outcome = run("audit", data, "--out", data.parent / out)
    assert (outcome.status, message in outcome.err) == (2, True)
    assert contents(data.parent) == before


def test_a_failure_while_writing_leaves_the_earlier_outputs(run, table, tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    out = tmp_path / "out"
    run("audit", table, "--out", out)
    type_check(out / "tags.csv", 0, "keep")
    before = contents(out)
    monkeypatch.setattr("tagsift.auditing.writing.outputs.save_model", fill_the_disk)
    assert run("audit", table, "--out", out, "--method", "br").status == 2
    assert contents(out) == before


def test_the_outputs_may_go_beside_a_file_of_tag_names(run, tmp_path):
    lines = [
        f"some words on topic{row % 2} and item{row}\t{row % 2}\te{row}\n" for row in range(30)
    ]
    (tmp_path / "train.tsv").write_text("".join(lines), encoding="utf-8")
    (tmp_path / "labels.txt").write_text("joy\nfear\n", encoding="utf-8")
    names = ["--labels", tmp_path / "labels.txt"]
    assert run("audit", tmp_path / "train.tsv", *names, "--out", tmp_path).status == 0
    assert set(read_csv(tmp_path / "tags.csv")["tag"]) == {"joy", "fear"}
