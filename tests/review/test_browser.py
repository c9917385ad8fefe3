"""The page on a real server, in Chromium and in Firefox."""

import time
from contextlib import ExitStack
from functools import partial

import pandas as pd
import pytest

from tests.browsing import browser  # noqa: F401
from tests.review.browsers import ChromiumWindow, FirefoxWindow, firefox
from tests.review.serving import NAMES, Client, opened, serving, table

pytestmark = pytest.mark.slow

WATCH_FOR_ERRORS = """window.errors = [], ["error", "unhandledrejection"].forEach((kind) =>
    addEventListener(kind, (event) => errors.push(String(event.error ?? event.reason))))"""
# The server gets the next answer, but no reply arrives from then until `isBack` is set.
LOSE_A_REPLY = """window.fetch = ((real) => async (url, options) => {
    const response = await real(url, options);
    window.isLost ||= url.includes("api/answer");
    if (!window.isLost || window.isBack) return response;
    throw new TypeError("Failed to fetch");
})(window.fetch.bind(window)), null"""
# Two presses with their own times, the second of which comes after the next card is shown.
PRESS = """document.activeElement.dispatchEvent(Object.defineProperty(
    new KeyboardEvent("keydown", {{ key: "{key}", code: "{code}", bubbles: true }}),
    "timeStamp", {{ value: 1e7 + {at} }}))"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def new_window(request, tmp_path_factory):
    if request.param == "chromium":
        yield partial(ChromiumWindow, request.getfixturevalue("browser"))
    else:
        with firefox(tmp_path_factory.mktemp("firefox")) as send:
            yield partial(FirefoxWindow, send)


@pytest.fixture
def visit(new_window):
    """Opens a window that fails its test if a script fails."""

    def visit(address, name="ann", is_returning=False):
        windows.append(window := new_window())
        stack.callback(window.close)
        window.open(address)
        window.run(WATCH_FOR_ERRORS)
        window.find("#name:focus")
        window.click("#returning button", name) if is_returning else window.type(f"{name}\n")
        window.find("#card")
        return window

    windows = []
    with ExitStack() as stack:
        yield visit
        assert [error for window in windows for error in window.run("errors")] == []


def read_then_type(window, keys):
    time.sleep(0.35)
    window.type(keys)


def n_answers(session):
    return len(session.ledger.steps)


def test_a_doubled_key_gives_one_answer_and_deliberate_ones_all_count(visit, tmp_path):
    with opened(tmp_path, table(one_label=True)) as session, serving(session) as address:
        page = visit(address)
        for at, total in [(0, 1), (80, 1), (1000, 2), (1250, 2), (1700, 3), (2150, 4)]:
            key, code = ("Enter", "Enter") if at < 1000 else ("2", "Digit2")
            page.run(PRESS.format(key=key, code=code, at=at))
            page.find("#status", "Saved")
            assert n_answers(session) == total
        # With one label a row, its number alone has answered.
        [answer] = session.ledger.last_step("ann").answers
        assert [tag for tag, value in answer.values.items() if value > 0] == [1]
        # On a Cyrillic layout, and where letters do not look for a tag.
        page.click("nav a", "Team")
        page.find("#reviewers", "4 answers")
        page.run(PRESS.format(key="\u0433", code="KeyU", at=3000))
        page.find("#status", "Undone")
        page.find(".kind", f"Row {answer.row + 1} ")
        assert n_answers(session) == 3


def test_a_lost_reply_is_saved_once_and_an_undo_waits_its_turn(visit, address, session):
    page = visit(address)
    first = page.run("state.card.row.index")
    page.run(LOSE_A_REPLY)
    read_then_type(page, "1\n")
    page.find("#connection", "will be saved")
    page.type("u")
    page.run("window.isBack = true")
    page.find("#status", "Undone")
    page.find(".kind", f"Row {first + 1} ")
    assert page.run("[byId('connection'), byId('fault')]") == [None, None]
    assert n_answers(session) == 0
    assert len(session.store._database.execute("SELECT * FROM actions").fetchall()) == 1


def test_two_people_on_one_dispute(visit, address, session):
    for name, tag in [("cat", 0), ("dan", 1)]:
        client = Client(address, name)
        client.answer(client.get("row", row=7), {tag: 1, -1: -1})
    ann, bob = visit(address), visit(address, "bob")
    for page in (ann, bob):
        page.click("nav a", "Team1")
        page.click("#disputes a", "Row 8")
        page.find("#said", "dan said")
    # Bob's page stops following the store, as if he were a moment too quick.
    bob.run("follow = async () => {}, null")
    read_then_type(ann, "3\n")
    ann.find("#disputes", "No disagreement")
    settled = session.ledger.standing(7)
    read_then_type(bob, "4\n")
    bob.find("#fault", "ann has just settled this row")
    bob.find("#said", "ann settled it as")
    assert session.ledger.standing(7) == settled
    assert [answer.how for answer in settled.answers if answer.on(2) > 0] == ["settle"]


def test_a_bulk_undo_on_thousands_of_rows_shows_on_every_screen(visit, tmp_path):
    rows = table(2400).assign(tags=lambda frame: frame["tags"] + "|spare")
    with opened(tmp_path, rows) as session, serving(session) as address:
        page = visit(address)
        page.click("nav a", "Tags")
        page.click("#tags a", "2,400")
        page.click("#select-all", "2,400")
        page.click("#bulk-drop")
        page.find("#rows .chip.drop.answered", "spare")
        assert len(session.ledger.standings) == 2400
        page.click("nav a", "Finish")
        page.find(".tally", "dropped")
        page.type("u")
        page.find("#status", "Undone · Marked spare as wrong on 2,400 rows")
        page.find("#rows .chip:not(.drop, .answered)", "spare")
        page.click("nav a", "Tags")
        page.find("#tags", "spare")
        assert page.run("state.data.tags.map((tag) => tag.answered)") == [0] * 5
        assert n_answers(session) == 0


def test_a_restart_after_the_columns_changed_then_finish(visit, tmp_path):
    hostile = '<img src=x onerror="errors.push(1)"> </script>'
    rows = table(names=[*NAMES, hostile]).drop(columns="truth").assign(notes="")
    rows["text"] += f" {hostile}"
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    with opened(tmp_path, path) as session, serving(session) as address:
        page = visit(address)
        row, given = page.run("[state.card.row.index, state.card.given]")
        # Typing a name ticks its tag, in any letter case, and no letter of it is a shortcut.
        tag = next(name for name in NAMES if session.data.label_names.index(name) not in given)
        read_then_type(page, f"{tag.upper()} \n")
        page.find(".option[aria-checked=true]", tag)
        read_then_type(page, "\n")
        page.find("#status", f"added {tag}")
        read_then_type(page, "→")
        page.find("#quality", "1 random row skipped")
    page.find("#connection", "Trying again")

    new = pd.DataFrame([["new", "a new row", "alpha", "a note on it"]], columns=rows.columns)
    pd.concat([new, rows]).assign(size=range(201)).to_csv(path, index=False)
    with opened(tmp_path, path) as session, serving(session) as address:
        page = visit(address, is_returning=True)
        page.find("#advice", "1 done")
        page.click("nav a", "Finish")
        page.click("#write")
        page.find("#outputs", "with exactly these changes")
        assert page.run("[byId('unplaced'), document.images.length]") == [None, 0]
    cleaned = pd.read_csv(tmp_path / "cleaned.csv")
    assert set(cleaned["tags"][row + 1].split("|")) == {*rows["tags"][row].split("|"), tag}
