"""The report in a real browser."""

import json
from dataclasses import replace

import pandas as pd
import pytest

import tagsift
from tagsift.auditing.checks import read_verified
from tests.auditing.examples import Dictated, dictated_data, example_table, read_csv
from tests.browsing import browser, expect, press  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore:No model.tagsift")


@pytest.fixture
def page(browser):  # noqa: F811
    """A page that fails its test if it logs anything, or requests anything but a report."""
    context = browser.new_context(viewport={"width": 1200, "height": 900})
    page, faults = context.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda r: r.url.endswith("/report.html") or faults.append(r.url))
    yield page
    context.close()
    assert faults == []


def show(page, folder):
    page.goto((folder / "report.html").as_uri())


def save(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return set(read_csv(path)[["id", "tag", "verdict"]].itertuples(False, None))


def test_two_rounds_of_review(page, run, table, tmp_path):
    out = tmp_path / "out"
    run("audit", table, "--out", out)
    show(page, out)
    press(page, "k", "d", "k", "u", "ArrowRight", "d")
    page.reload()
    expect(page.locator("#progress")).to_have_text("3 checked: 1 keep, 2 drop")
    first = save(page, tmp_path / "first.csv")

    assert run("audit", table, "--out", out, "--verified", tmp_path / "first.csv").status == 0
    tags = read_csv(out / "tags.csv").query("checked != ''")
    assert set(tags[["id", "tag", "verdict"]].itertuples(False, None)) == first
    cleaned = read_csv(out / "cleaned.csv").set_index("id")["tags"]
    assert all((tag in cleaned[id]) == (verdict == "keep") for id, tag, verdict in first)

    page.evaluate("localStorage.clear()")
    show(page, out)
    expect(page.locator("#changes")).to_contain_text("3 checks obeyed")
    page.locator("#card").scroll_into_view_if_needed()
    press(page, "k")
    second = save(page, tmp_path / "second.csv")
    assert first < second
    assert len(second) == 4


def test_a_corrected_file_wins_over_the_browsers_memory(page, tmp_path):
    tagsift.audit(dictated_data(), Dictated()).save(tmp_path)
    show(page, tmp_path)
    press(page, "k", "k")
    (changed, unsent) = sorted(save(page, tmp_path / "first.csv"))
    corrected = pd.DataFrame([[*changed[:2], "drop"]], columns=["id", "tag", "verdict"])
    tagsift.audit(dictated_data(), Dictated(), verified=corrected).save(tmp_path)
    show(page, tmp_path)
    assert save(page, tmp_path / "second.csv") == {(*changed[:2], "drop"), unsent}

    with pytest.warns(tagsift.TagsiftWarning, match="is kept as"):
        tagsift.audit(replace(dictated_data(), ids=list("pqrs")), Dictated()).save(tmp_path)
    show(page, tmp_path)
    expect(page.locator("#progress")).to_have_text("Nothing checked yet")


def test_review_goes_on_when_the_browser_cannot_store(page, tmp_path):
    tagsift.audit(dictated_data(), Dictated()).save(tmp_path)
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    show(page, tmp_path)
    press(page, "k", "d")
    expect(page.locator("#no-storage")).to_be_visible()
    assert len(save(page, tmp_path / "verdicts.csv")) == 2


def test_markup_and_formulas_stay_text(page, tmp_path):
    hostile = "</script><img src=x><!--"
    names = [hostile, "=1+1", 'a "é" b', "{{x}}"]
    frame = example_table(names)
    frame["id"] = [f"={number}+{hostile}" for number in range(len(frame))]
    data = tagsift.load(frame.assign(text=f"{hostile} some words"), text="text")
    assert sorted(data.label_names) == sorted(names)
    tagsift.audit(data).save(tmp_path)
    show(page, tmp_path)
    expect(page.locator(".content .text")).to_have_text(f"{hostile} some words")
    for name in names:
        page.locator("#tags").get_by_role("button", name=name).click()
        expect(page.locator("#evidence mark")).to_have_text(name)
        press(page, "d")
    assert page.locator("img").count() == 0
    saved = save(page, tmp_path / "verdicts.csv")
    assert "'=1+1" in {tag for _, tag, _ in saved}
    assert all(id.startswith("'=") for id, _, _ in saved)
    assert read_verified([tmp_path / "verdicts.csv"], data).sum(axis=0).tolist() == [-1] * 4


def test_search_filters_sorting_and_missing_tags(page, tmp_path):
    tagsift.audit(dictated_data(), Dictated()).save(tmp_path)
    show(page, tmp_path)
    press(page, "/", "k")
    expect(page.locator("#evidence")).to_contain_text("No tag on this page matches")
    expect(page.locator("#progress")).to_have_text("Nothing checked yet")
    page.fill("#search", "y")
    page.select_option("#state", "drop")
    expect(page.locator("#queue b")).to_have_text(["b"])

    for expected in ("abc", "cba"):
        page.locator("#tags").get_by_role("button", name="Given").click()
        expect(page.locator("#tags tbody th")).to_have_text(list(expected))

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator("footer").scroll_into_view_if_needed()
    press(page, "d")
    expect(page.locator("#progress")).to_have_text("Nothing checked yet")
    page.click("#review-missing")
    press(page, "k")
    assert save(page, tmp_path / "verdicts.csv") == {("x", "b", "keep")}


def show_dictated(page, folder, data=None, **options):
    tagsift.audit(data or dictated_data(), Dictated(), **options).save(folder)
    show(page, folder)


def test_one_intention_gives_one_verdict(page, tmp_path):
    show_dictated(page, tmp_path)
    page.click("#keep")
    press(page, " ", "Enter")
    expect(page.locator("#progress")).to_have_text("1 checked: 1 keep, 0 drop")
    page.dblclick("#drop", delay=150)
    expect(page.locator("#progress")).to_have_text("2 checked: 1 keep, 1 drop")
    page.focus("#keep")
    for _ in range(3):
        page.keyboard.down("Enter")
    expect(page.locator("#progress")).to_have_text("3 checked: 2 keep, 1 drop")


def test_the_list_ends_and_overwrites_nothing(page, tmp_path):
    show_dictated(page, tmp_path)
    press(page, *"kkkkkk", "d", "d")
    expect(page.locator("#evidence")).to_contain_text("This list is finished")
    expect(page.locator("#progress")).to_have_text("6 checked: 6 keep, 0 drop")


@pytest.mark.parametrize("has_ids", [True, False])
def test_progress_follows_the_rows_when_the_data_changes(page, tmp_path, has_ids):
    table = example_table() if has_ids else example_table().drop(columns="id")
    tagsift.audit(table[1:]).save(tmp_path)
    show(page, tmp_path)
    press(page, "k", "d")
    save(page, tmp_path / "before.csv")
    tagsift.audit(table).save(tmp_path)
    show(page, tmp_path)
    save(page, tmp_path / "after.csv")
    before, after = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("before", "after"))
    assert after["row"].tolist() == (before["row"] + 1).tolist()
    assert after[["tag", "verdict"]].equals(before[["tag", "verdict"]])
    assert tagsift.audit(table, verified=tmp_path / "after.csv").summary["checked"] == 2


