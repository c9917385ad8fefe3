"""The judge refits in a thread of its own, so that no request waits for it."""

import threading
import traceback
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tagsift.review.auditor import Auditor, Opinion
from tagsift.review.ledger import Answers
from tagsift.review.queue import FIRST_SPOT_CHECKS

BATCH = 50
# Further checks gain little when a batch of them would correct less than this share of the tags.
_LITTLE_SHARE, _LITTLE_COUNT = 0.01, 5


class Gain(NamedTuple):
    """What a batch of answers is worth."""

    taught: int  # verdicts on unchecked tags that the last batch changed
    expected: int  # verdicts in the next batch that the judge expects to be corrected
    is_little: bool


class Refitter:
    """`opinion`, `measured` and `gain` are replaced whole, the quickest first."""

    def __init__(self, auditor: Auditor, state: Callable[[], tuple[Answers, float | None]]) -> None:
        self._auditor, self._state = auditor, state
        self.gain: Gain | None = None
        self.fault: str | None = None
        self._changed = threading.Condition()
        self._asked = self._done = 0
        self._is_closed = False
        self._refit()
        self._thread = threading.Thread(target=self._run, name="refit", daemon=True)
        self._thread.start()

    @property
    def is_behind(self) -> bool:
        return self._done < self._asked

    def ask(self) -> None:
        """Requests that come during a refit are met by one more."""
        with self._changed:
            self._asked += 1
            self._changed.notify_all()

    def wait(self) -> None:
        """Until every answer so far has been learnt from."""
        with self._changed:
            asked = self._asked
            self._changed.wait_for(lambda: self._done >= asked or self._is_closed)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self.is_behind or self._is_closed)
                if self._is_closed:
                    return
                asked = self._asked
            try:
                self._refit()
                self.fault = None
            except Exception as error:
                traceback.print_exc()
                self.fault = f"The judge could not refit ({error}). Your answers are saved."
            with self._changed:
                self._done = asked
                self._changed.notify_all()

    def _refit(self) -> None:
        answers, cut = self._state()
        opinion = self._auditor.judge(answers, cut)
        opinion.worth  # noqa: B018  (worked out here, so that no request has to)
        self.opinion: Opinion = opinion
        self.measured = opinion.measured
        self.gain = self._gain(answers, opinion, cut)

    def _gain(self, answers: Answers, now: Opinion, cut: float | None) -> Gain | None:
        if np.count_nonzero(answers.values) < BATCH or now.n_random < FIRST_SPOT_CHECKS:
            return None
        is_open = answers.values == 0
        before = self._auditor.judge(answers.before_the_last(BATCH), cut)
        taught = int((before.dropped != now.dropped)[is_open].sum())
        risk = now.risk[is_open]
        if len(risk) > BATCH:
            risk = risk[np.argpartition(-now.worth[is_open], BATCH)[:BATCH]]
        expected = round(float(risk.sum()))
        little = max(_LITTLE_SHARE * len(is_open), _LITTLE_COUNT)
        return Gain(taught, expected, is_little=taught + expected < little)
