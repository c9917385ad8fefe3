"""The live review in Chromium, on a real server."""

import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import pandas as pd
import pytest
from PIL import Image

from tests.auditing.examples import example_table, read_csv
from tests.browsing import browser, expect, press  # noqa: F401
from tests.review.serving import Client, load, opened, serving, table

SCREENS = ("Check", "Rows", "Tags", "Team", "Finish")


@pytest.fixture
def visit(browser):  # noqa: F811
    """Opens a page that fails its test if a script fails, or if it asks another server."""
    contexts, faults = [], []

    def visit(address, name="ann", **options):
        contexts.append(browser.new_context(**options))
        page, origin = contexts[-1].new_page(), address.partition("?")[0]
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda r: r.url.startswith(origin) or faults.append(r.url))
        page.goto(address)
        page.fill("#name", name)
        press(page, "Enter")
        expect(page.locator("#evidence mark")).to_be_visible()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def expect_random_checks(page, count):
    """A poll may bring the count before the answer's own reply, and till then keys do nothing."""
    expect(page.locator("body:not(.saving) #so-far .random b")).to_have_text(str(count))


def go(page, screen):
    page.get_by_role("navigation").get_by_role("link", name=screen).click()


def test_one_intention_gives_one_saved_answer(visit, address, session):
    page = visit(address)
    first = page.locator("#evidence").inner_text()
    assert "Model" not in first
    page.click("#keep")
    expect_random_checks(page, 1)
    press(page, " ", "Enter")
    page.dblclick("#drop", delay=150)
    expect_random_checks(page, 2)
    for key, count in [("Enter", 3), ("k", 4)]:
        page.focus("#keep")
        for _ in range(3):
            page.keyboard.down(key)
            expect_random_checks(page, count)
        page.keyboard.up(key)
    expect(page.locator("#status")).to_contain_text("Saved")
    expect(page.locator("#measured")).to_contain_text("90% intervals from 4 random checks")
    expect(page.locator("#measured .figure b").first).to_have_text(re.compile(r"\d+% to \d+%"))
    assert len(session.ledger.histories) == 4

    page.reload()
    for count in (4, 3, 2, 1):
        expect_random_checks(page, count)
        press(page, "u")
    expect(page.locator("#evidence")).to_have_text(first, use_inner_text=True)


