import json

import pytest

import tagsift
from tagsift._labels import to_tag_lists
from tests.auditing.examples import read_csv

OUTPUTS = ["cleaned.csv", "model.tagsift", "report.html", "suggestions.csv", "tags.csv"]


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
    assert "Rows left with no tag" in run("audit", table, "--out", out).out
    first = contents(out) | {"model.tagsift": None}
    run("audit", table, "--out", out)
    assert contents(out) | {"model.tagsift": None} == first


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
    assert "What your checks changed" in (out / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("tags", "row,id,tag,confidence,verdict,checked\n1,r1,beta,0.1,drop,keep\n", "did not use"),
        ("tags", "row,id,tag,confidence,verdict,checked\n1,r1,beta,0.1,drop,hmm\n", "not be read"),
        ("tags", "row,id,tag,confidence,verdict,checked,note\n1,r1,beta,0.1,drop,,ask\n", ""),
        ("suggestions", "row,id,tag,confidence,checked\n1,r1,beta,0.9,yes\n", "did not use"),
    ],
)
def test_checks_that_were_not_passed_are_kept(run, table, tmp_path, name, text, advice):
    (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
    outcome = run("audit", table, "--out", tmp_path)
    assert (tmp_path / f"{name}.earlier-1.csv").read_text(encoding="utf-8") == text
    assert advice in outcome.err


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
    monkeypatch.setattr(tagsift.Sift, "fit", lambda *_, **__: pytest.fail("fitted"))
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
    monkeypatch.setattr("tagsift.auditing.result.save_model", fill_the_disk)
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
