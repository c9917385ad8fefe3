"""Sift on the 13 cases, beside kernel ridge, cleanlab, and a ridge trained on the true tags."""

from pathlib import Path

import pandas as pd
from joblib import Memory

from benchmarks.cases import CASES, load_case, parser
from benchmarks.peers import cleanlab_pipeline, ridge
from benchmarks.scoring import measure, print_table, sift

COLUMNS = {
    "AP": ["oracle", "ridge", "cleanlab", "Sift"],
    "RL": ["oracle", "ridge", "cleanlab", "Sift"],
    "AUC": ["ridge", "cleanlab", "Sift"],
    "F1": ["cleanlab", "Sift"],
    "ECE": ["Sift"],
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--cases", nargs="+", choices=CASES, default=CASES, metavar="CASE")
    arguments.add_argument("--folds", type=int, default=5, help="the first N of the five")
    arguments.add_argument("--cache", type=Path, help="a folder that keeps the peers' results")
    options = arguments.parse_args()
    cached = Memory(options.cache, verbose=0).cache

    rows = {}
    for name in options.cases:
        case = load_case(options.data, name)
        results = {
            "oracle": measure(cached(ridge), case, options.folds, on_truth=True),
            "ridge": measure(cached(ridge), case, options.folds),
            "cleanlab": measure(cached(cleanlab_pipeline), case, options.folds),
            "Sift": measure(sift, case, options.folds),
        }
        rows[name] = {
            f"{figure} {who}": results[who][figure] for figure in COLUMNS for who in COLUMNS[figure]
        }
    table = pd.DataFrame(rows).T
    lead = table["AP Sift"] - table[["AP ridge", "AP cleanlab"]].max(axis=1)
    table.loc["**mean**"] = table.mean()
    print_table(table, "Case")
    print(f"Sift's smallest lead in AP over the better peer: {lead.min():+.3f} ({lead.idxmin()})")


if __name__ == "__main__":
    main()
