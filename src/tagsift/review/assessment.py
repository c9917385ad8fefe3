"""What the judge makes of the data, after one version of the answers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tagsift._arrays import Array
from tagsift.auditing.checks.review_store import Review
from tagsift.judge import Judgement, Pairs
from tagsift.judge.measuring import Measured, Totals, measure
from tagsift.review import worth

# One card in so many is random, once the first measurement is in.
RANDOM_EVERY = 10
# A row with more tags is asked about one tag at a time.
MOST_TAGS_ON_A_CARD = 12


@dataclass(frozen=True)
class Assessment:
    version: int  # of the ledger
    review: Review  # what it was told
    judgement: Judgement
    pairs: Pairs
    measured: Measured | None
    best_rows: Array  # those with something left to ask, the most valuable first
    forecast: float  # the rise in tag F1 that `worth.BATCH` more cards would probably bring

    @classmethod
    def of(cls, version: int, review: Review, judgement: Judgement) -> Self:
        [pairs] = judgement.pairs.collect("")
        of_pairs = worth.worth_of_pairs(pairs)
        of_rows = pairs.row_sums(of_pairs)
        # A card that asks about one tag mends only that one.
        if (is_crowded := pairs.row_sums(pairs.given) > MOST_TAGS_ON_A_CARD).any():
            of_rows = np.where(is_crowded, pairs.row_maxima(of_pairs), of_rows)
        of_rows = worth.with_copies(pairs, of_rows * ~pairs.is_blank)
        best_rows = worth.order_of_asking(of_rows)
        best_rows = best_rows[pairs.row_drawn[best_rows] == 0]
        n_random = worth.BATCH // RANDOM_EVERY
        on_chosen = of_rows[best_rows[: worth.BATCH - n_random]].sum()
        expected = min(on_chosen + n_random * of_rows.mean(), of_rows.sum())
        forecast = worth.forecast(judgement, pairs, expected)
        measured = measure(judgement, Totals.of(pairs), review.unsampled)
        if measured and "after" in measured:
            forecast = min(forecast, 1 - measured["after"]["f1"]["estimate"])
        return cls(version, review, judgement, pairs, measured, best_rows, forecast)

    def of_row(self, row: int) -> Pairs:
        return self.pairs.take(np.array([row]))
