"""A real server on loopback, and a reviewer who talks to it as the page does."""

import json
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import tagsift
from tagsift.auditing.judging import Policy
from tagsift.auditing.parts import InMemory
from tagsift.auditing.scoring import Scorer
from tagsift.review.server import Server
from tagsift.review.starting import open_review
from tests.auditing.examples import NAMES, example_data, example_table

TRUTH = example_data().truth


def table():
    frame = example_table().assign(text="an ordinary row like r1 and 12")
    frame.loc[20, "text"] = "Crème brûlée à Łódź"
    return frame


def load(frame=None):
    return tagsift.load(table() if frame is None else frame, text="text")


def opened(folder, data=None, **options):
    return open_review(InMemory(data or load()), folder, Scorer(), Policy(), **options)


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


def true_verdict(question):
    return "keep" if TRUTH[question["row"]["index"], NAMES.index(question["tag"])] else "drop"


class Client:
    def __init__(self, address, reviewer="ann"):
        parts = urlsplit(address)
        assert parts.port, "The server gave no address."
        self.port, self.key, self.reviewer = parts.port, parts.query.removeprefix("key="), reviewer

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
        status, content = self.send(f"/api/{name}", **query)
        assert status == 200, content
        return json.loads(content)

    def post(self, name, status=200, **body):
        body = json.dumps({"reviewer": self.reviewer} | body)
        found, content = self.send(f"/api/{name}", body, {"Content-Type": "application/json"})
        assert found == status, content
        return json.loads(content)

    def upload(self, table, name="verdicts.csv"):
        """Returns how many of its verdicts were new."""
        status, content = self.send("/api/import", table.to_csv(index=False).encode(), name=name)
        assert status == 200, content
        return json.loads(content)["count"]

    def answer(self, question, verdict, **options):
        row, tag = question["row"]["index"], question["tag"]
        return self.post("answer", row=row, tag=tag, verdict=verdict, **options)

    def work(self, n_answers, verdict=true_verdict):
        """Returns the questions that it answered."""
        questions = [self.post("next")]
        for _ in range(n_answers):
            questions.append(self.answer(questions[-1], verdict(questions[-1])))
        return questions[:-1]
