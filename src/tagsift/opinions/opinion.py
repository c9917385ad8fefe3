"""Asks a source about rows: each pair once, with a cache, progress and counts."""

import hashlib
import json
import sys
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool

import numpy as np

from tagsift._arrays import Array
from tagsift._cache import Cache
from tagsift._progress import track
from tagsift.opinions.source import Answer, Pair, Source

# Raise it when the stored values, the chat prompt or the classifier's hypothesis change.
_CACHE_VERSION = 1


@dataclass(frozen=True)
class Question:
    """One row, and the tags to ask about. It never says which of them were given."""

    text: str
    tags: tuple[str, ...]
    descriptions: tuple[str, ...]  # one for each tag, empty if it has none


@dataclass
class Counts:
    """Totals over all calls of `Opinion.ask`. A row may count for failures from the cache."""

    requests: int = 0  # chat requests, batches of a classifier, or calls of a function
    cached: int = 0  # pairs
    refused: int = 0  # rows
    unreadable: int = 0  # rows
    too_long: int = 0  # rows


class Opinion:
    """A second opinion on which tags fit which texts."""

    def __init__(self, source: Source) -> None:
        self.name, self.counts = source.name, Counts()
        self._source, self._cache = source, None
        self._lock = threading.Lock()
        if source.identity is not None:
            checksum = hashlib.sha256(source.identity.encode()).hexdigest()[:32]
            self._cache = Cache("opinion", f"opinions-v{_CACHE_VERSION}-{checksum}")

    def ask(self, questions: Sequence[Question]) -> list[Array]:
        """For each question, the probability that each of its tags fits. NaN is no opinion."""
        rows = [_pairs(question) for question in questions]
        pairs = list(dict.fromkeys(pair for row in rows for pair in row))
        answers = self._stored(pairs)
        self.counts.cached += len(answers)
        if wanted := [pair for pair in pairs if pair not in answers]:
            answers |= self._fetch(wanted)
        for row in rows:
            found = {answers[pair] for pair in row}
            self.counts.refused += "refused" in found
            self.counts.unreadable += "unreadable" in found
            self.counts.too_long += "too_long" in found
        numbers = {pair: np.nan if isinstance(a, str) else a for pair, a in answers.items()}
        return [np.array([numbers[pair] for pair in row], dtype=float) for row in rows]

    def _stored(self, pairs: list[Pair]) -> dict[Pair, Answer]:
        if self._cache is None:
            return {}
        keys = {json.dumps(pair): pair for pair in pairs}
        return {keys[key]: json.loads(value) for key, value in self._cache.read([*keys]).items()}

    def _fetch(self, pairs: list[Pair]) -> dict[Pair, Answer]:
        requests = self._source.plan(pairs)
        if self._cache is not None:
            print(
                f"Asking {self.name} for a second opinion. Rows: "
                f"{len({pair.text for pair in pairs}):,}. Requests: {len(requests):,}.",
                file=sys.stderr,
            )
        answers: dict[Pair, Answer] = {}
        stop = threading.Event()

        def send(request: list[Pair]) -> None:
            try:
                if not stop.is_set():
                    self._keep(zip(request, self._source.answer(request), strict=True), answers)
            except BaseException:
                stop.set()
                raise

        if self._source.concurrency == 1:
            for request in track(requests, "Asking for a second opinion"):
                send(request)
            return answers
        # The first goes alone, so that a bad key or an unsupported parameter is met only once.
        send(requests[0])
        # These threads are daemons: unlike an executor's, they let Ctrl-C end the program at once.
        with ThreadPool(self._source.concurrency) as pool:
            try:
                sent = pool.imap_unordered(send, requests[1:])
                for _ in track(sent, "Asking for a second opinion", len(requests) - 1):
                    pass
            except Exception:
                # The requests under way are paid for, so their answers are awaited and kept.
                stop.set()
                pool.close()
                pool.join()
                raise
        return answers

    def _keep(self, arrived: Iterable[tuple[Pair, Answer]], answers: dict[Pair, Answer]) -> None:
        new = dict(arrived)
        with self._lock:
            self.counts.requests += 1
            answers.update(new)
            if self._cache is not None:
                # Too long a text is tried again, since the server's limit may have been raised.
                lasting = {pair: answer for pair, answer in new.items() if answer != "too_long"}
                self._cache.write(
                    {json.dumps(pair): json.dumps(a).encode() for pair, a in lasting.items()}
                )


def _pairs(question: Question) -> list[Pair]:
    # Half a surrogate pair, which a JSON file can hold, is neither tokenized nor sent.
    return [
        Pair(*(part.encode(errors="replace").decode() for part in (question.text, *tag)))
        for tag in zip(question.tags, question.descriptions, strict=True)
    ]
