"""The gain in tag F1 from 200 rows answered in the live review, and from 200 random rows.

The gain is of the whole file. The reference answers, and the judge's prior has not seen the set's
family.
"""

import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import parser
from benchmarks.prior import prior_without
from benchmarks.scoring import print_table
from benchmarks.text_sets import TEXT_SETS, ScoredSet, scored_text_set
from tagsift import Dataset
from tagsift.auditing.checks import random_row_order
from tagsift.auditing.checks.review_store import Review, Store
from tagsift.auditing.checks.review_store.records import as_answers
from tagsift.auditing.source import DataSource
from tagsift.judge import OTHER_TAGS
from tagsift.review.assessment import Assessment
from tagsift.review.ledger import Ledger
from tagsift.review.queue import FIRST_RANDOM, Mode, Queue
from tagsift.review.worth import BATCH

N_ROWS = 200
# The live review refits as often as it can. Fewer refits make this quicker.
REFIT_EVERY = 10


def review(scored: ScoredSet, source: DataSource, seed: int) -> dict[int, Assessment]:
    """The assessment at each refit, by the number of cards answered."""
    assessments = {}
    with closing(Store(Path(":memory:"), source)) as store:
        ledger = Ledger(store)
        queue, assessment = Queue(ledger, source, seed), None
        for count in range(1, N_ROWS + 1):
            card, (how, row, tag), *_ = queue.next("reference", Mode(), assessment)
            values = dict.fromkeys(scored.truth[[row]].indices.tolist(), 1) | {OTHER_TAGS: -1}
            if tag != OTHER_TAGS:
                values = {tag: values.get(tag, -1)}
            ledger.add(card, "reference", queue.lines_for(row, how, values))
            queue.release("reference", row)
            if count % REFIT_EVERY == 0 and count >= FIRST_RANDOM:
                said = Review(as_answers(ledger.standings), None, (0, 0))
                assessment = assessments[count] = Assessment.of(
                    count, said, scored.judge(said.answers)[0]
                )
    return assessments


def intervals_that_hold(scored: ScoredSet, assessment: Assessment) -> float:
    """Of the three on the F1: before, after, and the gain."""
    pairs, measured = assessment.pairs, assessment.measured
    before, after = (
        2 * pairs.at(scored.truth)[tags].sum() / (tags.sum() + scored.truth.sum())
        for tags in (pairs.given, pairs.kept)
    )
    figures = measured["before"]["f1"], measured["after"]["f1"], measured["gain"]
    actual = zip((before, after, after - before), figures, strict=True)
    return np.mean([each["low"] - 1e-9 <= value <= each["high"] + 1e-9 for value, each in actual])


def compare(scored: ScoredSet, seed: int) -> dict[str, float]:
    pairs = scored.pairs
    data = Dataset(
        pairs.index[:, None] + 1.0, pairs.matrix(pairs.given * 1), None, scored.tag_names
    )
    source = DataSource.in_memory(data)
    at_random = scored.judge(scored.whole_rows(random_row_order(source, seed, N_ROWS)))[1]
    assessments = review(scored, source, seed)
    last, earlier = assessments[N_ROWS], assessments[N_ROWS - BATCH]
    return {
        "At random": scored.gain(at_random),
        "In the review": scored.gain(last.pairs),
        "Intervals that hold": np.mean(
            [intervals_that_hold(scored, assessments[count]) for count in (N_ROWS // 2, N_ROWS)]
        ),
        f"The last {BATCH}, forecast": earlier.forecast,
        "And found": scored.gain(last.pairs) - scored.gain(earlier.pairs),
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3, help="random orders of the rows")
    options, lines = arguments.parse_args(), {}
    for name in TEXT_SETS:
        scored = scored_text_set(options.data, name)
        with prior_without(options.data, name), warnings.catch_warnings(action="ignore"):
            lines[name] = pd.DataFrame(
                compare(scored, seed) for seed in range(options.seeds)
            ).mean()
    table = pd.DataFrame(lines)
    means = table.mean(axis=1)
    print_table(table.assign(Mean=means).T, "Gain")
    print(f"The review gains {means['In the review'] / means['At random']:.2f} times as much.")


if __name__ == "__main__":
    main()
