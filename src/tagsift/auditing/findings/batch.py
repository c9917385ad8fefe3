"""Whether a new batch's tags fit their rows as well as those that a model was trained on."""

import numpy as np
from scipy.special import ndtri

from tagsift.auditing.findings.counts import Counts
from tagsift.auditing.findings.summary import Batch
from tagsift.methods.sift import Sift

_FALSE_ALARMS = 0.01  # for all the tags together
_LEAST_LOSS = 0.1


def compare_with_training(model: Sift | None, counts: Counts) -> Batch | None:
    """A tag that is put on a row at random scores there no more than its frequency."""
    if model is None or model.score_sums_ is None:
        return None
    (n_old, old, old_squares), (n_new, new, new_squares) = model.score_sums_, counts.score_sums
    tags = np.flatnonzero((n_old > 0) & (n_new > 0))
    n_old, n_new, noise = n_old[tags], n_new[tags], model.scorer_.noise
    usual, found = old[tags] / n_old, new[tags] / n_new
    scatter = old_squares[tags] - n_old * usual**2 + new_squares[tags] - n_new * found**2
    error = np.sqrt((scatter.clip(0) + 1e-9) / (n_old + n_new) * (1 / n_old + 1 / n_new))
    lost, room = usual - found, (usual - noise.uses[tags] / noise.n_rows).clip(1e-6)
    is_worse = (lost > -ndtri(_FALSE_ALARMS / max(len(tags), 1)) * error) & (
        lost > _LEAST_LOSS * room
    )
    worst_first = tags[np.argsort(-lost * n_new)][is_worse[np.argsort(-lost * n_new)]]
    return Batch(
        extra_wrong_share=float(np.clip(lost @ n_new / max(room @ n_new, 1e-9), 0, 1)),
        worse_tags=[model.label_names_[tag] for tag in worst_first],
    )
