"""Whether rare tags and near-copies hide the other wrong tags, and whether named tags stay."""

import re
import warnings

import numpy as np
import pandas as pd
from scipy import sparse

import tagsift
from benchmarks.cases import Case, load_case, parser
from benchmarks.scoring import fit_sift, print_table
from tagsift._arrays import Array, Matrix, dense

CASES = ["scene-3", "enron-7", "yeast-9"]


def with_rare_tags(case: Case, rng: np.random.Generator) -> tuple[Matrix, Array]:
    """400 more tags, each on one to three rows."""
    rare = np.zeros((len(case.truth), 400), int)
    for tag in rare.T:
        tag[rng.choice(len(tag), rng.integers(1, 4), replace=False)] = 1
    return case.X, np.hstack([case.candidates, rare])


def with_near_copies(case: Case, rng: np.random.Generator) -> tuple[Matrix, Array]:
    """One row with its true tags, n/8 times, each feature moved by up to 2%."""
    row, n_copies = rng.integers(len(case.truth)), len(case.truth) // 8
    copies = dense(case.X[[row]]) * rng.uniform(0.98, 1.02, (n_copies, case.X.shape[1]))
    X = sparse.vstack([sparse.csr_array(case.X), sparse.csr_array(copies)], "csr")
    return X, np.vstack([case.candidates, np.tile(case.truth[row], (n_copies, 1))])


def n_found(case: Case, X: Matrix, candidates: Array) -> int:
    kept = fit_sift(X, candidates).credible_labels_[: len(case.truth), : case.truth.shape[1]]
    return int(((case.candidates > case.truth) & (kept == 0)).sum())


def named_and_dropped(data: tagsift.Dataset) -> tuple[int, int]:
    """How many tags stand in their row's text, word for word, and how many of those are dropped."""

    def words(text: str) -> str:
        return " {} ".format(" ".join(re.findall(r"\w+", text.lower())))

    tags, texts = tagsift.audit(data).tags, dict(zip(data.ids, data.records["text"], strict=True))
    named = tags[[words(line.tag) in words(texts[line.id]) for line in tags.itertuples()]]
    return len(named), int((named["verdict"] == "drop").sum())


def main() -> None:
    data_dir, rows = parser(__doc__).parse_args().data, {}
    for name in CASES:
        case, rng = load_case(data_dir, name), np.random.default_rng(0)
        plain = n_found(case, case.X, case.candidates)
        rows[name] = {
            "400 rare tags": n_found(case, *with_rare_tags(case, rng)) / plain,
            "n/8 near-copies": n_found(case, *with_near_copies(case, rng)) / plain,
        }
    print_table(pd.DataFrame(rows).T, "Wrong tags still found")
    with warnings.catch_warnings(action="ignore"):
        data = tagsift.load(data_dir / "real" / "madewithml.csv", ignore="truth")
        n_named, n_dropped = named_and_dropped(data)
    print(f"madewithml: {n_dropped:,} of the {n_named:,} tags that the text names are dropped.")


if __name__ == "__main__":
    main()
