"""The review through its requests, on a real server."""

import json
import threading
import tracemalloc
from contextlib import closing
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse

import tagsift
from tagsift.auditing.checks.review_store import STORE
from tagsift.review.session import Session
from tagsift.review.store import Store
from tests.auditing.examples import read_csv
from tests.review.serving import Client, load, opened, serving, table, true_verdict


def cells(questions):
    return [(question["row"]["id"], question["tag"]) for question in questions]


def progress(session, client):
    session.refitter.wait()
    return client.get("progress")


def test_it_opens_blind_with_the_audits_spot_check_and_then_chooses(session, ann):
    assert progress(session, ann)["measured"] is None
    first = ann.work(10)
    early = progress(session, ann)["measured"]["wrong_share"]
    first, later = first + ann.work(20), ann.work(25)
    sheet = tagsift.audit(load()).spot_check
    assert cells(first) == list(zip(sheet["id"], sheet["tag"], strict=True))[:30]
    assert not any(word in json.dumps(first) for word in ("confidence", "verdict", "votes"))
    assert [question["how"] for question in later].count("spot") == 5

    found = progress(session, ann)
    late = found["measured"]["wrong_share"]
    assert late["high"] - late["low"] < early["high"] - early["low"]
    assert found["measured"]["checks"] == found["checks"]["spot"] == 35
    assert found["gain"]["is_little"]


def test_the_outputs_are_those_of_an_audit_with_the_store_or_its_export(session, ann, tmp_path):
    ann.work(34)
    row = next(row for row in ann.get("rows")["rows"] if len(row["tags"]) == 1)
    lacking = next(tag for tag in ("alpha", "beta") if tag != row["tags"][0]["name"])
    ann.post("edit", row=row["index"], tag=lacking, verdict="keep")
    ann.post("cut", cut=0.9)
    assert ann.get("cut")["outputs"] == "unwritten"
    outputs = ann.post("write")
    assert {"cleaned.parquet", "report.html", "model.tagsift"} <= set(outputs["files"])
    assert outputs["warnings"] == []
    assert lacking in pd.read_parquet(tmp_path / "cleaned.parquet")["tags"][row["index"]]
    shown, written = ann.get("cut"), read_csv(tmp_path / "tags.csv")
    assert shown["verdicts"]["drop"] == (written["verdict"] == "drop").sum()
    assert shown["verdicts"]["drop"] > ann.get("cut", at=0)["verdicts"]["drop"]

    (tmp_path / "exported.csv").write_bytes(ann.send("/api/verdicts")[1])
    for name in (STORE, "exported.csv"):
        result = tagsift.audit(load(), verified=tmp_path / name, drop_below=0.9)
        assert result.summary["measured"] == shown["measured"]
        assert result.tags["verdict"].tolist() == written["verdict"].tolist()

    assert shown["outputs"] == "current"
    ann.work(1)
    assert ann.get("cut")["outputs"] == "stale"
    ann.post("undo")
    assert ann.get("cut")["outputs"] == "current"


def test_a_file_is_imported_once_and_keeps_its_random_checks(session, ann, tmp_path):
    sheet = tagsift.audit(load()).spot_check.head(12).assign(checked="keep")
    assert [ann.upload(sheet), ann.upload(sheet)] == [12, 0]
    assert progress(session, ann)["measured"]["checks"] == 12
    assert ann.post("undo")["count"] == 12

    status, reply = ann.send("/api/import", b"id,tag,verdict\nr1,nope,keep\n", name="b.csv")
    assert status == 400
    assert json.loads(reply)["detail"].startswith("b.csv, line 2")
    assert ann.send("/api/import", b"", name="../a.csv")[0] == 422


@pytest.mark.parametrize("order", ["first revised other", "other revised", "revised other"])
def test_a_second_round_is_disputed_only_where_people_disagree(session, ann, order):
    lines = tagsift.audit(load()).spot_check.rename(columns={"checked": "verdict"})
    first = lines[:12].assign(verdict="keep", replaces="")
    new = lines[50:57].assign(format="")
    files = {
        "first": first,
        "revised": pd.concat([first, new.assign(verdict="keep")]),
        "other": pd.concat([first, new.assign(verdict="drop")]),
    }
    files["revised"].loc[0, ["verdict", "replaces"]] = "drop", "keep"
    for name in order.split():
        ann.upload(files[name])
    assert set(cells(ann.get("team")["disputes"])) == set(zip(new["id"], new["tag"], strict=True))
    assert session.ledger.standing((first["row"][0] - 1, session.tag(first["tag"][0]))).value == -1
    assert progress(session, ann)["measured"]["checks"] == 12
    assert not any(ann.upload(files[name]) for name in order.split())


