"""How well tags were predicted, and how well they were cleaned.

Every argument has the shape (n_rows, n_labels). Scores are numbers, where higher is more likely.
Labels may be 0/1, booleans or -1/+1, dense or sparse; a DataFrame; or lists of tag names. Tags are
matched by name where both arguments have names, and otherwise by position. Lists of names stand
for columns in sorted order.

The four metrics that rank a row's labels average over the rows that have both a true and a false
label, and give tied scores their expected value under a random order. A metric with nothing to
average is NaN.
"""

from tagsift.metrics._cleaning import calibration_error, cleaning_scores, confidence_auc
from tagsift.metrics._prediction import (
    average_precision,
    coverage,
    hamming_loss,
    macro_f1,
    mean_average_precision,
    micro_f1,
    one_error,
    ranking_loss,
)

__all__ = [
    "average_precision",
    "calibration_error",
    "cleaning_scores",
    "confidence_auc",
    "coverage",
    "hamming_loss",
    "macro_f1",
    "mean_average_precision",
    "micro_f1",
    "one_error",
    "ranking_loss",
]
