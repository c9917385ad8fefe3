"""What labellers' vote counts say about a candidate."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from tagsift._arrays import Array


@dataclass(frozen=True)
class Voting:
    """How likely one labeller is to give a true tag, and a false one that somebody gave."""

    when_true: float
    when_false: float
    shift: float = 0.0  # corrects the share of true candidates

    def evidence(self, votes: Array, voters: Array) -> Array:
        """What the votes add to a candidate's log odds. One labeller's word adds nothing."""
        ratio = _log_chance(votes, voters, self.when_true) - _log_chance(
            votes, voters, self.when_false
        )
        return ratio + self.shift * (voters > 1)


def fit_voting(log_odds: Array, votes: Array, voters: Array) -> Voting:
    """Fit a mixture of two binomials to candidates whose prior `log_odds` come from features."""
    shared = voters > 1
    log_odds, votes, voters = log_odds[shared].astype(float), votes[shared], voters[shared]

    def voting(parameters: Array) -> Voting:
        level, gap, shift = parameters
        return Voting(float(expit(level + gap)), float(expit(level)), float(shift))

    start = np.array([-2.0, 3.0, 0.0])

    def loss(parameters: Array) -> float:
        model = voting(parameters)
        true = log_expit(log_odds + model.shift) + _log_chance(votes, voters, model.when_true)
        false = log_expit(-log_odds - model.shift) + _log_chance(votes, voters, model.when_false)
        return float(np.sum((parameters - start) ** 2) / 2 - np.logaddexp(true, false).sum())

    return voting(minimize(loss, start, bounds=[(-8, 4), (0, 12), (-4, 4)]).x)


def _log_chance(votes: Array, voters: Array, chance: float) -> Array:
    """Of a binomial count that is at least 1, less the coefficient, which always cancels."""
    none = np.log1p(-chance)
    return votes * np.log(chance) + (voters - votes) * none - np.log(-np.expm1(voters * none))
