import warnings

import numpy as np
import pandas as pd
import pytest

import tagsift
from tagsift import InputError, TagsiftWarning
from tagsift.auditing.checks import make_sheets, read_checks
from tagsift.auditing.source import DataSource
from tagsift.auditing.writing.csv_files import write_table
from tagsift.judge import Drawn
from tests.auditing.examples import read_csv

TAGS = ["billing", "login", "late delivery", "bug"]


def tickets(n_rows=300, seed=0, wrong_share=0.3, ids=True):
    """A table with a column of truth. Some rows have a false tag too."""
    rng = np.random.default_rng(seed)
    true, other = rng.integers(4, size=n_rows), rng.integers(1, 4, size=n_rows)
    words = rng.integers(97, 123, (n_rows, 4, 6), dtype=np.uint8).view("S6")[..., 0].astype(str)
    lines = [
        (f"{' '.join(noise)} topic{tag}", TAGS[tag] + f";{TAGS[(tag + step) % 4]}" * is_wrong)
        for noise, tag, step, is_wrong in zip(
            words, true, other, (rng.random(n_rows) < wrong_share).tolist(), strict=True
        )
    ]
    table = pd.DataFrame(lines, columns=["text", "tags"]).assign(truth=np.array(TAGS)[true])
    return table.assign(id=[f"t{seed}-{row}" for row in range(n_rows)]) if ids else table


def source_of(table, merge=None, **options):
    return DataSource.in_memory(tagsift.load(table, **options), merge)


def sheet_of(source, verified=None, kind="row-check"):
    with warnings.catch_warnings(action="ignore"):
        return make_sheets(source, read_checks(verified, source))[kind]


def answered(sheet, table, lines):
    truth = sheet["text"].map(table.set_index("text")["truth"])
    return sheet.assign(true_tags=sheet["true_tags"].mask(sheet.index.isin(lines), truth))


def true_tags(checks, source):
    """By the position of each row that was checked whole."""
    answers, names = checks.answers, np.array(source.tag_names)
    return {
        int(row): set(names[answers.tags[(answers.rows == row) & (answers.values > 0)]])
        for row in answers.whole_rows.rows
    }


def n_random(checks):
    return int((checks.answers.whole_rows.drawn == Drawn.AT_RANDOM).sum())


TABLE = tickets()
SOURCE = source_of(TABLE)
SHEET = sheet_of(SOURCE)


def read_cell(cell, tags=("billing;bug", "login", "late delivery"), **options):
    """What one answer on the first row says."""
    source = source_of(pd.DataFrame({"text": ["a", "b", "c"], "tags": tags}), **options)
    gold = pd.DataFrame({"row": [1, 2], "true_tags": [cell, "(ok)"]})
    return true_tags(read_checks(gold, source), source).get(0)


def test_the_sheet_is_blind_and_shows_the_given_tags():
    assert list(SHEET) == ["row", "id", "text", "tags", "true_tags", "format"]
    assert SHEET["format"].str.startswith("tagsift-row-check-1").all()
    rows = TABLE.iloc[SHEET["row"] - 1]
    assert SHEET["row"].nunique() == 200
    assert SHEET["text"].tolist() == rows["text"].tolist()
    assert [set(cell.split(", ")) for cell in SHEET["tags"]] == [
        set(cell.split(";")) for cell in rows["tags"]
    ]


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["ok", " OK ", "Ok.", "(ok)"], {"billing", "bug"}),
        (["none", "NONE", "None.", [], "[]", np.array([])], set()),
        (["", np.nan, None, pd.NA, "?", "skip"], None),
        (["Late  Delivery", "late delivery.", ("late delivery",)], {"late delivery"}),
        (
            [
                *(
                    f"LOGIN{gap}late delivery"
                    for gap in [",", "; ", "|", "\n", "\uff0c", " / ", " "]
                ),
                "login, late delivery,",
                "['login', 'late delivery']",
                ["login", "late delivery"],
            ],
            {"login", "late delivery"},
        ),
    ],
)
def test_ways_to_write_an_answer(cells, meant):
    assert [read_cell(cell) for cell in cells] == [meant] * len(cells)


