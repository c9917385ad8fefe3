"""The report in a real browser."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest

import tagsift
from tagsift.auditing.checks.matching import read_verified
from tests.auditing.examples import Dictated, dictated_data, example_table, read_csv

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = pytest.mark.filterwarnings("ignore:No model.tagsift")

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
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


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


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

    with pytest.warns(tagsift.TagsiftWarning, match="did not use 1 check"):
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