def test_progress_that_the_first_release_stored_is_kept(page, tmp_path):
    show_dictated(page, tmp_path)
    line = {"row": 1, "id": "w", "tag": 1, "verdict": "drop", "kind": "given"}
    stored = json.dumps({"made": {"1:1": line}, "history": [["1:1", None]]})
    page.evaluate("text => localStorage['tagsift-review-1:1458f320fe2a3a46b617'] = text", stored)
    page.reload()
    assert save(page, tmp_path / "verdicts.csv") == {("w", "b", "drop")}


def test_unsaved_saved_and_applied_checks_differ(page, tmp_path):
    show_dictated(page, tmp_path)
    press(page, "k")
    save(page, tmp_path / "first.csv")
    press(page, "k")
    save(page, tmp_path / "second.csv")
    press(page, "k")
    show_dictated(page, tmp_path, verified=tmp_path / "first.csv")
    expect(page.locator("#states span")).to_have_text(["1 unsaved", "1 saved", "1 applied"])
    for state in ("unsaved", "saved", "applied"):
        page.select_option("#state", state)
        expect(page.locator("#queue small")).to_have_text([state])


def test_a_confirmed_suggestion_joins_its_rows_tags(page, tmp_path):
    show_dictated(page, tmp_path)
    page.click("#review-missing")
    press(page, "k")
    save(page, tmp_path / "verdicts.csv")
    for verified in (None, tmp_path / "verdicts.csv"):
        show_dictated(page, tmp_path, verified=verified)
        page.fill("#search", "x")
        expect(page.locator("#evidence > .chips .chip")).to_have_text(["b"])


def test_search_finds_the_very_row(page, tmp_path):
    table = example_table().assign(text="row 1 is like r1")
    table.loc[20, "text"] = "Crème brûlée à Łódź"
    tagsift.audit(tagsift.load(table, text="text")).save(tmp_path)
    show(page, tmp_path)
    for query, row in [("r1", 0), ("1", 0), ("Row 12", 11), ("creme BRULEE lodz", 20)]:
        page.fill("#search", query)
        expect(page.locator("#evidence > .quiet")).to_contain_text(f"Row {row + 1} · r{row + 1} ")
        expect(page.locator("#queue li")).to_have_count(len(table["tags"][row].split("|")))


@pytest.mark.filterwarnings("ignore:Only 19 checks")
def test_two_people_in_a_second_round_conflict_only_where_they_disagree(page, tmp_path):
    first = tagsift.audit(example_table()).spot_check.head(12).assign(checked="keep")
    tagsift.audit(example_table(), verified=first).save(tmp_path)

    def review(name, state, keys):
        show(page, tmp_path)
        page.select_option("#state", state)
        page.focus("#card")
        press(page, *keys)
        save(page, tmp_path / name)
        page.evaluate("localStorage.clear()")
        return tmp_path / name

    revised, new = review("revised.csv", "applied", "d"), review("new.csv", "open", "k" * 7)
    result = tagsift.audit(example_table(), verified=[new, revised])
    assert result.tags["checked"].value_counts()[["keep", "drop"]].tolist() == [18, 1]
    assert result.summary["measured"]["checks"] == 12
    with pytest.raises(tagsift.InputError) as refusal:
        tagsift.audit(example_table(), verified=[new, review("other.csv", "open", "d" * 7)])
    assert str(refusal.value).count("other.csv") == 7
