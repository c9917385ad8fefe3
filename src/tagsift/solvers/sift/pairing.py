"""From a scorer's dense scores to the table of pairs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from tagsift._arrays import Array, Matrix, values_at
from tagsift.judge.pairs import FEWEST_USES, Pairs, nonzero_pairs
from tagsift.solvers.sift.link import sigmoid
from tagsift.solvers.sift.noise import Noise, TailScores, columns
from tagsift.solvers.sift.shares import LEAST_SCORE

_OTHERS_A_ROW = 6
_LEAST_IN_THE_TAIL = 0.05  # the probability from which a shortlisted tag of the tail is a pair
# Beyond these, the log odds say more about a tiny noise rate than about the pair.
_LOG_ODDS_RANGE = (-8, 12)


@dataclass(frozen=True)
class RowScores:
    """What a scorer found for some rows. The matrices have a column for each common tag."""

    keys: Array  # of each row's fold
    scores: Array  # departures from the tags' means
    shares: Array
    positions: Array | None = None
    tail: TailScores | None = None


def to_pairs(noise: Noise, index: Array, candidates: Matrix, found: RowScores) -> Pairs:
    """The given tags and each row's likeliest others, with the scorer's columns of evidence."""
    common = columns(candidates, noise.common)
    predicted = noise.predicted(common, found.keys, found.scores)
    given = _given(noise, candidates, common, predicted, found)
    others = [_common_others(noise, common, predicted, found)]
    if found.tail is not None:
        others.append(_tail_others(noise, candidates, found.tail))
    joined = {name: np.concatenate([each[name] for each in (given, *others)]) for name in given}
    order = np.argsort(
        joined["rows"].astype(np.int64) * len(noise.uses) + joined["tags"], kind="stable"
    )
    rows, tags = (joined.pop(name)[order].astype(np.int32) for name in ("rows", "tags"))
    table = {name: column[order].astype(np.float32) for name, column in joined.items()}
    is_given, is_scored = order < len(given["rows"]), ~np.isnan(table["score"])
    evidence = {
        "log odds": np.where(is_given, table["log_odds"], table["predicted"]).clip(
            *_LOG_ODDS_RANGE
        ),
        "score": table["score"].clip(0, 1),
        "share": table["share"],
        "frequency": np.log(noise.uses.clip(1) / noise.n_rows, dtype=np.float32)[tags],
    }
    positions = np.zeros((len(index), 0)) if found.positions is None else found.positions
    return Pairs(
        len(noise.uses),
        index,
        rows,
        tags,
        is_given,
        table["predicted"],
        table["log_odds"],
        is_scored,
        positions.astype(np.float32),
        np.zeros(len(index), bool),
        noise.informed,
        evidence={name: np.where(is_scored, each, np.nan) for name, each in evidence.items()},
    )


def _given(
    noise: Noise, candidates: Matrix, common: Array, predicted: Array, found: RowScores
) -> dict[str, Array]:
    rows, tags = nonzero_pairs(candidates)
    is_common, cells = np.isin(tags, noise.common), np.nonzero(common)
    before, log_odds, score, share = np.zeros((4, len(tags)), np.float32)
    before[is_common], share[is_common] = predicted[cells], found.shares[cells]
    score[is_common] = found.scores[cells] + noise.mean[cells[1]]
    # P(true | given) = p / (p + (1 - p) rate), so the odds are those of p over the rate.
    log_odds[is_common] = predicted[cells] - np.log(noise.rate)[cells[1]]
    if found.tail is not None:
        log_odds[~is_common], score[~is_common] = found.tail.log_odds, found.tail.scores
        before[~is_common] = logit(found.tail.scores.clip(1e-6, 1 - 1e-6))
        share = _with_the_tail(share, score, rows, is_common)
    is_scored = (is_common | (found.tail is not None)) & (noise.uses[tags] >= FEWEST_USES)
    log_odds[is_scored] = noise.given_a_true_tag(log_odds[is_scored], rows[is_scored])
    score[~is_scored] = np.nan
    return {
        "rows": rows,
        "tags": tags,
        "predicted": before,
        "log_odds": log_odds,
        "score": score,
        "share": share,
    }


def _common_others(
    noise: Noise, common: Array, predicted: Array, found: RowScores
) -> dict[str, Array]:
    is_other = (common == 0) & (noise.uses[noise.common] >= FEWEST_USES)
    if common.shape[1] > _OTHERS_A_ROW + 1:
        ranked = np.where(is_other, -predicted, np.inf)
        is_other &= ranked < np.partition(ranked, _OTHERS_A_ROW, axis=1)[:, [_OTHERS_A_ROW]]
    rows, at = np.nonzero(is_other)
    scores = found.scores[rows, at] + noise.mean[at]
    return _others(noise, rows, noise.common[at], predicted[rows, at], scores)


def _tail_others(noise: Noise, candidates: Matrix, tail: TailScores) -> dict[str, Array]:
    rows, tags = tail.shortlist
    chosen = (sigmoid(tail.prior) >= _LEAST_IN_THE_TAIL) & (noise.uses[tags] >= FEWEST_USES)
    chosen[chosen] = values_at(candidates, rows[chosen], tags[chosen]) == 0
    predicted = tail.prior[chosen]
    return _others(noise, rows[chosen], tags[chosen], predicted, sigmoid(predicted))


def _others(
    noise: Noise, rows: Array, tags: Array, predicted: Array, scores: Array
) -> dict[str, Array]:
    """Where tags are seldom left out, a high score without its tag is likelier a bad score."""
    log_odds = predicted + np.log(noise.omission_odds.clip(1e-6, 1))[tags]
    share = np.full(len(rows), np.nan)
    return {
        "rows": rows,
        "tags": tags,
        "predicted": predicted,
        "log_odds": log_odds,
        "score": scores,
        "share": share,
    }


def _with_the_tail(shares: Array, scores: Array, rows: Array, is_common: Array) -> Array:
    """The tail's candidates take their part of a row by their scores. The rest share the rest."""
    weights = scores.clip(0) + LEAST_SCORE
    weights /= np.bincount(rows, weights)[rows]
    return np.where(is_common, shares * np.bincount(rows, weights * is_common)[rows], weights)
