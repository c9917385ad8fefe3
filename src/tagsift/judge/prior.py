"""What the judge believes before any answer. `benchmarks.prior` fits the weights again."""

import numpy as np

from tagsift.judge.views import Terms, View

# For each term: its weight over public sets with real wrong tags, and how far the sets differ.
WEIGHTS = {
    "given": (1.18, 1.44),
    "given: log odds": (0.14, 0.23),
    "given: score": (2.30, 2.42),
    "given: share": (2.77, 3.03),
    "given: frequency": (-0.56, 0.58),
    "given: named": (0.62, 0.42),
    "missing": (-3.86, 1.29),
    "missing: log odds": (0.65, 0.48),
    "missing: score": (-0.12, 3.25),
    "missing: frequency": (-0.34, 1.01),
    "missing: named": (0.45, 0.39),
    "missing: fit of the given tags": (-0.45, 1.09),
    "unscored": (-1.82, 0.43),
}

# Unless there is other evidence, tags that fit their rows are left alone. With one label a row
# the second view needs less help, since it can compare the label with its rivals.
_BELIEF_IN_RANDOM, _BELIEF_WITH_ONE_LABEL = 0.9, 0.5
# If noise does fall at random, answers have less to correct.
_RANDOM_LEEWAY = 0.3


def prior_views(terms: Terms, one_label: bool) -> list[View]:
    """The view that noise falls at random, and the view that it follows the features.

    In the first, the base is the scorer's own log odds. In the second the scores only rank the
    pairs, and labellers tend to make the same mistakes. Evidence that has no line in `WEIGHTS`
    starts with no weight, and answers may give it about one unit of log odds a deviation.
    """
    spreads = np.sqrt((terms.values**2).sum(axis=0) / (terms.values != 0).sum(axis=0).clip(1))
    unknown = {
        name: (0.0, 1 / s) for name, s in zip(terms.names, spreads.tolist(), strict=True) if s
    }
    weights = {name: weight for name, (weight, _) in WEIGHTS.items()}
    deviations = {name: deviation for name, (_, deviation) in (unknown | WEIGHTS).items()}
    narrow = {name: _RANDOM_LEEWAY * deviation for name, deviation in deviations.items()}
    belief = _BELIEF_WITH_ONE_LABEL if one_label else _BELIEF_IN_RANDOM
    return [
        View(float(np.log(belief)), 1.0, 0.0, {}, narrow, _RANDOM_LEEWAY),
        View(float(np.log(1 - belief)), 0.0, 0.5, weights, deviations, 1.0),
    ]
