"""The review through its requests."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from starlette.responses import PlainTextResponse

import tagsift
from tagsift.auditing.checks.review_store import STORE
from tagsift.auditing.source import DataSource
from tagsift.judge import Drawn, Rules
from tagsift.review import server
from tagsift.review.contents import Contents
from tagsift.review.search import Search
from tests.review.serving import NAMES, Client, opened, serving, table

SKIP = {-1: 0}


def test_random_cards_are_blind_and_chosen_ones_give_reasons(ann, session):
    first = ann.work(29)
    assert ann.progress()["measured"] is None
    first += ann.work(1)
    assert {card["how"] for card in first} == {"random"}
    for option in (option for card in first for option in card["options"]):
        assert option.keys() == {"tag", "given", "on", "description"}
        assert option["on"] == option["given"]
    measured, forecast = map(ann.progress().get, ("measured", "forecast"))
    assert 0 <= forecast["gain"] <= 1 - measured["after"]["f1"]["estimate"]
    assert measured["before"]["f1"]["low"] < 400 / 467 < measured["before"]["f1"]["high"]

    ann.post("undo")
    ann.work(1)
    later = ann.work(10)
    assert [card["how"] for card in later].count("random") == 1
    chosen = [card for card in later if card["how"] == "chosen"]
    assert all(any(option.get("reason") for option in card["options"]) for card in chosen)
    assert len({card["row"]["index"] for card in first + later}) == 40


def test_the_random_sample_takes_in_rows_that_were_answered_before_their_turn(ann, session):
    first, second, third = session.queue._order[:3, 0].tolist()
    ann.answer(ann.get("row", row=second))
    assert [card["row"]["index"] for card in ann.work(2)] == [first, third]
    assert session.ledger.random_rows == {first, second, third}


def test_skips_are_told_never_asked_again_and_void_nothing(ann):
    card, seen = ann.post("next", only_random=True), []
    for turn in range(40):
        seen.append(card["row"]["index"])
        card = ann.answer(card, SKIP if turn % 5 == 0 else None, only_random=True)["card"]
    progress = ann.progress()
    assert (len(set(seen)), progress["skipped"], progress["measured"]["rows"]) == (40, 8, 32)
    assert [row["index"] for row in ann.get("rows", show="skipped")["rows"]] == sorted(seen[::5])


def test_the_advice_to_stop_stands(tmp_path, monkeypatch):
    monkeypatch.setattr("tagsift.review.session.FEWEST_ROWS", 32)
    with opened(tmp_path) as session, serving(session) as address:
        ann = Client(address)
        ann.work(31)
        assert not ann.progress()["mayStop"]
        monkeypatch.setattr("tagsift.review.worth.forecast", lambda *_: 0.009)
        ann.work(1)
        assert ann.progress()["mayStop"]
        monkeypatch.setattr("tagsift.review.worth.forecast", lambda *_: 0.02)
        ann.post("undo")
        assert ann.progress()["mayStop"]
    with opened(tmp_path) as session:
        assert session.may_stop
    with opened(tmp_path, table(300)) as session:
        assert not session.may_stop


def test_saving_twice_is_saving_once(ann, session):
    card = ann.post("next")
    assert ann.answer(card) == ann.answer(card)
    assert "already been answered" in ann.answer(card, SKIP, status=409)
    ann.work(1)
    assert ann.post("undo", request="once") == ann.post("undo", request="once")
    assert len(session.ledger.steps) == 1
    ann.post("undo")
    assert "already been answered" in ann.answer(card, status=409)


def test_an_undone_card_comes_back_as_it_was_asked_in_any_mode(ann, session):
    [card] = ann.work(1)
    again = ann.post("undo", focus=2)["card"]
    assert (again["how"], again["row"], again["id"] == card["id"]) == ("random", card["row"], False)
    picked = ann.answer(again, focus=2)["card"]
    assert (picked["how"], picked["tag"]) == ("picked", 2)
    ann.answer(picked, {2: -1})
    drawn = [
        standing.agreed[min(standing.agreed)][1] for standing in session.ledger.standings.values()
    ]
    assert drawn == [Drawn.AT_RANDOM, Drawn.BY_HAND]


def test_a_team_gets_different_cards_and_some_of_each_others(ann, address):
    assert ann.post("join", name=" Bob ", is_returning=False) == "Bob"
    assert "Bob is in use" in ann.post("join", 409, name="bob", is_returning=False)
    assert ann.post("join", name="bob", is_returning=True) == "Bob"
    bob = Client(address, "Bob")
    assert ann.post("next")["row"] != bob.post("next")["row"]
    [hers] = ann.work(1)
    bob.work(2)
    second = bob.post("next")
    assert (second["how"], second["row"], second["answers"]) == ("second", hers["row"], [])
    bob.answer(second, {-1: -1})
    team = bob.get("team")
    assert (team["disputed"], team["agreement"]["estimate"]) == (1, 0)


def test_each_count_opens_its_rows_and_bulk_spares_other_answers(ann, address):
    for line in ann.get("tags")["tags"]:
        for show in line.keys() - {"tag"}:
            assert ann.get("rows", tag=line["tag"], show=show)["total"] == line[show]
    listed = ann.get("rows", tag=0, show="open", indices=True)
    first, second, *rest = listed["rows"]
    ann.answer(ann.get("row", row=first), {0: 1})
    Client(address, "bob").post("bulk", rows=[second], tag=0, value=1)
    assert f"on {len(rest)} rows. Left 2 " in ann.post("bulk", **listed, tag=0, value=-1)["text"]
    assert ann.get("rows", tag=0, show="open")["total"] == 0
    assert ann.get("rows", tag=0, show="drop")["total"] == len(rest)


@pytest.mark.parametrize("one_label", [False, True])
def test_finish_writes_what_it_showed_and_an_audit_writes_the_same(tmp_path, run, one_label):
    rows = table(one_label=one_label)
    rows.drop(columns="truth").to_csv(path := tmp_path / "rows.csv", index=False)
    with opened(out := tmp_path / "out", path) as session, serving(session) as address:
        ann = Client(address, truth=rows)
        ann.work(25)
        ann.post("cut", cut=0.9)
        ann.post("cut", cut=0.2)
        assert ann.post("undo")["text"] == "Moved the cut."
        shown = ann.get("finish")
        assert (shown["cut"], shown["outputs"], shown["oneLabel"]) == (0.9, "unwritten", one_label)
        ann.post("bulk", rows=list(range(200)), tag=0, value=-1)
        ann.post("write", version=shown["version"])
        written = (out / "cleaned.csv").read_text()
        later = ann.get("finish")
        assert later["outputs"] == "stale"
        ann.post("write", version=later["version"])
        ann.post("undo")
        assert ann.post("write", version=ann.get("finish")["version"])["warnings"] == []
        assert (ann.get("finish")["outputs"], list(out.glob("*earlier*"))) == ("current", [])

    cleaned = pd.read_csv(io.StringIO(written), keep_default_na=False)
    before, after = ([set(filter(None, c.split("|"))) for c in t["tags"]] for t in (rows, cleaned))
    assert sum(map(len, map(set.difference, before, after))) == shown["dropped"] + shown["replaced"]
    assert sum(map(len, map(set.difference, after, before))) == shown["added"] + shown["replaced"]
    assert shown["replaced" if one_label else "dropped"] > 20

    audit = run("audit", path, "--text", "text", "--out", out, "--verified", out / STORE, "--json")
    assert json.loads(audit.out)["settings"]["drop_below"] == 0.9
    assert (out / "cleaned.csv").read_text() == written


def test_a_restart_notices_new_data_a_moved_copy_and_a_new_cut(tmp_path):
    table().drop(columns="truth").to_csv(path := tmp_path / "rows.csv", index=False)
    with opened(tmp_path, path) as session, serving(session) as address:
        ann = Client(address)
        ann.post("write", version=ann.get("finish")["version"])
    path.write_text(path.read_text().replace("r200,", "last,"))
    with opened(tmp_path, path) as session, serving(session) as address:
        assert Client(address).get("finish")["outputs"] == "stale"
        (tmp_path / "cleaned.csv").unlink()
        assert Client(address).get("finish")["outputs"] == "moved"
    with opened(tmp_path, path, rules=Rules(drop_below=0.3)):
        pass
    with opened(tmp_path, path) as session:
        assert session.assessment.judgement.rules.drop_below == 0.3


def test_exports_open_in_another_review_and_add_nothing_to_their_own(ann, session, tmp_path):
    ann.work(12)
    ann.answer(ann.post("next", focus=1), {1: -1})
    rows, verdicts = (ann.send("/api/export", kind=kind)[1] for kind in ("rows", "verdicts"))
    for content in (rows, verdicts):
        assert "no answer that the review lacks" in ann.upload(content, status=400)
    with opened(tmp_path / "other") as other, serving(other) as address:
        Client(address).upload(rows)
        Client(address).upload(verdicts)
        assert other.ledger.random_rows == session.ledger.random_rows
        for row, standing in session.ledger.standings.items():
            assert all(other.ledger.standing(row).value(t) == standing.value(t) for t in range(4))


def test_files_of_one_name_are_told_apart_and_a_later_round_overrules(ann):
    ann.upload("id,tag,verdict\nr2,beta,keep\n")
    ann.upload("id,tag,verdict\nr2,beta,drop\n")
    authors = [said["by"] for said in ann.get("row", row=1)["answers"]]
    assert authors == ["verdicts.csv (import 1)", "verdicts.csv (import 2)"]
    ann.upload("id,tag,verdict,replaces\nr2,beta,drop,keep\n", "round2.csv")
    assert ann.progress()["disputed"] == 0
    assert ann.upload("id,tag,verdict\nr2,betta,drop\n", status=400).startswith(
        "verdicts.csv, line"
    )


def test_rows_with_very_many_tags_are_asked_one_tag_at_a_time(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 30))
    source = DataSource.in_memory(tagsift.Dataset(X, (X > -0.3).astype(int)))
    with opened(tmp_path, source) as session, serving(session) as address:
        ann, hows = Client(address), set()
        card = ann.post("next")
        while "chosen" not in hows:
            hows.add(card["how"])
            assert [option["tag"] for option in card["options"]] == [card["tag"]]
            card = ann.answer(card, {card["tag"]: 1})["card"]
        assert ann.progress()["measured"]["checks"] >= 30
        assert not ann.get("row", row=0)["isWhole"]


def test_search_finds_what_the_screen_shows(ann, session):
    rows = pd.DataFrame(
        {
            "text": ["Crème brûlée à Łódź", "it\u2019s row 3", "plain words"] * 4,
            "price": np.arange(12) + 100.25,
            "day": pd.date_range("2021-03-01", periods=12),
            "tags": ["a|b", "b", "a"] * 4,
        }
    )
    search = Search(tagsift.load(rows, text="text", tags="tags"))
    expected = {"creme LODZ": 4, "it's": 4, "\u201cplain words\u201d": 4, '"3"': 12, "3": 1}
    for query, count in (expected | {"104.25": 1, "2021-03-02": 1}).items():
        assert search.rows(query, session.assessment.pairs).rows.sum() == count, query

    lacking = next(tag for tag in range(4) if tag not in session.given(1))
    ann.answer(ann.get("row", row=1), {lacking: 1})
    assert 1 in ann.get("rows", q=NAMES[lacking], indices=True)["rows"]
    hidden = ann.get("rows", q="r2", show="skipped")
    assert (hidden["total"], hidden["unfiltered"]) == (0, 1)


def test_pictures_are_known_by_their_file_names(tmp_path, session):
    (folder := tmp_path / "holiday").mkdir()
    Image.new("RGB", (40, 30)).save(folder / "cat.png")
    records = pd.DataFrame({"photo": [str(folder / "cat.png"), str(folder / "lost.png")]})
    data = tagsift.Dataset(np.eye(2), np.eye(2), records=records, kinds={"photo": "image"})
    contents, search = Contents(data), Search(data)
    assert contents.describe(1, 100)["pictures"] == ["lost.png"]
    assert (contents.picture(0, 0, 20)[:2], contents.picture(1, 0, 20)) == (b"\xff\xd8", None)
    found = [search.rows(word, session.assessment.pairs).rows.sum() for word in ("cat", "holiday")]
    assert found == [1, 0]


def test_guards(ann):
    status, page = ann.send("/", key="old")
    assert (status, page.startswith(b"This address is out of date")) == (403, True)
    for headers in ({"Host": "elsewhere.example"}, {"Origin": "http://elsewhere.example"}):
        assert ann.send("/api/progress", headers=headers)[0] == 403
    assert ann.send("/api/cut", "", {"Content-Length": "200000"})[0] == 413
    card = ann.post("next")
    for values in ({99: 1}, {-1: 1}, {0: 2}):
        ann.answer(card, values, status=400)
    ann.post("bulk", 400, rows=[-1], tag=0, value=1)
    ann.upload("", "../verdicts.csv", 400)


def test_the_app_never_sees_the_key(session, monkeypatch):
    async def echo(scope, receive, send):
        await PlainTextResponse(repr(scope))(scope, receive, send)

    monkeypatch.setattr(server, "make_app", lambda _: echo)
    with serving(session) as address:
        ann = Client(address)
        status, scope = ann.send("/", q="word")
    assert (status, b"q=word" in scope, ann.key.encode() in scope) == (200, True, False)