def test_on_a_phone_from_a_search_to_the_cleaned_copy(visit, address, tmp_path):
    page = visit(address, viewport={"width": 360, "height": 700}, has_touch=True)
    page.tap("#keep")
    expect_random_checks(page, 1)
    for screen in SCREENS:
        go(page, screen)
        expect(page.locator(f"#{screen.lower()}-screen")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, screen

    go(page, "Rows")
    for query, row in [("r1", "Row 1 "), ("12", "Row 12 "), ("creme brulee", "Row 21 ")]:
        page.fill("#search", query)
        expect(page.locator("#rows li")).to_have_text([re.compile(f"^{row}")])
    page.tap("#rows button")
    lacking = next(tag for tag in ("alpha", "beta", "gamma") if tag not in table()["tags"][20])
    page.fill("#new-tag", lacking)
    page.tap("#add-tag")
    expect(page.locator("#editor-tags .chip.checked.keep", has_text=lacking)).to_be_visible()
    page.tap("#close-editor")
    expect(page.locator("#rows .chip", has_text=lacking)).to_be_visible()

    page.fill("#search", "")
    expect(page.locator("#found")).to_contain_text("120 rows")
    page.fill("#rows-tag", "delta")
    page.tap("#select-all")
    page.tap("#bulk-drop")
    expect(page.locator("#status")).to_contain_text("Dropped delta on")
    go(page, "Finish")
    page.fill("#cut", "0")
    page.tap("#write")
    expect(page.locator("#outputs")).to_contain_text("with every answer")
    cleaned = pd.read_parquet(tmp_path / "cleaned.parquet")["tags"]
    assert lacking in cleaned[20]
    assert cleaned.str.contains("delta").sum() <= 1
    assert cleaned.str.contains("gamma").sum() >= table()["tags"].str.contains("gamma").sum()


def test_a_disagreement_is_settled(visit, address, session):
    for name, verdict in [("bo", "keep"), ("cy", "drop")]:
        Client(address, name).post("edit", row=0, tag="alpha", verdict=verdict)
    page = visit(address)
    go(page, "Team")
    expect(page.locator("#disputes")).to_contain_text("cy said drop")
    page.locator("#disputes button.drop").click()
    expect(page.locator("#disputes")).to_contain_text("No disagreement")
    assert session.ledger.standing((0, session.tag("alpha"))).value == -1


def test_a_double_tap_settles_one_disagreement(visit, address, session):
    for name, verdict in [("bo", "keep"), ("cy", "drop")]:
        for row in (0, 1):
            Client(address, name).post("edit", row=row, tag="alpha", verdict=verdict)
    page = visit(address)
    go(page, "Team")
    expect(page.locator("#disputes article")).to_have_count(2)
    # Each tap comes as a first click, and the second falls on the next disagreement's button.
    tap = """time => {
        const click = new MouseEvent("click", { detail: 1 });
        Object.defineProperty(click, "timeStamp", { value: time });
        document.querySelector("#disputes button.drop").dispatchEvent(click);
        return app.isSaving;
    }"""
    assert page.evaluate(tap, 1000)
    expect(page.locator("body:not(.saving) #disputes article")).to_have_count(1)
    assert not page.evaluate(tap, 1100)


def test_after_the_data_changes_files_come_in_and_lost_answers_are_listed(visit, tmp_path):
    with opened(tmp_path) as session:
        for row in (0, 1):
            session.answer("ann", (row, session.tag("alpha")), 1, "edit")
    for name, line in [("a.csv", "r5,beta,keep"), ("b.csv", "r5,beta,drop")]:
        (tmp_path / name).write_text(f"id,tag,verdict\n{line}\n")
    with opened(tmp_path, load(table()[:0:-1])) as session, serving(session) as address:
        page = visit(address)
        expect(page.locator("#so-far .chosen b")).to_have_text("1")
        go(page, "Finish")
        expect(page.locator("#unplaced tbody tr")).to_contain_text(["r1"])
        page.set_input_files("#import-file", [tmp_path / "a.csv", tmp_path / "b.csv"])
        expect(page.locator("#n-disputed")).to_have_text("1")


def test_a_wide_picture_fits_a_phone(visit, tmp_path):
    Image.new("RGB", (900, 300), "red").save(photo := tmp_path / "red.png")
    records = pd.DataFrame({"photo": [str(photo)] * 120})
    data = replace(load(), featuriser=None, records=records, kinds={"photo": "image"})
    with opened(tmp_path, data) as session, serving(session) as address:
        page = visit(address, viewport={"width": 360, "height": 700})
        expect(page.locator("#evidence img")).to_have_js_property("naturalWidth", 900)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_an_answer_that_is_not_stored_is_not_taken_in_silence(visit, session, tmp_path):
    def assert_refused(words):
        press(page, "k")
        expect(page.locator("body:not(.saving) #fault")).to_contain_text(words)
        expect(page.locator("#evidence")).to_have_text(question, use_inner_text=True)
        expect(page.locator("#status")).not_to_contain_text("Saved")

    with serving(session) as address:
        page = visit(address)
        question = page.locator("#evidence").inner_text()
        with closing(sqlite3.connect(tmp_path / "review.sqlite")) as database:
            refusal = "SELECT RAISE(ABORT, 'database or disk is full')"
            database.execute(f"CREATE TRIGGER t BEFORE INSERT ON answers BEGIN {refusal}; END")
        assert_refused("disk is full")
    assert_refused("Not saved. The server does not answer")
    assert not session.ledger.histories


def test_users_text_stays_text_and_a_list_ends(visit, tmp_path):
    markup = "</script><img src=x><!--"
    frame = example_table([markup, "=1+1", "{{x}}", "__proto__"])[:2].assign(text=markup)
    data = load(frame.assign(id=[f"={markup}", "r2"]))
    with opened(tmp_path, data) as session, serving(session) as address:
        page = visit(address, markup)
        expect(page.locator("#evidence .text")).to_have_text(markup)
        for count in range(data.candidates.sum()):
            press(page, "k")
            expect_random_checks(page, count + 1)
        expect(page.locator("#evidence")).to_contain_text("This list is finished")
        press(page, "d")
        for screen, part in [("Rows", "#rows"), ("Team", "#reviewers")]:
            go(page, screen)
            expect(page.locator(part)).to_contain_text(markup)
        assert page.locator("img").count() == 0
        go(page, "Finish")
        with page.expect_download() as download:
            page.click("#export")
        exported = read_csv(download.value.path())
    assert set(exported["verdict"]) == {"keep"}
    assert exported["id"][0] == f"'={markup}"
