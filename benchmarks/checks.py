"""Errors left by answers in the live review's order, and at random. The reference answers."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.cases import parser
from benchmarks.prior import prior_without, scored_set
from benchmarks.real_sets import REAL_SETS, load_real
from benchmarks.scoring import print_table
from tagsift import Dataset
from tagsift._arrays import Array
from tagsift.auditing.judging import Policy
from tagsift.auditing.parts import InMemory
from tagsift.auditing.scoring import ScoredPart, Scorer, Scores
from tagsift.review.auditor import Auditor
from tagsift.review.ledger import Ledger
from tagsift.review.queue import Queue, Wish
from tagsift.review.store import Store

ANSWERS = (150, 300)
ORDERS = {"Random": Wish("spot"), "Review": Wish("guided")}


def errors(auditor: Auditor, is_true: Array, wish: Wish) -> Iterator[float]:
    """The share of all candidates with a wrong verdict, after each number of `ANSWERS`."""
    with TemporaryDirectory() as folder, closing(Store(Path(folder, "answers"))) as store:
        ledger = Ledger(auditor.data, auditor.lines, store)
        queue, opinion = Queue(ledger, auditor.spot_check), auditor.judge(ledger.answers())
        for count in range(1, max(ANSWERS) + 1):
            cell, how = queue.next("reference", wish, opinion)
            ledger.add("reference", [(cell, how, 1 if is_true[auditor.lines.find(cell)] else -1)])
            if wish.mode != "spot" or count in ANSWERS:
                opinion = auditor.judge(ledger.answers())
            if count in ANSWERS:
                yield float((opinion.dropped == is_true).mean())


def mean_errors(data_dir: Path, name: str, n_seeds: int) -> dict[str, float]:
    data, (scored, is_true) = load_real(data_dir, name), scored_set(data_dir, name)
    parts = InMemory(Dataset(data.X, data.candidates, label_names=data.label_names))
    nothing = scored.matrix(np.zeros(len(scored))), np.zeros(scored.shape[0], bool)
    scores = Scores(parts, Scorer(), [ScoredPart(scored, *nothing)])
    found = {}
    with prior_without(data_dir, name), warnings.catch_warnings(action="ignore"):
        auditors = [Auditor(parts, scores, Policy(), seed) for seed in range(n_seeds)]
        for order, wish in ORDERS.items():
            means = np.mean([list(errors(each, is_true, wish)) for each in auditors], axis=0)
            found |= {f"{order}, {count}": mean for count, mean in zip(ANSWERS, means, strict=True)}
    return found


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3, help="orders of the spot check")
    options = arguments.parse_args()
    table = pd.DataFrame(
        {name: mean_errors(options.data, name, options.seeds) for name in REAL_SETS}
    )
    print_table(table.assign(Mean=table.mean(axis=1)).T, "Errors")
    for count in ANSWERS:
        n_ahead = (table.loc[f"Review, {count}"] < table.loc[f"Random, {max(ANSWERS)}"]).sum()
        print(f"{count} answers in the review beat {max(ANSWERS)} at random on {n_ahead} sets.")


if __name__ == "__main__":
    main()
