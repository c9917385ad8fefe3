"""Sift on a long vocabulary: its time and memory, and its precision beside napkinXC."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import roc_auc_score

from benchmarks.cases import load_set
from benchmarks.noise import noisy_case
from benchmarks.scoring import fit_sift, print_table
from benchmarks.timing import alone, timed, timing_parser
from tagsift._arrays import Array, Matrix
from tagsift.data.limits import MAX_TAGS
from tagsift.judge import FEWEST_USES
from tagsift.solvers.sift import pairing

OWN_WORDS, USED_WORDS, RANDOM_WORDS = 8, 4, 14
TRUE_TAGS, FALSE_TAGS = 4, 1
PARTS = ["growth", "precision", "rare", "limit"]
SIZES = {
    "growth": [(20_000, 300), (20_000, 3000), (200_000, 30_000)],
    "limit": [(200_000, MAX_TAGS)],
}
TOP = (1, 3, 5)


def many_tags(
    n_rows: int, n_tags: int, seed: int = 0, n_words: int = 30_000
) -> tuple[Matrix, Matrix, Matrix]:
    """Counts of words, candidates and true tags. Every `seed` gives a tag the same words.

    A row has five tags, drawn by Zipf's law. Four are true, and each of those puts four of its
    own eight words into the row; 14 more words are random.
    """
    own_words = np.random.default_rng(0).integers(n_words, size=(n_tags, OWN_WORDS))
    rng = np.random.default_rng([1, seed])
    popularity = 1 / np.arange(1, n_tags + 1)
    tags = np.zeros((n_rows, TRUE_TAGS + FALSE_TAGS), int)
    while (repeats := (np.diff(np.sort(tags), axis=1) == 0).any(axis=1)).any():
        tags[repeats] = rng.choice(n_tags, tags[repeats].shape, p=popularity / popularity.sum())
    true = tags[:, :TRUE_TAGS]
    used = rng.permuted(own_words[true], axis=2)[:, :, :USED_WORDS].reshape(n_rows, -1)
    words = np.hstack([used, rng.integers(n_words, size=(n_rows, RANDOM_WORDS))])
    return _counts(words, n_words), _counts(tags, n_tags), _counts(true, n_tags)


def _counts(columns: Array, width: int) -> Matrix:
    rows = np.arange(len(columns), dtype=np.int32).repeat(columns.shape[1])
    cells = rows, columns.ravel().astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), np.float32), cells), (len(columns), width))


def grow(n_rows: int, n_tags: int, cpu: bool) -> dict[str, float]:
    X, candidates, truth = many_tags(n_rows, n_tags)
    fit_sift(*many_tags(500, 300)[:2])  # compilation is not the method's cost
    timing, model = timed(
        lambda: fit_sift(X, candidates), cpu, fewest_runs=3 if n_rows < 100_000 else 1
    )
    rows, tags = candidates.nonzero()
    counted = candidates.sum(axis=0)[tags] >= 30
    cells = rows[counted], tags[counted]
    return {
        "Seconds": timing.seconds,
        "Peak GB": timing.gigabytes,
        "AUC": roc_auc_score(truth[cells], model.confidence_[cells]),
        "Right verdicts": np.mean(model.credible_labels_[cells] == truth[cells]),
    }


def sift_top(X: Matrix, candidates: Matrix, X_test: Matrix) -> list[Array]:
    best = fit_sift(X, candidates).predict_top_k(X_test, max(TOP))
    rows = map(slice, best.indptr[:-1], best.indptr[1:])
    return [best.indices[row][np.argsort(-best.data[row])] for row in rows]


def napkin_top(X: Matrix, candidates: Matrix, X_test: Matrix) -> list[list[int]]:
    """A probabilistic label tree, with its default settings."""
    from napkinxc.models import PLT

    X, candidates, X_test = (sparse.csr_matrix(a, dtype="f4") for a in (X, candidates, X_test))
    with TemporaryDirectory() as folder:
        model = PLT(folder, seed=0)
        model.fit(X, candidates)
        return model.predict(X_test, top_k=max(TOP))


def precision(top: Callable, arrays: tuple[Matrix, ...], truth: Matrix, cpu: bool) -> dict:
    X, candidates, _ = many_tags(500, 300)
    top(X, candidates, X)
    timing, ranked = timed(lambda: top(*arrays), cpu)
    true = np.split(truth.indices, truth.indptr[1:-1])
    hits = [np.isin(tags, wanted) for tags, wanted in zip(ranked, true, strict=True)]
    figures = {f"P@{k}": np.mean([row[:k].sum() / k for row in hits]) for k in TOP}
    return figures | {"Seconds": timing.seconds}


def problems(data_dir: Path) -> Iterator[tuple[str, tuple[Matrix, ...], Matrix]]:
    """Each one's name, its training rows, their candidates and test rows, and the test truth."""
    case = noisy_case(data_dir, "delicious", "none")
    train, test = next(case.splits())
    arrays = case.X[train], sparse.csr_array(case.candidates[train]), case.X[test]
    yield "delicious", arrays, sparse.csr_array(case.truth[test])
    X_test, _, truth = many_tags(4000, 3000, seed=1)
    yield "20,000 x 3,000", (*many_tags(20_000, 3000)[:2], X_test), truth


def rare_tags(data_dir: Path, name: str, n_rows: int) -> dict[str, float]:
    """Whether tags with 2 to 9 uses should be judged. False tags follow the true ones' use."""
    rng, (X, truth) = np.random.default_rng(0), load_set(data_dir, name)
    rows = rng.permutation(len(truth))[:n_rows]
    candidates = truth[rows] | (rng.random(truth[rows].shape) < 0.3 * truth.mean(axis=0))
    uses = candidates.sum(axis=0)
    counted = (candidates > 0) & (uses > 1) & (uses < FEWEST_USES)
    is_true, unsure = truth[rows][counted], fit_sift(X[rows], candidates).confidence_[counted]
    with patch.object(pairing, "FEWEST_USES", 2):
        judged = fit_sift(X[rows], candidates).confidence_[counted]
    return {
        "AUC, judged": roc_auc_score(is_true, judged),
        "Brier, judged": np.mean((judged - is_true) ** 2),
        "Brier, left unsure": np.mean((unsure - is_true) ** 2),
    }


def main() -> None:
    arguments = timing_parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS[:3])
    options = arguments.parse_args()
    sizes = [size for part in options.parts for size in SIZES.get(part, [])]
    if sizes:
        lines = {f"{n:,} x {q:,}": alone(grow, n, q, options.cpu) for n, q in sizes}
        print_table(pd.DataFrame(lines).T, "Rows x tags")
    if "precision" in options.parts:
        tops = {"Sift": sift_top, "napkinXC": napkin_top}
        for name, *problem in problems(options.data):
            lines = {who: alone(precision, top, *problem, options.cpu) for who, top in tops.items()}
            print_table(pd.DataFrame(lines).T, name)
    if "rare" in options.parts:
        sets = {"corel5k": 2500, "delicious": 1500}
        lines = {
            f"{name}, {n:,} rows": rare_tags(options.data, name, n) for name, n in sets.items()
        }
        print_table(pd.DataFrame(lines).T, "Rare tags of")


if __name__ == "__main__":
    main()
