"""Sift beside its peers under other kinds of noise, and on data outside the suite."""

from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from scipy import sparse
from scipy.special import expit
from sklearn.preprocessing import normalize, scale

from benchmarks.cases import Case, load_set, parser
from benchmarks.peers import cleanlab_pipeline, ridge
from benchmarks.scoring import measure, print_table, sift
from tagsift._arrays import Array, Matrix

GROUPS = {
    "design": ["emotions", "scene", "yeast", "enron", "cal500"],
    "unseen": ["birds", "medical", "bibtex", "tmc2007"],
}
KINDS = ["even", "by tag", "by row", "follows features", "confuses tags"]


def noise_rates(kind: str, X: Matrix, truth: Array, rng: np.random.Generator) -> Array:
    """The chance that each absent tag is added: about one false tag for each true one."""
    n_rows, n_labels = truth.shape
    rate = min(0.3, truth.mean() / (1 - truth.mean()))
    X = X if sparse.issparse(X) else scale(X)
    match kind:
        case "none":
            return np.zeros(1)
        case "even":
            return np.full(1, rate)
        case "by tag":
            return rate * rng.permutation(np.linspace(0, 2, n_labels))
        case "by row":
            return rate * rng.exponential(size=(n_rows, 1))
        case "follows features":
            return 2 * rate * expit(2 * scale(X @ rng.normal(size=(X.shape[1], n_labels))))
        case "confuses tags":
            centres = normalize((X.T @ (truth - truth.mean(axis=0))).T)
            nearest = (centres @ centres.T - 2 * np.eye(n_labels)).argmax(axis=1)
            return np.where(truth @ np.eye(n_labels)[nearest] > 0, 0.4, rate / 4)
    raise ValueError(kind)


def noisy_case(data_dir: Path, name: str, kind: str) -> Case:
    X, truth = load_set(data_dir, name)
    rng = np.random.default_rng(0)
    fold = rng.permutation(len(truth)) % 5
    return Case(
        X, truth | (rng.random(truth.shape) < noise_rates(kind, X, truth, rng)), truth, fold
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--folds", type=int, default=1, help="the first N of the five")
    arguments.add_argument("--cache", type=Path, help="a folder that keeps the peers' results")
    options = arguments.parse_args()
    cached = Memory(options.cache, verbose=0).cache

    def compare(name: str, kind: str) -> pd.Series:
        case = noisy_case(options.data, name, kind)
        kernel, flags, own = (
            measure(pipeline, case, options.folds)
            for pipeline in (cached(ridge), cached(cleanlab_pipeline), sift)
        )
        return pd.Series(
            {
                "AP, better peer": max(kernel["AP"], flags["AP"]),
                "AP, Sift": own["AP"],
                "AUC, better peer": max(kernel["AUC"], flags["AUC"]),
                "AUC, Sift": own["AUC"],
                "F1, cleanlab": flags["F1"],
                "F1, Sift": own["F1"],
                "ECE, Sift": own["ECE"],
            }
        )

    for group, names in GROUPS.items():
        rows = {}
        for kind in KINDS:
            each = pd.DataFrame(compare(name, kind) for name in names)
            lead = (each["AP, Sift"] - each["AP, better peer"]).min()
            rows[kind] = {**each.mean(), "Smallest lead in AP": lead}
        print_table(pd.DataFrame(rows).T, f"Noise, {group} sets")

    dropped = {
        name: 100 * measure(sift, noisy_case(options.data, name, "none"), 5)["Dropped"]
        for names in GROUPS.values()
        for name in names
    }
    print_table(pd.DataFrame([dropped], index=["Tags dropped, %"]), "No noise added", digits=1)


if __name__ == "__main__":
    main()