def test_the_datas_own_separator_and_tags_that_hold_a_usual_one():
    tags = ["food, drink~~sport", "art", "sport"]
    assert read_cell("art~~Food, drink", tags, separator="~~") == {"art", "food, drink"}
    assert read_cell("food, drink, art", tags, separator="~~") == {"art", "food, drink"}


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("login, biling", "index 0: the data has no tag 'biling'. Is it 'billing'"),
        ("ok, login", "'ok' must stand alone"),
        ("+login", r"no tag '\+login'"),
        ("billing -bug", "no tag"),
        (",", "not a list of tags"),
    ],
)
def test_what_is_not_clear_is_refused(cell, message):
    with pytest.raises(InputError, match=message):
        read_cell(cell)


@pytest.mark.parametrize(("word", "as_word"), [("ok", {"bug"}), ("none", set())])
def test_a_tag_that_is_named_like_an_answer(word, as_word):
    tags = ["bug", word, "login"]
    with pytest.raises(InputError, match="may be the tag of that name"):
        read_cell(word, tags)
    assert read_cell(f'["{word}"]', tags) == read_cell([word], tags) == {word}
    assert read_cell(f"({word})", tags) == as_word
    source = source_of(pd.DataFrame({"text": ["a", "b", "c"], "tags": tags}))
    gold = pd.DataFrame({"row": [1, 2, 3], "true_tags": [[word], [word], []]})
    carried = read_checks(sheet_of(source, gold), source)
    assert true_tags(carried, source) == {0: {word}, 1: {word}, 2: set()}


def test_the_vocabulary_gives_further_tags_and_descriptions():
    vocabulary = pd.DataFrame({"tag": ["refund", "bug"], "description": ["", "A fault in {text}"]})
    assert read_cell("Refund", vocabulary=vocabulary) == {"refund"}
    source = source_of(TABLE[:20], vocabulary=vocabulary)
    rows = sheet_of(source).query("tags == 'bug'")
    tags = sheet_of(source, kind="spot-check").query("tag == 'bug'")
    assert rows["descriptions"].tolist() == [f"bug: A fault in {t}" for t in rows["text"]] != []
    assert tags["description"].tolist() == [f"A fault in {t}" for t in tags["text"]] != []


def test_ok_means_the_tags_that_the_sheet_showed():
    sheet, changed = SHEET[:1].assign(true_tags="ok"), TABLE.copy()
    row = sheet["row"][0] - 1
    changed.loc[row, "tags"] = ";".join(TAGS)
    source = source_of(changed)
    assert true_tags(read_checks(sheet, source), source) == {row: {*TABLE["tags"][row].split(";")}}


def test_gold_rows_serve_but_only_the_sheet_measures():
    gold = TABLE[["id", "truth"]].rename(columns={"truth": "True tags"})
    checks = read_checks([gold[:5], gold[5:9]], SOURCE)
    assert true_tags(checks, SOURCE) == {row: {TABLE["truth"][row]} for row in range(9)}
    assert set(checks.answers.drawn) == {Drawn.UNKNOWN}
    assert checks.answers.whole_rows.sources.tolist() == [0] * 5 + [1] * 4
    with pytest.warns(TagsiftWarning, match="Skipped 1 answer whose row is gone.*'t0-0'"):
        assert len(read_checks(gold[:5], source_of(TABLE[1:])).answers.whole_rows) == 4
    with pytest.raises(InputError, match="no row has the id"):
        read_checks(gold[:5], source_of(TABLE[5:]))


def test_gold_rows_that_the_sheet_carries_do_not_lengthen_the_sample():
    gold = answered(SHEET, TABLE, range(41, 46))[["id", "true_tags"]]
    sheet = sheet_of(SOURCE, gold)
    assert (sheet["true_tags"] != "").sum() == 5
    assert n_random(read_checks([gold, answered(sheet, TABLE, range(40))], SOURCE)) == 40


def test_conflicts_name_both_lines():
    whole = pd.DataFrame({"row": [1], "true_tags": ["login"]})
    for tag, verdict in [("login", "drop"), ("bug", "keep")]:
        single = pd.DataFrame({"row": 1, "tag": tag, "verdict": verdict}, index=[7])
        with pytest.raises(InputError, match=f"index 7: this {verdict}s the tag '{tag}'.*index 0"):
            read_checks([whole, single], SOURCE)
    with pytest.raises(InputError, match="conflicting"):
        read_checks([whole, whole.assign(true_tags="login, bug")], SOURCE)
    agreeing = pd.DataFrame({"row": 1, "tag": ["login", "bug"], "verdict": ["keep", "drop"]})
    assert true_tags(read_checks([agreeing, whole, whole], SOURCE), SOURCE) == {0: {"login"}}


