"""What the judge believes before any evidence. `benchmarks.prior` fits the weights again."""

import numpy as np

from tagsift._arrays import Array
from tagsift.solvers.judge.scored import POSITIONS
from tagsift.solvers.judge.views import View

# For each of `SIGNALS`: its weight over public sets with real wrong tags, and how far sets differ.
WEIGHTS = np.array([0.16, 1.09, 2.25, -0.23, 1.14])
DEVIATIONS = np.array([0.21, 2.09, 3.45, 0.47, 0.75])

_LEVEL_DEVIATION, _TAG_DEVIATION, _POSITION_DEVIATION = 1.5, 0.8, 0.6
# Unless a user says otherwise, tags that fit their rows are left alone.
_BELIEF_IN_RANDOM = 0.9
# If noise does fall at random, checks have less to correct.
_RANDOM_LEEWAY = 0.3


def prior_views() -> list[View]:
    """The view that noise falls at random, and the view that it follows the features."""
    deviations = np.r_[_LEVEL_DEVIATION, DEVIATIONS, _TAG_DEVIATION]
    local = np.r_[_TAG_DEVIATION, np.full(POSITIONS, _POSITION_DEVIATION)]

    def view(belief: float, trust: float, echo: float, weights: Array, leeway: float) -> View:
        prior = np.r_[0, weights, 0], leeway * deviations, leeway * local
        return View(float(np.log(belief)), trust, echo, *prior)

    return [
        view(_BELIEF_IN_RANDOM, 1.0, 0.0, 0 * WEIGHTS, _RANDOM_LEEWAY),
        view(1 - _BELIEF_IN_RANDOM, 0.0, 0.5, WEIGHTS, 1.0),
    ]