def test_an_old_export_does_not_dispute_a_change_of_mind(ann):
    ann.post("edit", row=0, tag="alpha", verdict="keep")
    exported = read_csv(BytesIO(ann.send("/api/verdicts")[1]))
    ann.post("edit", row=0, tag="alpha", verdict="drop")
    assert ann.upload(exported) == 0


def test_the_spot_check_starts_afresh_when_rows_without_ids_move(tmp_path):
    frame = table().drop(columns="id")
    with opened(tmp_path, load(frame)) as session, serving(session) as address:
        Client(address).work(30)
    with opened(tmp_path, load(frame[::-1])) as session, serving(session) as address:
        ann = Client(address)
        checks = ann.get("progress")["checks"]
        assert checks["spot"] + checks["chosen"] == 30
        asked = ann.work(10, lambda _: "keep")
        assert {question["how"] for question in asked} == {"spot"}
        assert progress(session, ann)["measured"]["checks"] >= 10


def test_memory_follows_the_candidates(tmp_path):
    n_rows, n_tags = 1500, 30_000
    rows = np.arange(n_rows)
    given = np.r_[rows, rows], np.r_[rows % 3, 3 + 19 * rows]
    candidates = sparse.csr_array((np.ones(2 * n_rows, np.int8), given), (n_rows, n_tags))
    X = np.eye(3)[rows % 3] + np.random.default_rng(0).normal(size=(n_rows, 3))
    with opened(tmp_path, tagsift.Dataset(X, candidates)) as first:
        auditor = first.auditor
    tracemalloc.start()
    try:
        with (
            closing(Store(tmp_path / STORE)) as store,
            closing(Session(auditor, store)) as session,
            serving(session) as address,
        ):
            ann = Client(address)
            ann.work(2, lambda _: "keep")
            ann.post("next", mode="suspect")
            assert ann.get("tags")["total"] == n_tags
            assert ann.get("cut", at=1)["spared"] >= n_rows - 2
            for screen in ("progress", "rows", "team"):
                ann.get(screen, show="open")
        assert tracemalloc.get_traced_memory()[1] < n_rows * n_tags / 2
    finally:
        tracemalloc.stop()


def test_bulk_answers_are_no_spot_check_and_take_one_undo(session, ann):
    [asked] = ann.work(1, lambda _: "keep")
    rows = ann.get("rows", tag=asked["tag"], indices=True)
    assert ann.post("bulk", rows=rows, tag=asked["tag"], verdict="drop")["count"] == len(rows) - 1
    found = progress(session, ann)
    assert found["checks"] == {"spot": 1, "chosen": 0, "bulk": len(rows) - 1}
    assert found["measured"]["checks"] == 1
    assert ann.get("rows", tag=asked["tag"], show="keep", indices=True) == [asked["row"]["index"]]
    assert ann.post("undo")["count"] == len(rows) - 1
    assert progress(session, ann)["checks"]["bulk"] == 0


def test_skipping_cannot_pick_the_sample(session, ann):
    skipped = ann.work(5, lambda _: "skip")
    ann.work(10)
    assert progress(session, ann)["measured"] is None
    assert set(cells(skipped)) & set(cells(ann.work(2)))


def test_a_team_shares_the_work_overlaps_a_little_and_settles(session, address, ann):
    bo = Client(address, "bo")
    assert cells([ann.post("next")]) != cells([bo.post("next")])
    hers = ann.work(9)
    his = bo.work(20, lambda q: {"keep": "drop", "drop": "keep"}[true_verdict(q)])
    twice = set(cells(hers)) & set(cells(his))
    team = ann.get("team")
    assert len(twice) == team["agreement"]["tags"] == 2
    assert team["agreement"]["estimate"] == 0
    assert set(cells(team["disputes"])) == twice
    assert np.count_nonzero(session.ledger.values) == 25

    dispute = team["disputes"][0]
    ann.post("edit", row=dispute["row"]["index"], tag=dispute["tag"], verdict="keep", how="settle")
    assert ann.get("team")["disputed"] == 1


def test_no_request_waits_for_a_refit(session, ann, monkeypatch):
    release, judge = threading.Event(), session.auditor.judge
    monkeypatch.setattr(session.auditor, "judge", lambda *given: release.wait() and judge(*given))
    try:
        ann.work(3)
        assert ann.get("rows", q="creme")["total"] == 1
        assert ann.get("progress")["isBehind"]
    finally:
        release.set()
    assert progress(session, ann)["measured"]["checks"] == 3


