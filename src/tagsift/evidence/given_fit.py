"""A row whose given tags fit it well seldom needs another."""

import numpy as np

from tagsift._arrays import Array
from tagsift.evidence.base import RowFacts
from tagsift.judge import Pairs


class FitOfGivenTags:
    """For a missing tag, the mean score of the tags that its row was given."""

    name = "fit of the given tags"

    def measure(self, pairs: Pairs, facts: RowFacts) -> Array:
        counted = pairs.given & pairs.is_scored
        totals = pairs.row_sums(np.where(counted, pairs.evidence["score"], 0))
        return np.where(pairs.given, np.nan, (totals / pairs.row_sums(counted).clip(1))[pairs.rows])

    def explain(self, value: float, tag: str) -> str:
        if value == 0:
            return "the row has no tag that is known to fit it"
        return f"rows like this get its given tags about {value:.0%} of the time"
