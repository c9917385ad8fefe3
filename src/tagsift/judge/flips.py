"""With one label a row: whether many labels were plainly swapped for others at random.

    P(label | row) = (1 - rate) * true + rate * (1 - true) / (n_classes - 1)

`true` is the scorer's prediction, raised to the power `sharpness`: a scorer that learnt from
swapped labels is less sure than its features allow.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit

from tagsift._arrays import Array
from tagsift._state import storable
from tagsift.judge.pairs import Pairs

_RATES = np.r_[0.001, np.arange(0.02, 0.5, 0.02)]
_SHARPNESSES = (0.5, 0.7, 1.0, 1.4, 2.0, 3.0, 5.0, 8.0)
_MOST_ROWS = 10_000
_CLEAR_LEAD = 2.0  # in log likelihood
# Weak features leave labels unexplained too, so rows must be this sure of a label on average.
_PLAIN = 0.85


@storable("judge_flips")
@dataclass(frozen=True)
class Flips:
    """The defaults hold unless the data plainly shows a higher rate."""

    rate: float = 0.1
    sharpness: float = 1.0

    def log_weights(self, pairs: Pairs, n_classes: int) -> Array:
        """Bayes' rule: the log chance that each label is its row's true one, up to a constant."""
        for_being_given = np.log((n_classes - 1) * (1 - self.rate) / self.rate)
        return _log_predicted(pairs, self.sharpness) + for_being_given * pairs.given


def fit_flips(sample: Pairs, n_classes: int) -> Flips:
    """The likeliest rate and sharpness, if they clearly beat every rate up to the default."""
    rows = np.flatnonzero(sample.row_sums(sample.given & sample.is_scored))
    if not len(rows):
        return Flips()
    pairs = sample.take(rows[:: len(rows) // _MOST_ROWS + 1])
    pairs = pairs.where(pairs.is_scored)
    fits, sureness = [], []
    for sharpness in _SHARPNESSES:
        weights = np.exp(_log_predicted(pairs, sharpness))
        true = weights / pairs.row_sums(weights)[pairs.rows]
        kept, swapped = true[pairs.given], (1 - true[pairs.given]) / (n_classes - 1)
        fits.append(np.log(np.outer(1 - _RATES, kept) + np.outer(_RATES, swapped)).sum(axis=1))
        sureness.append(pairs.row_maxima(true).mean())
    table = np.array(fits)
    power, rate = np.unravel_index(table.argmax(), table.shape)
    lead = table.max() - table[:, Flips().rate + 1e-9 >= _RATES].max()
    if lead < _CLEAR_LEAD or sureness[power] < _PLAIN:
        return Flips()
    return Flips(float(_RATES[rate]), _SHARPNESSES[power])


def _log_predicted(pairs: Pairs, sharpness: float) -> Array:
    """Less that of the row's likeliest label."""
    logs = log_expit(pairs.predicted.astype(float))
    return sharpness * (logs - pairs.row_maxima(logs)[pairs.rows])