def test_search(tmp_path):
    given = table()["tags"][3].split("|")[0]
    votes = pd.DataFrame({"row": [4, 3], "labeller": "Zoë", "tag": ["", given]})
    has_beta = np.flatnonzero(table()["tags"].str.contains("beta")).tolist()
    with opened(tmp_path, replace(load(), annotations=votes)) as session, serving(session) as url:
        for filters, rows in [
            ({"q": "R1"}, [0]),
            ({"q": "12"}, [11]),
            ({"q": "row 120"}, [119]),
            ({"q": "lodz CREME"}, [20]),
            ({"q": '"brulee creme"'}, []),
            ({"q": ".*"}, []),
            ({"q": "beta"}, has_beta),
            ({"q": "zoe"}, [3, 4]),
            ({"labeller": "Zoë"}, [3, 4]),
        ]:
            assert Client(url).get("rows", indices=True, **filters) == rows, filters
        assert Client(url).get("rows", q='"12"')["total"] == 119
        assert Client(url).get("rows/3")["tags"][0]["labellers"] == ["Zoë"]


def test_guards(ann):
    own = f"127.0.0.1:{ann.port}"
    assert ann.send("/", headers={"Host": f"localhost:{ann.port}"})[0] == 200
    assert ann.send("/api/team", headers={"Origin": f"http://{own}"})[0] == 200
    for path in ("/", "/api/rows", "/api/verdicts"):
        assert ann.send(path, key="")[0] == ann.send(path, key="é")[0] == 403
    for headers in [
        {"Host": f"other.example:{ann.port}"},
        {"Host": f"127.0.0.1.other.example:{ann.port}"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ]:
        assert ann.send("/api/team", headers=headers)[0] == 403, headers
    assert ann.send("/api/answer", b"", {"Content-Length": "10001"})[0] == 413
    assert ann.send("/api/import", b"", {"Content-Length": "50000001"})[0] == 413
    assert ann.send("/api/answer", b"", {"Transfer-Encoding": "chunked"})[0] == 411
    for path in (f"/{STORE}", f"/../{STORE}", "/docs", "/openapi.json", "/api/rows/0/pictures/0"):
        assert ann.send(path)[0] == 404, path
    ann.post("edit", 400, row=-1, tag="alpha", verdict="keep")
    ann.post("edit", 400, row=0, tag="nope", verdict="keep")
    ann.post("edit", 422, row=0, tag="alpha", verdict="keep", how="spot")
    assert not ann.get("progress")["canUndo"]


def test_only_the_datas_pictures_are_served(tmp_path):
    Image.new("RGB", (300, 200), "red").save(tmp_path / "red.png")
    (tmp_path / "notes.png").write_text("not a picture")
    photos = [str(tmp_path / name) for name in ("red.png", "notes.png")] * 60
    records = pd.DataFrame({"photo": photos})
    data = replace(load(), featuriser=None, records=records, kinds={"photo": "image"})
    with opened(tmp_path, data) as session, serving(session) as address:
        ann = Client(address)
        [path] = ann.get("rows/0")["pictures"]
        status, content = ann.send(f"/{path}")
        assert (status, content[:3]) == (200, b"\xff\xd8\xff")
        assert ann.send("/api/rows/1/pictures/0") == (404, b"")
        for other in ("0/pictures/-1", "0/pictures/1", "-1/pictures/0", "0/pictures/..%2Fred.png"):
            assert ann.send(f"/api/rows/{other}")[0] in (400, 404), other


@pytest.mark.parametrize("mode", ["guided", "suspect", "spot"])
def test_every_list_ends(tmp_path, mode):
    data = load(table()[:8])
    with opened(tmp_path, data) as session, serving(session) as address:
        ann = Client(address)
        question, n_asked = ann.post("next", mode=mode), 0
        while question:
            question, n_asked = ann.answer(question, "keep", mode=mode), n_asked + 1
    assert n_asked == data.candidates.sum()


def test_a_file_that_changes_during_the_review_is_cleaned_as_it_was_read(tmp_path):
    table().to_csv(path := tmp_path / "items.csv", index=False)
    with opened(tmp_path, load(path)) as session, serving(session) as address:
        table()[::-1].to_csv(path, index=False)
        Client(address).post("cut", cut=0)
        Client(address).post("write")
    cleaned = read_csv(tmp_path / "cleaned.csv")
    for column in ("id", "tags"):
        assert cleaned[column].tolist() == table()[column].tolist()
