"""Theorem 1 of MILI-PML as a diagnostic: can the true tags be told from the false ones?"""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import log_expit, logit
from scipy.stats import entropy
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_array, check_random_state

from tagsift._arrays import Array, MatrixLike, dense
from tagsift._errors import InputError, TagsiftWarning
from tagsift._labels import Labels, read_labels
from tagsift._progress import track
from tagsift.methods.mili import MILI, probabilities
from tagsift.methods.parameters import Seed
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
        The share of pairs of a true and a false candidate of one row in which MILI gave the
        true one the higher gain, with a tie counted as half. None without such pairs.
    margin : float or None
        The mean lead of the true candidate over those pairs, in nats.
    """

    terms: pd.DataFrame
    holds: float | None
    margin: float | None


def identifiability(
    X: MatrixLike,
    y: Labels,
    truth: Labels | None = None,
    *,
    rule: Literal["pointwise", "paper"] = "pointwise",
    random_state: Seed = None,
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
    rule : {"pointwise", "paper"}, default="pointwise"
        The rule that `MILI` is run with. Q, Y_v and the gains compared are those of that run.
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
    is_true = candidates if truth is None else _read_truth(truth, candidates, names)
    model = MILI(rule=rule, random_state=random_state).fit(X, candidates)
    features = model.scaling_(check_array(X, accept_sparse="csr", dtype=np.float64))
    kept = sparse.csr_array(model.credible_labels_, dtype=float)
    rng = check_random_state(random_state)

    folds = CrossFitter(Learner(), features, rng)
    linear = folds.margins(candidates)
    selected = model.credible_labels_ > 0
    Q = probabilities(folds.margins(selected, selected | ~candidates))
    _, neighbours = nearest_neighbours(features, _N_NEIGHBOURS)
    nearby = neighbour_graph(neighbours, np.ones(neighbours.shape)) @ candidates
    terms = np.zeros((candidates.shape[1], 4))
    # A tag that is on every row, or on none, carries no information.
    for k in track(np.flatnonzero(np.ptp(candidates * 1, axis=0)).tolist(), "Measuring tags"):
        others = kept @ sparse.diags_array(1.0 * (np.arange(kept.shape[1]) != k))
        company = CrossFitter(Learner(), others, rng).margins(candidates[:, [k]])
        terms[k] = _terms(candidates[:, k], Q[:, k], [linear[:, k], nearby[:, k]], company)

    table = pd.DataFrame(terms, pd.Index(names or model.label_names_, name="tag"), _TERMS)
    table["score"] = terms @ [1, -1, 1, -1]  # Eq. 10
    rows, true, false = _pairs(candidates, is_true)
    if not len(rows):
        return Identifiability(table, None, None)
    leads = logit(model.confidence_[rows, true]) - logit(model.confidence_[rows, false])
    return Identifiability(table, float((np.sign(leads).mean() + 1) / 2), float(leads.mean()))


def _terms(present: Array, Q: Array, features: list[Array], company: Array) -> list[float]:
    """One tag's terms of Eq. 10, each as the gap between two mean log-likelihoods.

    `features` and `company` are evidence, out of sample, from X and from the other kept tags.
    """

    def given(*columns: Array) -> float:
        evidence = np.column_stack(columns)
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(evidence, present)
        return float(log_expit((2 * present - 1) * model.decision_function(evidence)).mean())

    alone = -entropy(np.bincount(present))
    given_x, given_v, given_both = given(*features), given(company), given(*features, company)
    # The divergence on Y_v is the same on both sides of Eq. 10, which leaves that on Y_k.
    divergence = given_both - np.log(np.where(present, Q, 1 - Q)).mean()
    return [given_x - alone, given_v - alone, given_both - given_x, divergence]


def _pairs(candidates: Array, truth: Array) -> tuple[Array, Array, Array]:
    """The row, the true label and the false label of every such pair of one row's candidates."""
    rows, true = np.nonzero(candidates & truth)
    places, false = sparse.csr_array(candidates & ~truth)[rows].nonzero()
    return rows[places], true[places], false


def _read_truth(truth: Labels, candidates: Array, names: list[str] | None) -> Array:
    is_true = dense(read_labels(truth, "The true labels", names)[0])
    if is_true.shape != candidates.shape:
        raise InputError(
            f"The true labels have shape {is_true.shape}, "
            f"but the candidates have {candidates.shape}."
        )
    if len(outside := np.argwhere(is_true & ~candidates)):
        warnings.warn(
            f"True labels that are not candidates are left out: {len(outside):,} in all, the "
            f"first at row {outside[0, 0]}, column {outside[0, 1]} (from 0).",
            TagsiftWarning,
            stacklevel=3,
        )
    return is_true
