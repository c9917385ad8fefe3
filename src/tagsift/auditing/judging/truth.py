"""How the verdicts compare with true tags, where the data has them."""

import numpy as np

from tagsift._arrays import Array, Matrix
from tagsift.auditing.judging.verdicts import DROP, Cells, values_at
from tagsift.metrics import cleaning_scores, confidence_auc


def beside_truth(given: Cells, truth: Matrix | None) -> Array:
    """Three rows: whether each candidate is true, whether it is kept, and its confidence.

    Only the model's verdicts are there: a checked tag would flatter it.
    """
    cells = given[(given.checked == 0) & (truth is not None)]
    is_true = values_at(truth, cells.rows, cells.tags) > 0
    return np.array([is_true, cells.verdict != DROP, cells.confidence])


def against_truth(candidates: Array) -> dict[str, float] | None:
    """The cleaning measures of one result of `beside_truth`, or of several side by side."""
    if not candidates.size:
        return None
    truth, kept, confidence = candidates[:, :, None]
    given = np.ones_like(truth)
    auc = confidence_auc(truth, given, confidence)
    return cleaning_scores(truth, given, kept) | {"confidence_auc": auc}
