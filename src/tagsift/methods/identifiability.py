"""Theorem 1 of MILI-PML as a diagnostic: can the true tags be told from the false ones?"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import RandomState
from scipy import sparse
from scipy.special import log_expit
from scipy.stats import entropy
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_array, check_random_state

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError, TagsiftWarning
from tagsift._labels import read_labels
from tagsift._progress import track
from tagsift.methods.mili import MILI
from tagsift.solvers.cross_fitting import CrossFitter
from tagsift.solvers.learners import Learner
from tagsift.solvers.neighbours import nearest_neighbours, neighbour_graph

_N_NEIGHBOURS = 20
_TERMS = ["relevance", "redundancy", "conditional_redundancy", "divergence"]


@dataclass(frozen=True)
class Identifiability:
    """What `identifiability` found.

    Attributes
    ----------
    terms : DataFrame
        One row a tag, in nats: ``relevance`` I(Y_k; X), ``redundancy`` I(Y_k; Y_v),
        ``conditional_redundancy`` I(Y_k; Y_v | X), ``divergence`` D_KL, and ``score``, their
        signed sum, which is one side of Eq. 10.
    holds : float or None
        The share of pairs of a true and a false candidate of one row in which the true one
        scores higher, with a tie counted as half. None without truth or without such pairs.
    margin : float or None
        The mean lead of the true candidate over those pairs, in nats.
    """

    terms: pd.DataFrame
    holds: float | None
    margin: float | None


def identifiability(
    X: Any, y: Any, truth: Any = None, *, random_state: Any = None
) -> Identifiability:
    """Estimate the condition under which `MILI` can tell true tags from false ones.

    The condition is Eq. 10 of Gong, Yuan and Bao (NeurIPS 2021). Here Y_k says whether tag k is
    a candidate, and Y_v holds the row's other tags that `MILI` keeps. The paper gives no way to
    estimate the terms; each is taken as the gap between two models' log-likelihoods.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_rows, n_features)
    y : labels of shape (n_rows, n_labels)
        The candidates.
    truth : labels of shape (n_rows, n_labels), optional
        Only used to count how often the condition holds. It changes no term.
    random_state : int, RandomState or None, default=None

    Returns
    -------
    Identifiability
        With the fields ``terms``, ``holds`` and ``margin``.

    Examples
    --------
    >>> import numpy as np
    >>> from tagsift import identifiability
    >>> rng = np.random.default_rng(0)
    >>> truth = rng.random((300, 4)) < 0.3
    >>> X = truth + rng.normal(scale=0.1, size=truth.shape)
    >>> candidates = truth | (rng.random(truth.shape) < 0.2)
    >>> identifiability(X, candidates, truth, random_state=0).holds > 0.9
    True
    """
    candidates, names = read_labels(y, "The candidates")
    candidates = dense(candidates)
    if truth is not None:
        truth = _read_truth(truth, candidates, names)
    model = MILI(random_state=random_state).fit(X, candidates)
    X = model.scaling_(check_array(X, accept_sparse="csr", dtype=np.float64))
    kept = sparse.csr_array(model.credible_labels_, dtype=float)
    rng = check_random_state(random_state)

    linear = CrossFitter(Learner(), X, rng).margins(candidates)
    _, neighbours = nearest_neighbours(X, _N_NEIGHBOURS)
    nearby = neighbour_graph(neighbours, np.ones(neighbours.shape)) @ candidates
    rows, *pair = _pairs(candidates, candidates if truth is None else truth)
    terms, sides = np.zeros((candidates.shape[1], 4)), np.zeros((2, len(rows)))
    # A tag that is on every row, or on none, carries no information.
    for k in track(np.flatnonzero(np.ptp(candidates * 1, axis=0)).tolist(), "Measuring tags"):
        tag = _Tag(candidates[:, k], linear[:, k], nearby[:, k], _without(kept, k), rng)
        terms[k] = tag.terms()
        for side, own, other in zip(sides, pair, pair[::-1], strict=True):
            if len(pairs := np.flatnonzero(own == k)):
                # The theorem compares two tags of which neither has been identified yet.
                identified = _without(_without(kept[rows[pairs]], k), other[pairs])
                side[pairs] = tag.scores(rows[pairs], identified)

    table = pd.DataFrame(terms, pd.Index(names or model.label_names_, name="tag"), _TERMS)
    table["score"] = terms @ [1, -1, 1, -1]  # Eq. 10
    if not len(rows):
        return Identifiability(table, None, None)
    leads = sides[0] - sides[1]
    return Identifiability(table, float((np.sign(leads).mean() + 1) / 2), float(leads.mean()))


class _Tag:
    """Logistic models of whether one tag is a candidate, on evidence that is out of sample."""

    def __init__(
        self, present: Array, linear: Array, nearby: Array, others: Matrix, rng: RandomState
    ) -> None:
        self._present, self._folds = present, CrossFitter(Learner(), others, rng)
        company = self._folds.margins(present[:, None])
        _, self._Q = self._fit(linear)
        _, self._given_x = self._fit(linear, nearby)
        self._model_v, self._given_v = self._fit(company)
        _, self._given_both = self._fit(linear, nearby, company)

    def terms(self) -> Array:
        """The terms of Eq. 10, each as the gap between two mean log-likelihoods."""
        alone = -entropy(np.bincount(self._present))
        relevance, redundancy = self._given_x - alone, self._given_v - alone
        conditional_redundancy = self._given_both - self._given_x
        # The divergence on Y_v is the same on both sides of Eq. 10, which leaves that on Y_k.
        divergence = self._given_both - self._Q
        return np.mean([relevance, redundancy, conditional_redundancy, divergence], axis=1)

    def scores(self, rows: Array, identified: Matrix) -> Array:
        """A side of Eq. 10 on rows with the tag. It reduces to log Q(y_k | x) / P(y_k | y_v)."""
        company = self._folds.margins_of(identified, rows)
        return self._Q[rows] - log_expit(self._model_v.decision_function(company))

    def _fit(self, *columns: Array) -> tuple[Pipeline, Array]:
        """A model on these columns, and each row's log-likelihood under it."""
        evidence = np.column_stack(columns)
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(evidence, self._present)
        return model, log_expit((2 * self._present - 1) * model.decision_function(evidence))


def _pairs(candidates: Array, truth: Array) -> tuple[Array, Array, Array]:
    """The row, the true label and the false label of every such pair of one row's candidates."""
    rows, true = np.nonzero(candidates & truth)
    places, false = sparse.csr_array(candidates & ~truth)[rows].nonzero()
    return rows[places], true[places], false


def _without(labels: Matrix, column: Array | int) -> Matrix:
    """CSR `labels` with one column cleared, which may differ from row to row."""
    cleared = labels.copy()
    columns = np.broadcast_to(column, labels.shape[0])
    cleared.data[cleared.indices == np.repeat(columns, np.diff(cleared.indptr))] = 0
    return cleared


def _read_truth(truth: Any, candidates: Array, names: list[str] | None) -> Array:
    truth = dense(read_labels(truth, "The true labels", names)[0])
    if truth.shape != candidates.shape:
        raise InputError(
            f"The true labels have shape {truth.shape} but the candidates have {candidates.shape}."
        )
    if len(outside := np.argwhere(truth & ~candidates)):
        warnings.warn(
            f"True labels that are not candidates are left out: {len(outside):,} in all, the "
            f"first at row {outside[0, 0]}, column {outside[0, 1]} (from 0).",
            TagsiftWarning,
            stacklevel=3,
        )
    return truth