def test_answers_follow_merges():
    table = pd.DataFrame({"text": list("vwxyz"), "tags": ["a;b", "a;b", "a;b", "a;c", "d"]})
    source = source_of(table, {"a": "b", "b": "new", "c": "(delete)"})
    lines = [(1, "a", "drop"), (1, "b", "keep"), (2, "a", "drop"), (3, "a", "no"), (3, "b", "no")]
    singles = pd.DataFrame([*lines, (4, "c", "keep")], columns=["row", "tag", "verdict"])
    checks = read_checks([singles, pd.DataFrame({"row": [5], "true_tags": "a, c"})], source)
    new = np.full(5, source.tag_names.index("new"))
    assert checks.answers.at(np.arange(5), new).tolist() == [1, 0, -1, 0, 1]
    assert true_tags(checks, source) == {4: {"new"}}
    merged = source_of(TABLE, {"bug": "login"})
    assert n_random(read_checks(answered(SHEET, TABLE, range(50)), merged)) == 50


def test_the_sheet_carries_its_answers_and_grows(tmp_path):
    table = tickets(500)
    source = source_of(table)
    sheet = answered(sheet_of(source), table, [*range(160), 199])
    write_table(again := sheet_of(source, sheet), tmp_path / "row-check.csv")
    assert (len(again), again["row"][:200].tolist()) == (400, sheet["row"].tolist())
    assert set(again["true_tags"]) == {"", "ok", *TAGS}
    with pytest.warns(TagsiftWarning, match="leaves out 1 answer"):
        first = read_checks(sheet, source)
    second = read_checks(tmp_path / "row-check.csv", source)
    assert true_tags(first, source) == true_tags(second, source)
    assert n_random(first) == n_random(second) == 160


@pytest.mark.parametrize(
    ("lines", "expected", "warning"),
    [
        ([line for line in range(50) if line % 5 != 3], 40, "10 went unanswered"),
        ([*range(30), 90, 150], 30, "leaves out 2 answers"),
        ([*range(100), *range(102, 160, 3)], 100, "leaves out 20 answers"),
        (range(0, 200, 3), 0, "leaves out 67 answers"),
        (range(100, 130), 0, "leaves out 30 answers"),
        (np.flatnonzero(~SHEET["tags"].str.contains(","))[:80], 0, "leaves out"),
    ],
)
def test_picked_lines_are_obeyed_but_not_random(lines, expected, warning):
    """Taking the other lines out of the sheet does not hide them."""
    sheet = answered(SHEET, TABLE, lines).query("true_tags != ''").sort_values("text")
    with pytest.warns(TagsiftWarning, match=warning):
        checks = read_checks(sheet, SOURCE)
    assert (len(checks.answers.whole_rows), n_random(checks)) == (len(lines), expected)


@pytest.mark.parametrize("ids", [True, False])
def test_answers_outlast_deleted_moved_and_rewritten_rows(ids):
    table = tickets(ids=ids)
    sheet = answered(sheet_of(source_of(table)), table, range(40))
    gone, rewritten = sheet["row"][[3, 8]] - 1
    table.loc[rewritten, "text"] = "something else is said here now"
    changed = table.drop(index=gone)
    changed = changed.sample(frac=1, random_state=0) if ids else changed
    source = source_of(changed)
    with pytest.warns(TagsiftWarning) as caught:
        checks = read_checks(sheet, source)
    assert [str(each.message)[:30] for each in caught] == [
        "Skipped 1 answer whose row is ",
        "Skipped 1 answer as stale, bec",
    ]
    found = true_tags(checks, source)
    assert found == {row: {changed["truth"].iloc[row]} for row in found}
    assert len(found) == n_random(checks) == 38


def test_rows_with_nothing_to_know_them_by_are_refused_once_they_move():
    table = tickets(ids=False)[["tags"]]
    sheet = sheet_of(source_of(table, features=False))[:20].assign(true_tags="ok")
    assert n_random(read_checks(sheet, source_of(table, features=False))) == 20
    with pytest.raises(InputError, match="rows may have moved"):
        read_checks(sheet, source_of(table[1:], features=False))


