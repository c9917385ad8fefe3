"""The report, and the result in a notebook."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tagsift
from tests.auditing.examples import answered, example_data
from tests.auditing.planted import checked_rows, load, planted_table
from tests.browsing import browser  # noqa: F401

MARKUP = "<img src=x onerror=alert(1)></style>{{7*7}}"


def report_of(result, folder):
    result.save(folder)
    return (folder / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def marked_up():
    """Markup and long words in the tags, the texts and the ids, after a check of rows."""
    table, truth = planted_table(topics=["b" * 90, "login", MARKUP, "delivery"])
    table["text"], table["id"] = MARKUP + "x" * 80 + " " + table["text"], MARKUP + table["id"]
    data = load(
        pd.concat([table, table[1:2].assign(id=MARKUP)]).assign(
            tags=lambda t: [[x] for x in t["tags"]]
        )
    )
    truth = np.append(truth, truth[1])
    return tagsift.audit(data, verified=checked_rows(tagsift.audit(data), truth))


def test_it_leads_with_five_questions_and_does_not_reassure_unaided(tmp_path):
    page = report_of(tagsift.audit(example_data()), tmp_path)
    assert re.findall("<h2>(.*?)</h2>", page)[:5] == [
        "How good were the tags?",
        "How good are they now?",
        "What was changed?",
        "What to fix at the source",
        "What to do next",
    ]
    assert page.count(">Not measured<") == 2
    assert '<meta name="tagsift-report" content="findings">' in page
    assert not re.search("<(script|input|button|form|link)", page)


def test_a_spot_check_gives_the_share_of_wrong_tags_and_no_folder_is_named(tmp_path):
    data = example_data()
    answered(tagsift.audit(data).spot_check, data, range(60)).to_csv(
        tmp_path / "mine.csv", index=False
    )
    result = tagsift.audit(data, verified=tmp_path / "mine.csv")
    page, share = report_of(result, tmp_path / "out"), result.summary["measured"]["wrong_share"]
    assert f"{share['estimate']:.0%} <small>wrong" in page
    assert "--verified mine.csv --verified row-check.csv" in page
    assert tmp_path.name not in page


def test_labellers_are_sorted_by_pattern(tmp_path):
    table, truth = planted_table(300)
    rng = np.random.default_rng(0)
    answers = {"ann": truth, "bob": truth, "cy": truth, "dee": rng.permutation(truth)}
    lines = pd.concat(table.assign(labeller=name, tags=tags) for name, tags in answers.items())
    page = report_of(tagsift.audit(tagsift.load(lines, id="id", labeller="labeller")), tmp_path)
    listed = re.findall(r'<th>(\w+)</th><td class="whole">([\w-]*)', page)
    assert listed[0] == ("dee", "spammer")
    assert [pattern for _, pattern in listed[1:]] == ["careful"] * 3


def test_pictures_are_shown_from_within_the_file(tmp_path):
    image = pytest.importorskip("PIL.Image")
    image.new("RGB", (300, 200), "red").save(tmp_path / "red.png")
    data = example_data()
    data = replace(
        data,
        records=pd.DataFrame({"photo": [str(tmp_path / "red.png")] * 120}),
        kinds={"photo": "image"},
    )
    page = report_of(tagsift.audit(data), tmp_path / "out")
    assert page.count('<img src="data:image/jpeg;base64,') == page.count("<article") > 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stays_text_and_fits_a_phone(browser, marked_up, tmp_path, scheme):  # noqa: F811
    marked_up.save(tmp_path)
    page = browser.new_page(viewport={"width": 390, "height": 800}, color_scheme=scheme)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := (tmp_path / "report.html").as_uri())
    for section in ("patterns", "examples", "tags", "problems"):
        assert MARKUP in page.locator(f"#{section}").inner_text()
    assert (page.locator("img").count(), requests) == (0, [address])
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    red = int(
        re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]
    )
    assert (red < 128) == (scheme == "dark")


def test_a_notebook_gets_a_table_and_a_plot_of_the_counts(browser, marked_up):  # noqa: F811
    page = browser.new_page()
    page.set_content(marked_up._repr_html_())
    assert page.locator("img, script, style").count() == 0
    assert MARKUP in page.locator("table").inner_text()
    plotted = sum(map(int, page.locator("svg rect title").all_text_contents()))
    assert plotted == sum(
        marked_up.summary[key] for key in ("drop", "unsure", "added", "suggested")
    )
