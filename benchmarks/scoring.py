"""Run Sift or a peer on a case, and print the figures as Markdown."""

import warnings
from collections.abc import Callable

import pandas as pd

from benchmarks.cases import Case
from benchmarks.peers import Result
from tagsift import Sift, TagsiftWarning, metrics
from tagsift._arrays import Array, Matrix, dense

Pipeline = Callable[[Matrix, Array, Matrix], Result]


def fit_sift(X: Matrix, candidates: Matrix, verified: Array | None = None) -> Sift:
    with warnings.catch_warnings(category=TagsiftWarning, action="ignore"):
        return Sift(random_state=0, n_jobs=-1).fit(X, candidates, verified)


def sift(X_train: Matrix, candidates: Array, X_test: Matrix) -> Result:
    model = fit_sift(X_train, candidates)
    return Result(model.decision_function(X_test), model.confidence_, model.credible_labels_)


def figures(result: Result, case: Case, train: Array, test: Array) -> dict[str, float]:
    truth, candidates = case.truth[train], case.candidates[train]
    return {
        "AP": metrics.average_precision(case.truth[test], result.scores),
        "RL": metrics.ranking_loss(case.truth[test], result.scores),
        "AUC": metrics.confidence_auc(truth, candidates, result.confidence),
        "F1": metrics.cleaning_scores(truth, candidates, result.kept)["verdict_f1"],
        "ECE": metrics.calibration_error(truth, candidates, result.confidence),
        "Dropped": 1 - dense(result.kept).sum() / candidates.sum(),
    }


def measure(pipeline: Pipeline, case: Case, n_folds: int, *, on_truth: bool = False) -> pd.Series:
    """The figures' means over the first `n_folds` folds."""
    labels = case.truth if on_truth else case.candidates
    return pd.DataFrame(
        figures(pipeline(case.X[train], labels[train], case.X[test]), case, train, test)
        for train, test in case.splits(n_folds)
    ).mean()


def print_table(table: pd.DataFrame, corner: str, digits: int = 3) -> None:
    print(f"| {corner} |", " | ".join(table.columns), "|")
    print("|---" * (table.shape[1] + 1) + "|")
    for name, row in table.iterrows():
        cells = (cell if isinstance(cell, str) else f"{cell:z.{digits}f}" for cell in row)
        print(f"| {name} |", " | ".join(cell.replace("nan", "") for cell in cells), "|")
    print(flush=True)