def test_the_next_sheet_asks_for_appended_rows_first():
    sheet, grown = answered(SHEET, TABLE, range(60)), pd.concat([TABLE, tickets(100, seed=1)])
    source = source_of(grown)
    with pytest.warns(TagsiftWarning, match="25% of the data is newer.*line 80"):
        checks = read_checks(sheet, source)
    assert (n_random(checks), checks.unsampled[0]) == (60, 0.25)
    again = make_sheets(source, checks)["row-check"]
    assert again["row"][:60].equals(sheet["row"][:60])
    assert (again["row"][60:80] > 300).mean() >= 0.7
    with pytest.warns(TagsiftWarning, match="25% of the data is newer"):
        read_checks(again, source)
    checks = read_checks(answered(again, grown, range(80)), source)
    assert (n_random(checks), checks.unsampled[0]) == (80, 0)


def test_after_much_growth_old_and_new_rows_measure_in_proportion():
    sheet, grown = answered(SHEET, TABLE, range(60)), pd.concat([TABLE, tickets(900, seed=1)])
    source = source_of(grown)
    checks = read_checks(answered(sheet_of(source, sheet), grown, range(105)), source)
    whole = checks.answers.whole_rows
    is_old = whole.rows[whole.drawn == Drawn.AT_RANDOM] < 300
    assert (len(whole), len(is_old), is_old.sum(), checks.unsampled[0]) == (105, 60, 15, 0)


@pytest.mark.filterwarnings("ignore::tagsift.TagsiftWarning")
def test_the_interval_allows_for_appended_rows_that_are_worse():
    sheet = answered(SHEET, TABLE, range(100))
    grown = pd.concat([TABLE, tickets(300, seed=1, wrong_share=0.6)])
    before, after = (
        tagsift.audit(table, verified=sheet).summary["measured"] for table in (TABLE, grown)
    )
    n_wrong = grown["tags"].str.count(";").sum()
    share, old = after["wrong_share"], before["wrong_share"]
    assert after["rows"] == 100
    assert share["low"] <= n_wrong / (n_wrong + 600) <= share["high"]
    assert share["high"] - share["low"] > 2 * (old["high"] - old["low"])


@pytest.mark.parametrize("deletes", [False, True])
def test_a_copy_in_which_only_the_checked_rows_changed_is_measured_afresh(deletes):
    sheet = answered(SHEET, TABLE, range(60))
    is_fixed = TABLE["id"].isin(sheet["id"][:60]) & TABLE["tags"].str.contains(";")
    cleaned = TABLE.assign(tags=TABLE["tags"].mask(is_fixed, TABLE["truth"]))
    source = source_of(cleaned[~is_fixed] if deletes else cleaned)
    fresh = sheet_of(source)
    assert fresh["id"][:60].isin(sheet["id"][:60]).sum() < 25
    with pytest.warns(TagsiftWarning) as caught:
        checks = read_checks(sheet, source)
    assert "measures nothing here" in str(caught[-1].message)
    assert (len(checks.answers.whole_rows), n_random(checks)) == (60 - deletes * is_fixed.sum(), 0)
    again = make_sheets(source, checks)["row-check"]
    assert again["id"][:200].equals(fresh["id"])
    later = read_checks(answered(again, TABLE, range(50)), source)
    assert 45 <= n_random(later) <= 50
    assert true_tags(checks, source).items() <= true_tags(later, source).items()


@pytest.mark.parametrize("name", ["tags", "suggestions", "spot_check"])
def test_every_table_follows_its_rows(name):
    table = tickets(120, ids=False)
    table.loc[::10, "tags"] = ""
    data = tagsift.load(table)
    result = tagsift.audit(data, probabilities=data.truth * 0.98 + 0.01)
    lines = getattr(result, name).query("row > 1")[:10].assign(checked="keep")
    source = source_of(table[1:])
    with warnings.catch_warnings(action="ignore"):
        answers = read_checks(lines.drop(columns="text"), source).answers
    found = zip(answers.rows + 2, np.array(source.tag_names)[answers.tags], strict=True)
    assert set(found) == set(zip(lines["row"], lines["tag"], strict=True)) != set()


def test_texts_and_tags_stay_text_and_come_back(tmp_path):
    texts = [f"=SUM(A{row})\nand more words" for row in range(4)]
    source = source_of(pd.DataFrame({"text": texts, "tags": [["=a"], ["b, c"], ["007"], ["7"]]}))
    write_table(sheet_of(source).assign(true_tags="ok"), tmp_path / "sheet.csv")
    assert set(read_csv(tmp_path / "sheet.csv")["text"].str[:5]) == {"'=SUM"}
    found = true_tags(read_checks(tmp_path / "sheet.csv", source), source)
    assert found == {0: {"=a"}, 1: {"b, c"}, 2: {"007"}, 3: {"7"}}
