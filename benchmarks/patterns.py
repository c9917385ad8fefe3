"""Whether the mistakes that an audit lists first are a set's largest true confusions.

A true confusion is a wrong given tag beside each true tag that its row lacks; if it lacks none,
beside each of its true tags; and if it has none, beside no tag. A true tag that is missing from a
row with no wrong tag is one too. The reference answers 100 random rows, and the judge's prior has
not seen the set's family. A confusion that ties with the tenth largest counts as one of the ten.
"""

import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import parser
from benchmarks.prior import prior_without
from benchmarks.scoring import print_table
from benchmarks.text_sets import TEXT_SETS, read_table, scored_text_set
from tagsift.auditing.findings.confusions import largest_confusions

LISTED, LARGEST, FEWEST_TAGS = 5, 10, 10
# The constants of the correction were chosen on the draws with seeds from 0 to 5.
_FIRST_SEED = 100


def true_confusions(table: pd.DataFrame) -> Counter[tuple[str | None, str | None]]:
    counts = Counter()
    for given, true in zip(table["tags"].map(set), table["truth"].map(set), strict=True):
        instead = true - given or true or {None}
        counts.update((tag, other) for tag in given - true for other in instead)
        if given <= true:
            counts.update((None, other) for other in true - given)
    return counts


def hits(data_dir: Path, name: str, n_draws: int) -> dict[str, float]:
    scored, true = scored_text_set(data_dir, name), true_confusions(read_table(data_dir, name))
    names, tenth = [*scored.tag_names, None], true.most_common(LARGEST)[-1][1]

    def estimated_and_true(answers) -> np.ndarray:
        listed = largest_confusions(scored.judge(answers)[0], LISTED)
        sizes = [(each.rows, true[names[each.tag], names[each.should_be]]) for each in listed]
        return np.array(sizes).reshape(-1, 2)

    draws = (scored.random_rows(100, _FIRST_SEED + seed) for seed in range(n_draws))
    estimated, actual = np.vstack([estimated_and_true(scored.whole_rows(rows)) for rows in draws]).T
    return {
        "Of five, unaided": (estimated_and_true(None)[:, 1] >= tenth).sum(),
        "Of five, 100 rows": (actual >= tenth).sum() / n_draws,
        "Counts within a factor of 2": np.mean(
            (actual <= 2 * estimated) & (estimated <= 2 * actual)
        ),
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--draws", type=int, default=10, help="of the random rows")
    options, rows = arguments.parse_args(), {}
    warnings.simplefilter("ignore")
    for name in TEXT_SETS:
        if read_table(options.data, name)["tags"].explode().nunique() >= FEWEST_TAGS:
            with prior_without(options.data, name):
                rows[name] = hits(options.data, name, options.draws)
    table = pd.DataFrame(rows).T
    print_table(pd.concat([table, table.mean().to_frame("Mean").T]), "Set", digits=2)


if __name__ == "__main__":
    main()
