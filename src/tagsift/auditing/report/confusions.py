"""Which tags are given in place of which."""

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from tagsift._arrays import values_at
from tagsift.auditing.judging.counts import Counts
from tagsift.auditing.judging.verdicts import DROP

_FEWEST_ROWS = 2
_SIGNIFICANCE = 0.05


def confusions(counts: Counts, limit: int) -> pd.DataFrame:
    """Pairs in which the tag `wrong` is dropped more often where the row has the tag `right`.

    `rate` is how often such rows were wrongly given it, and `elsewhere` how often other rows
    were. Rows that rightly have it could not be, and count in neither. The strongest come first,
    and are `significant` if chance would not give such a pair among all the pairs.
    """
    pairs = counts.dropped_beside.tocoo()
    often = pairs.data >= _FEWEST_ROWS
    wrong, right, rows = pairs.row[often], pairs.col[often], pairs.data[often]
    held, dropped = counts.kept_beside.diagonal(), counts.verdicts[wrong, DROP]
    exposed = counts.rows - held[wrong]
    with_right = held[right] - values_at(counts.kept_beside, wrong, right)
    without_right = np.maximum(exposed - with_right, 1)
    rate, elsewhere = rows / with_right, (dropped - rows) / without_right
    table = pd.DataFrame(
        {"wrong": wrong, "right": right, "rows": rows, "rate": rate, "elsewhere": elsewhere}
    )
    # Fisher's exact test is slow, so the excess in standard errors picks the pairs to test.
    expected = with_right * dropped / exposed
    order = np.argsort((expected - rows) / np.sqrt(expected + 1), kind="stable")
    best = order[(rate > elsewhere)[order]][:limit]
    chance = hypergeom.sf(rows[best] - 1, exposed[best], dropped[best], with_right[best])
    return table.iloc[best].assign(significant=chance < _SIGNIFICANCE / len(held) ** 2)
