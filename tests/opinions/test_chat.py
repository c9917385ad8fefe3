"""The chat client against a mock server on loopback."""

import json
import logging
import socket
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from tagsift._errors import InputError
from tagsift._progress import showing_progress
from tagsift.opinions import Counts, Question, chat, open_opinion

pytest.importorskip("openai", reason="needs the extra tagsift[chat]")
KEY = "not-a-real-key-123"


def completion(content, finish_reason="stop", prompt_tokens=None, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": prompt_tokens}}


def failure(status, message):
    return status, {"error": {"message": message}}


class Handler(BaseHTTPRequestHandler):
    """Says that a tag fits if the text has its name, unless the server's `fault` replies."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        row = json.loads(body["messages"][-1]["content"])
        self.server.seen.append(body | row | {"key": self.headers["Authorization"]})
        fits = {tag: 0.9 if tag in row["text"] else 0.1 for tag in row["tags"]}
        status, reply = self.server.fault(body | row) or completion(json.dumps(fits))
        self.send_response(status)
        self.send_header("Retry-After-Ms", "1")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.fault = [], lambda request: None
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def rows(*texts):
    return [Question(text, ("red", "blue"), ("", "Like the sky.")) for text in texts]


def ask(server, questions, model="model"):
    opinion = open_opinion(model, server.url)
    return opinion.ask(questions), opinion.counts


def test_a_row_takes_one_request_and_a_rerun_only_asks_what_is_new(server, capsys):
    answers, counts = ask(server, rows("red", "blue \ud83d", "red"))
    np.testing.assert_equal(answers, [[0.9, 0.1], [0.1, 0.9], [0.9, 0.1]])
    assert counts == Counts(requests=2)
    assert "Requests: 2." in capsys.readouterr().err
    assert server.seen[0]["tags"] == {"red": "", "blue": "Like the sky."}
    assert "logprobs" not in server.seen[0]

    described = [Question("red", ("red", "blue"), ("", word)) for word in ("Sad.", "Cold.")]
    answers, counts = ask(server, rows("red", "green") + described)
    np.testing.assert_equal(answers, [[0.9, 0.1], [0.1, 0.1], [0.9, 0.1], [0.9, 0.1]])
    assert counts == Counts(requests=3, cached=2)
    assert {"blue": "Cold."} in [request["tags"] for request in server.seen]
    assert ask(server, rows("red"), "another")[1] == Counts(requests=1)


def test_four_requests_run_at_a_time(server):
    together, free = threading.Barrier(4, timeout=30), threading.Semaphore(4)

    def fault(request):
        if not free.acquire(blocking=False):
            return failure(400, "A fifth request.")
        if request["text"] != "0":
            together.wait()
        return free.release()

    server.fault = fault
    assert ask(server, rows(*"012345678"))[1] == Counts(requests=9)


@pytest.mark.parametrize(
    ("rejected", "kept"),
    [
        (["temperature"], {"max_tokens"}),
        (["max_tokens", "temperature"], {"max_completion_tokens"}),
        (["max_tokens", "max_completion_tokens"], {"temperature"}),
    ],
)
def test_a_rejected_option_is_left_out_from_then_on(server, rejected, kept):
    def fault(request):
        sent = [name for name in rejected if name in request]
        return sent and failure(400, f"Unsupported parameter: '{sent[0]}'.")

    server.fault = fault
    np.testing.assert_equal(ask(server, rows("red", "blue"))[0], [[0.9, 0.1], [0.1, 0.9]])
    assert len(server.seen) == 2 + len(rejected)
    assert server.seen[-1].keys() & {"temperature", "max_tokens", "max_completion_tokens"} == kept


def test_a_context_too_small_for_the_reply_limit_is_not_blamed_on_the_text(server):
    def fault(request):
        limit = request.get("max_tokens") or request.get("max_completion_tokens")
        return limit and failure(400, f"The context length is 2048 ({limit} in the completion).")

    server.fault = fault
    np.testing.assert_equal(ask(server, rows("red"))[0], [[0.9, 0.1]])


@pytest.mark.parametrize(
    ("reply", "count"),
    [
        (completion(None, refusal="No."), "refused"),
        (completion("", "content_filter"), "refused"),
        (failure(400, "Blocked by the content management policy."), "refused"),
        (completion("It depends."), "unreadable"),
        (completion(None, "length"), "unreadable"),
        ((200, {"choices": []}), "unreadable"),
        ((200, '{"choi'), "unreadable"),
        (failure(400, "exceed_context_size_error"), "too_long"),
        (failure(413, ""), "too_long"),
        (completion('{"red": 1, "blue": 1}', prompt_tokens=300), "too_long"),
        (completion('{"red": 1, "blue": 1}', prompt_tokens=2050), "too_long"),
    ],
)
def test_a_row_that_fails_has_no_opinion_and_is_counted(server, reply, count):
    server.fault = lambda request: "word" in request["text"] and reply
    questions = rows("red", "word " * 400, "blue")
    answers, counts = ask(server, questions)
    np.testing.assert_equal(answers, [[0.9, 0.1], [np.nan, np.nan], [0.1, 0.9]])
    assert counts == Counts(requests=3, **{count: 1})
    # Only a long text is tried again: the server may have been given more room.
    again = int(count == "too_long")
    assert ask(server, questions)[1] == Counts(again, cached=6 - 2 * again, **{count: 1})


def test_a_long_text_that_was_read_whole_counts(server):
    parts = [{"type": "thinking"}, {"type": "text", "text": '{"red": 1, "blue": 0}'}]
    server.fault = lambda request: completion(parts, prompt_tokens=530)
    np.testing.assert_equal(ask(server, rows("word " * 400))[0], [[1, 0]])


def test_a_rate_limit_is_waited_out(server):
    server.fault = lambda request: len(server.seen) < 3 and failure(429, "Too many tokens.")
    np.testing.assert_equal(ask(server, rows("red"))[0], [[0.9, 0.1]])


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (failure(401, f"Incorrect key: {KEY}"), "did not accept the key in .* OPENAI_API_KEY"),
        (failure(429, "insufficient_quota"), "quota is used up"),
        (failure(404, f"No such model for {KEY}"), "404.*No such model.*Check --opinion"),
        (failure(307, ""), "307"),
        ((200, "<html>"), "no chat reply"),
    ],
)
def test_a_fault_of_every_row_stops_at_once_and_hides_the_key(
    server, monkeypatch, caplog, reply, fault
):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    caplog.set_level(logging.DEBUG)
    server.fault = lambda request: reply
    with pytest.raises(InputError, match=fault) as raised:
        ask(server, rows(*"0123456789"))
    assert [request["key"] for request in server.seen] == [f"Bearer {KEY}"]
    assert KEY not in "".join(traceback.format_exception(raised.value)) + caplog.text


def test_an_empty_quota_loses_no_answer_and_stores_no_secret(server, monkeypatch, cache):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.fault = lambda request: int(request["text"][-2:]) >= 10 and failure(402, "")
    questions = rows(*(f"private {number:02}" for number in range(40)))
    with pytest.raises(InputError, match="quota"):
        ask(server, questions)
    assert len(server.seen) <= 14
    paid = sum(int(request["text"][-2:]) < 10 for request in server.seen)
    server.fault = lambda request: None
    assert paid >= 7
    assert ask(server, questions)[1] == Counts(requests=40 - paid, cached=2 * paid)
    [stored] = [path.read_bytes() for path in cache.iterdir()]
    assert KEY.encode() not in stored
    assert b"private" not in stored


def test_ctrl_c_waits_for_no_request_and_keeps_what_arrived(server):
    released = threading.Event()
    server.fault = lambda request: (
        int(request["text"]) > 2 and released.wait(30) and failure(400, "")
    )

    def interrupt(steps, description, total):
        yield next(steps)
        yield next(steps)
        raise KeyboardInterrupt

    with showing_progress(interrupt), pytest.raises(KeyboardInterrupt):
        ask(server, rows(*map(str, range(40))))
    assert ask(server, rows(*"012"))[1] == Counts(cached=6)
    released.set()
    assert len(server.seen) <= 7


def test_a_proxy_gets_no_text_meant_for_this_machine(server, monkeypatch):
    monkeypatch.setattr(chat, "_RETRIES", 0)
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="did not answer"):
            open_opinion("model", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1").ask(rows("red"))
    assert not server.seen


@pytest.mark.parametrize(
    "url",
    [
        "",
        "localhost:80",
        "http://localhost:x",
        f"http://me:{KEY}@localhost",
        f"http://localhost?key={KEY}",
    ],
)
def test_an_address_that_is_malformed_or_holds_a_secret_is_refused(url):
    with pytest.raises(InputError, match="must be an address") as raised:
        open_opinion("model", url)
    assert KEY not in str(raised.value)
