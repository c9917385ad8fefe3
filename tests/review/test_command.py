"""The command, in a process of its own."""

import socket
import subprocess
import sys
import threading
from contextlib import closing, suppress
from http.client import HTTPException

import psutil
import pytest

from tagsift import TagsiftWarning
from tagsift.auditing.checks.review_store import STORE, Store
from tagsift.review.guards import own_names
from tagsift.review.server import Server
from tests.review.serving import Client, opened, source_of, table


def test_a_second_server_a_full_disk_and_a_kill(run, tmp_path):
    table().drop(columns="truth").to_csv(path := tmp_path / "items.csv", index=False)
    arguments = ["review", path, "--text", "text", "--out", tmp_path, "--no-browser"]
    saved, enough = [], threading.Event()

    def work():
        with suppress(OSError, HTTPException):
            card = ann.post("next")
            while following := ann.answer(card)["card"]:
                saved.append(card["row"]["index"])
                card = following
                if len(saved) == 10:
                    enough.set()

    command = [sys.executable, "-m", "tagsift", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            ann = Client(address)
            second = run(*arguments)
            assert (second.status, second.out) == (2, "")
            assert "Another tagsift review is using" in second.err

            if hasattr(psutil, "RLIMIT_FSIZE"):
                process = psutil.Process(server.pid)
                limits = process.rlimit(psutil.RLIMIT_FSIZE)
                process.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
                card = ann.post("next")
                assert "cannot be written" in ann.answer(card, status=507)
                assert ann.post("next") == card
                assert not ann.get("progress")["undoable"]
                process.rlimit(psutil.RLIMIT_FSIZE, limits)

            (worker := threading.Thread(target=work)).start()
            assert enough.wait(120)
        finally:
            server.kill()
    worker.join()
    with opened(tmp_path, path) as session:
        assert all(session.ledger.standing(row).value(ann.truth[row]) == 1 for row in saved)


def test_verified_files_are_imported_once(run, tmp_path, monkeypatch):
    monkeypatch.setattr(Server, "run", lambda *_: None)
    table().drop(columns="truth").to_csv(path := tmp_path / "items.csv", index=False)
    (verdicts := tmp_path / "mine.csv").write_text("id,tag,verdict\nr2,beta,keep\n")
    for _ in range(2):
        outcome = run("review", path, "--out", tmp_path, "--no-browser", "--verified", verdicts)
        assert outcome.status == 0
    with closing(Store(tmp_path / STORE, source_of(path))) as store:
        [answer] = store.content.answers
    assert (answer.row, answer.values, answer.action.file) == (1, {1: 1}, str(verdicts))


def test_a_port_in_use_is_named_before_the_data_is_read(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        outcome = run("review", "absent.csv", "--out", tmp_path, "--port", other.getsockname()[1])
    assert outcome.status == 2
    assert "--port 0 picks a free one" in outcome.err
    assert not (tmp_path / STORE).exists()


def test_serving_a_network_warns_of_plain_http(monkeypatch):
    class Unbound(socket.socket):
        def getsockname(self):
            return "192.0.2.7", 8000

    monkeypatch.setattr(socket, "create_server", lambda *_, **__: Unbound())
    with pytest.warns(TagsiftWarning, match="plain HTTP"), closing(Server("Desk", 8000)) as server:
        assert server.address.startswith("http://Desk:8000/?key=")
    assert {"desk", "192.0.2.7"} <= own_names("Desk", "192.0.2.7")
