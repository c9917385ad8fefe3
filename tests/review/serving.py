"""Small data, a real server on loopback, and a reviewer who talks to it as the page does."""

import json
import secrets
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import numpy as np
import pandas as pd

import tagsift
from tagsift.auditing.settings import Scorer, Settings
from tagsift.auditing.source import DataSource
from tagsift.review.server import Server
from tagsift.review.session import open_review

NAMES = ["alpha", "beta", "delta", "gamma"]


def table(n_rows=200, names=NAMES, one_label=False):
    """Each row has one true tag, which its words suggest. A third of the rows have a wrong one."""
    rng, lines = np.random.default_rng(0), []
    for row in range(n_rows):
        true, other = rng.choice(len(names), 2, replace=False)
        words = [f"w{true}x{n}" for n in rng.integers(6, size=3)]
        words += [f"any{n}" for n in rng.integers(90, size=5)]
        tags = [true] if row % 3 else [other] if one_label else [true, other]
        lines.append(
            (f"r{row + 1}", " ".join(words), "|".join(names[t] for t in tags), names[true])
        )
    return pd.DataFrame(lines, columns=["id", "text", "tags", "truth"])


def source_of(data=None):
    data = table() if data is None else data
    data = data.drop(columns="truth", errors="ignore") if isinstance(data, pd.DataFrame) else data
    return DataSource.in_memory(tagsift.load(data, text="text", tags="tags"))


def opened(folder, data=None, **settings):
    scorer = Scorer(tagsift.Sift(random_state=0))
    source = data if isinstance(data, DataSource) else source_of(data)
    return open_review(source, Settings(scorer, **settings), folder)


@contextmanager
def serving(session):
    """Yields the address."""
    with closing(Server("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=server.run, args=[session])
        thread.start()
        try:
            yield server.address
        finally:
            server.stop()
            thread.join()


class Client:
    def __init__(self, address, reviewer="ann", truth=None):
        parts = urlsplit(address)
        assert parts.port, "The server gave no address."
        self.port, self.key, self.reviewer = parts.port, parts.query.removeprefix("key="), reviewer
        self.truth = list(map(NAMES.index, (table() if truth is None else truth)["truth"]))
        self.version = 0

    def send(self, path, body=None, headers=None, **query):
        """The status and the bytes of the response."""
        query = urlencode({"key": self.key, "reviewer": self.reviewer} | query)
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            method = "GET" if body is None else "POST"
            kind = {"Content-Type": "application/octet-stream"} if isinstance(body, bytes) else {}
            connection.request(method, f"{path}?{query}", body, kind | (headers or {}))
            response = connection.getresponse()
            return response.status, response.read()

    def get(self, name, **query):
        return self._read(200, *self.send(f"/api/{name}", after=self.version, **query))

    def post(self, path, status=200, **body):
        body = json.dumps({"reviewer": self.reviewer, "request": secrets.token_hex(8)} | body)
        reply = self.send(f"/api/{path}", body, {"Content-Type": "application/json"})
        return self._read(status, *reply)

    def upload(self, content, name="verdicts.csv", status=200):
        content = content.encode() if isinstance(content, str) else content
        reply = self.send("/api/import", content, name=name, request=secrets.token_hex(8))
        return self._read(status, *reply)

    def progress(self):
        """Once the judge has learnt from this reviewer's last change."""
        self.get("tags")
        return self.get("progress")

    def answer(self, card, values=None, **options):
        """By default, with the row's true tag."""
        row = card["row"]["index"]
        values = values or {self.truth[row]: 1, -1: -1}
        sent = {"request": card["id"], "row": row, "how": card["how"], "seen": card["seen"]}
        return self.post("answer", **sent | options, values=values)

    def work(self, n_cards, **mode):
        """Returns the cards that it answered."""
        cards = [self.post("next", **mode)]
        for _ in range(n_cards):
            cards.append(self.answer(cards[-1], **mode)["card"])
        return cards[:-1]

    def _read(self, expected, status, content):
        assert status == expected, content
        reply = json.loads(content) if status == 200 else content.decode()
        if isinstance(reply, dict) and "text" in reply:
            self.version = reply["version"]
        return reply
