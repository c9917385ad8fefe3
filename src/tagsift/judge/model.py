"""The judge: two views of the noise, averaged by how well each explains what is known."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit, softmax

from tagsift._arrays import Array
from tagsift._state import storable
from tagsift.judge.crowd import Crowd
from tagsift.judge.flips import Flips
from tagsift.judge.pairs import Pairs
from tagsift.judge.tree import Tree
from tagsift.judge.views import Terms, View

DROP_BELOW = 0.4
# A handful of checks are often just the exceptions that somebody noticed among right verdicts,
# so each has its full weight only from this number.
ENOUGH_CHECKS = 20
# Noise that falls at random seldom falls on a word of the text.
_NAMED_LOG_ODDS = 4.0


@storable("judge")
@dataclass(frozen=True)
class Judge:
    """All that was learnt about the noise. It judges any rows that the same scorer scored."""

    centres: dict[str, float]  # the mean of each term
    typical: float  # the log odds of a given tag that has no score of its own
    views: list[View]
    n_classes: int = 0  # with one label a row, the number of labels in use; otherwise 0
    max_true: int | None = None
    crowd: Crowd | None = None
    n_checks: int = 0  # the answers that it learnt from; a whole row counts at least once
    defers: bool = False  # to another method's own verdicts, for want of other evidence
    cut: float = DROP_BELOW  # the probability from which a tag is better kept than left out
    margin: float = 0.0  # the log odds by which a change must pass the cut
    knows_recall: bool = False  # whether whole rows have shown it how many tags are missing
    tree: Tree | None = None  # if the tags have parents
    flips: Flips = field(default_factory=Flips)  # how the random view sees one label a row

    @property
    def one_label(self) -> bool:
        return self.n_classes > 0

    @property
    def is_calibrated(self) -> bool:
        return not self.defers or self.n_checks >= ENOUGH_CHECKS

    @property
    def beliefs(self) -> Array:
        """The probabilities that noise falls at random, and that it follows the features."""
        return softmax([view.log_belief for view in self.views])

    def probability(self, pairs: Pairs) -> Array:
        """The probability that each pair is true, its own answer aside."""
        return np.concatenate([self._probability(batch) for batch in pairs.batches()])

    def can_judge(self, pairs: Pairs) -> Array:
        """Whether there is enough evidence on each pair to change it."""
        is_sound = pairs.is_scored & (pairs.is_informed or self.n_checks >= ENOUGH_CHECKS)
        return is_sound if self.crowd is None else is_sound | (pairs.given & (pairs.voters > 1))

    def terms(self, pairs: Pairs) -> Terms:
        """Each piece of evidence less its mean, once for given tags and once for missing ones."""
        columns = {"given": pairs.given, "missing": ~pairs.given}
        for side, is_on_side in list(columns.items()):
            for name, values in pairs.evidence.items():
                if (centre := self.centres.get(f"{side}: {name}")) is not None:
                    says_something = is_on_side & ~np.isnan(values)
                    columns[f"{side}: {name}"] = np.where(says_something, values - centre, 0)
        columns["unscored"] = ~pairs.is_scored
        return Terms(pairs, list(columns), np.array(list(columns.values()), np.float32).T)

    def base(self, pairs: Pairs, view: View) -> Array:
        """The log odds that a view starts from: the scorer's, if it trusts them, and the votes."""
        log_odds = np.zeros(len(pairs), np.float32)
        if view.trust:
            log_odds = view.trust * self._if_noise_is_random(pairs)
        if self.crowd is not None and pairs.votes is not None:
            log_odds = log_odds + self.crowd.evidence(pairs) / pairs.voters**view.correlation
        return log_odds

    def from_log_odds(self, pairs: Pairs, log_odds: Array) -> Array:
        """One view's probabilities. With one label a row, they add up to 1 in each row."""
        chances = expit(log_odds) * (pairs.given | pairs.is_scored)
        return _shared_out(pairs, chances) if self.one_label else chances

    def _probability(self, pairs: Pairs) -> Array:
        terms = self.terms(pairs)
        each = [view.log_odds(terms, self.base(pairs, view)) for view in self.views]
        chances = self.beliefs @ [self.from_log_odds(pairs, log_odds) for log_odds in each]
        if not self.is_calibrated and pairs.own_confidence is not None:
            return np.where(pairs.given, pairs.own_confidence, chances).astype(np.float32)
        return within_room(pairs, chances, self.max_true).astype(np.float32)

    def _if_noise_is_random(self, pairs: Pairs) -> Array:
        named = np.nan_to_num(pairs.evidence.get("named", np.float32(0)))
        for_being_named = _NAMED_LOG_ODDS * named**2 * pairs.given
        if not self.one_label:
            return np.where(pairs.is_scored, pairs.log_odds, self.typical) + for_being_named
        weights = np.exp(self.flips.log_weights(pairs, self.n_classes) + for_being_named)
        weights *= pairs.given | pairs.is_scored
        return logit(_shared_out(pairs, weights).clip(1e-6, 1 - 1e-6))


def within_room(pairs: Pairs, chances: Array, room: Array | int | None) -> Array:
    """Scale down the rows that expect more true tags than they have room for."""
    if room is None:
        return chances
    return chances * np.minimum(room / (pairs.row_sums(chances) + 1e-12), 1)[pairs.rows]


def _shared_out(pairs: Pairs, weights: Array) -> Array:
    return weights / (pairs.row_sums(weights) + 1e-30)[pairs.rows]
