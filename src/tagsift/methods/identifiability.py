"""Theorem 1 of MILI-PML as a diagnostic: can the true tags be told from the false ones?"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import log_expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_array, check_random_state

from tagsift._arrays import Array, Matrix, dense
from tagsift._errors import InputError, TagsiftWarning
from tagsift._labels import read_labels
from tagsift._progress import track
from tagsift.methods.cross_fitting import CrossFitter
from tagsift.methods.learners import Learner
from tagsift.methods.mili import MILI
from tagsift.solvers.neighbours import nearest_neighbours, neighbour_graph

_N_NEIGHBOURS = 20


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
    scaled = model.scaling_(check_array(X, accept_sparse="csr", dtype=np.float64))
    alone, Q, given_x, given_v, given_both = _log_likelihoods(
        scaled, candidates, model.credible_labels_, check_random_state(random_state)
    )
    relevance, redundancy = given_x - alone, given_v - alone
    conditional_redundancy = given_both - given_x
    # The divergence on Y_v is the same on both sides of Eq. 10, which leaves that on Y_k.
    divergence = given_both - Q
    score = relevance - redundancy + conditional_redundancy - divergence  # Eq. 10
    terms = pd.DataFrame(
        {
            "relevance": relevance.mean(axis=0),
            "redundancy": redundancy.mean(axis=0),
            "conditional_redundancy": conditional_redundancy.mean(axis=0),
            "divergence": divergence.mean(axis=0),
            "score": score.mean(axis=0),
        },
        index=pd.Index(names or model.label_names_, name="tag"),
    )
    leads = np.empty(0) if truth is None else _leads(score, candidates, truth)
    if not leads.size:
        return Identifiability(terms, None, None)
    return Identifiability(terms, float((np.sign(leads).mean() + 1) / 2), float(leads.mean()))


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


def _log_likelihoods(
    X: Matrix, candidates: Array, kept: Array, random: np.random.RandomState
) -> Array:
    """Each cell's log-likelihood under five models, shape (5, n_rows, n_labels).

    They know nothing; the base learner's margin (Q); that and the neighbours' tags (X); the row's
    other kept tags (Y_v); and all three. Each piece of evidence is out of sample.
    """
    linear = CrossFitter(Learner(), X, random).margins(candidates)
    _, neighbours = nearest_neighbours(X, _N_NEIGHBOURS)
    nearby = neighbour_graph(neighbours, np.ones(neighbours.shape)) @ candidates
    kept = sparse.csr_array(kept, dtype=float)
    likelihoods = np.zeros((5, *candidates.shape))
    for k in track(np.flatnonzero(candidates.any(axis=0) & ~candidates.all(axis=0)), "Measuring"):
        others = kept @ sparse.diags_array(1.0 * (np.arange(kept.shape[1]) != k))
        company = CrossFitter(Learner(), others, random).margins(candidates[:, [k]])
        evidence = np.column_stack([linear[:, k], nearby[:, k], company])
        evidence, present = StandardScaler().fit_transform(evidence), candidates[:, k]
        likelihoods[0, :, k] = np.log(np.where(present, present.mean(), 1 - present.mean()))
        for model, columns in enumerate([[0], [0, 1], [2], [0, 1, 2]], start=1):
            known = evidence[:, columns]
            log_odds = LogisticRegression().fit(known, present).decision_function(known)
            likelihoods[model, :, k] = log_expit(np.where(present, log_odds, -log_odds))
    return likelihoods


def _leads(score: Array, candidates: Array, truth: Array) -> Array:
    """The left side of Eq. 10 less the right, for each true and false candidate of each row."""
    rows = zip(score, candidates & truth, candidates & ~truth, strict=True)
    return np.concatenate(
        [np.subtract.outer(row[true], row[false]).ravel() for row, true, false in rows]
    )
