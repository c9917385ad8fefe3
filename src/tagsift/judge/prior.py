"""What the judge believes before any answer. `benchmarks.prior` fits the weights again."""

import numpy as np

from tagsift.judge.views import Terms, View

# For each term: its weight over public sets with real wrong tags and several tags a row, and how
# far the sets differ.
WEIGHTS = {
    "given: log odds": (0.14, 0.22),
    "given: score": (1.69, 2.50),
    "given: share": (2.62, 2.65),
    "given: frequency": (-0.37, 0.30),
    "given: named": (0.67, 0.49),
    "missing": (-3.50, 1.00),
    "missing: log odds": (0.63, 0.49),
    "missing: score": (0.24, 3.47),
    "missing: frequency": (0.20, 0.22),
    "missing: named": (0.39, 0.34),
    "missing: fit of the given tags": (-0.33, 1.10),
}

# How many of the given tags are true differs too much between sets to be fitted. Where rows have
# one label each, most are.
_LEVEL_DEVIATION, _UNSCORED_DEVIATION, _LEVEL_WITH_ONE_LABEL = 1.5, 0.8, 1.2
# Unless there is other evidence, tags that fit their rows are left alone. With one label a row
# the second view needs less help, since it can compare the label with its rivals.
_BELIEF_IN_RANDOM, _BELIEF_WITH_ONE_LABEL = 0.9, 0.4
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
    known = WEIGHTS | {
        "given": (_LEVEL_WITH_ONE_LABEL if one_label else 0.0, _LEVEL_DEVIATION),
        "unscored": (0.0, _UNSCORED_DEVIATION),
    }
    weights = {name: weight for name, (weight, _) in known.items()}
    deviations = {name: deviation for name, (_, deviation) in (unknown | known).items()}
    narrow = {name: _RANDOM_LEEWAY * deviation for name, deviation in deviations.items()}
    belief = _BELIEF_WITH_ONE_LABEL if one_label else _BELIEF_IN_RANDOM
    return [
        View(float(np.log(belief)), 1.0, 0.0, {}, narrow, _RANDOM_LEEWAY),
        View(float(np.log(1 - belief)), 0.0, 0.5, weights, deviations, 1.0),
    ]
