"""What is measured in each fold, and how folds are summed up."""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class Measure(NamedTuple):
    title: str
    higher_is_better: bool


# Those that papers count wins and losses over.
FIVE_METRICS = {
    "hamming_loss": Measure("Hamming loss", False),
    "one_error": Measure("One-error", False),
    "coverage": Measure("Coverage", False),
    "ranking_loss": Measure("Ranking loss", False),
    "average_precision": Measure("Average precision", True),
}
LABEL_METRICS = {
    "micro_f1": Measure("Micro F1", True),
    "macro_f1": Measure("Macro F1", True),
    "mean_average_precision": Measure("Mean average precision", True),
}
METRICS = FIVE_METRICS | LABEL_METRICS
CLEANING = {
    "kept_precision": Measure("Precision of kept tags", True),
    "kept_recall": Measure("Recall of kept tags", True),
    "kept_f1": Measure("F1 of kept tags", True),
    "dropped_precision": Measure("Precision of dropped tags", True),
    "dropped_recall": Measure("Recall of dropped tags", True),
    "dropped_f1": Measure("F1 of dropped tags", True),
    "verdict_f1": Measure("F1 of verdicts", True),
    "confidence_auc": Measure("AUC of confidences", True),
}
TIMES = {
    "seconds": Measure("Seconds a fold", False),
    "cpu_seconds": Measure("CPU seconds a fold", False),
}
MEASURES = METRICS | CLEANING | TIMES


class Estimate(NamedTuple):
    """A mean over folds and their sample standard deviation, which is NaN for a single value."""

    mean: float
    std: float = math.nan


def estimate(values: Iterable[float]) -> Estimate:
    """Sum up the folds in which a measure is defined."""
    defined = [value for value in values if not math.isnan(value)]
    if len(defined) < 2:
        return Estimate(defined[0] if defined else math.nan)
    return Estimate(statistics.fmean(defined), statistics.stdev(defined))


def by_fold(folds: Sequence[Mapping[str, float]], measure: str) -> list[float]:
    """One measure in each fold, NaN where it was not taken."""
    return [fold.get(measure, math.nan) for fold in folds]
