"""fPML: labels and features factorised together."""

from dataclasses import dataclass
from typing import ClassVar

from sklearn.utils import check_random_state

from tagsift._arrays import Array, Matrix
from tagsift.methods.iterative import LinearDisambiguator
from tagsift.methods.parameters import NonNegative, Positive, PositiveCount, Seed, TuningGrid
from tagsift.solvers.factorisation import TermWeights, factorise
from tagsift.solvers.matrices import typical_length


@dataclass(kw_only=True, eq=False, repr=False)
class FPML(LinearDisambiguator):
    """Rebuilds the labels as GS from an embedding G of the rows that also rebuilds the features.

    The scores are XW at a minimum, over non-negative G and S, of::

        |Y - GS|² + lambda1 |X - GF|² + lambda2 |XW - GS|² + lambda3 |W|_1

    The idea and the paper's defaults are second-hand and the objective is unconfirmed: this is
    not known to reproduce the paper. Our choices: the rank; an intercept; a start from the
    commonest labels; and rows brought to a typical length of 1, with `sparsity_penalty` set for
    that scale (lambda3 = 10 is reported for the paper).

    Parameters
    ----------
    rank : int or None, default=None
        r, the width of G. By default the number of labels, and at most 100.
    feature_weight : float, default=1.0
        lambda1.
    fit_weight : float, default=1.0
        lambda2.
    sparsity_penalty : float, default=1.0
        lambda3.
    max_iter : int, default=300
        The most rounds.
    tol : float, default=1e-4
        Stop when a round changes the objective by less than this share.
    scale : bool, default=True
        Standardise the features, as fitted on the training rows.
    random_state : int, RandomState or None, default=None
        Perturbs the start.

    Attributes
    ----------
    confidence_ : array of shape (n_rows, n_labels)
        GS on the candidates, cut to [0, 1].
    credible_labels_ : array of shape (n_rows, n_labels)
        The most confident candidates, less as many as score like non-candidates.

    References
    ----------
    Yu, Chen, Domeniconi, Wang, Li, Zhang and Wu, "Feature-Induced Partial Multi-label
    Learning", ICDM 2018.
    """

    rank: PositiveCount | None = None
    feature_weight: NonNegative = 1.0
    fit_weight: Positive = 1.0
    sparsity_penalty: NonNegative = 1.0
    max_iter: PositiveCount = 300
    tol: NonNegative = 1e-4
    scale: bool | str = True
    random_state: Seed = None

    tuning_grid: ClassVar[TuningGrid] = {
        "sparsity_penalty": (1.0, 0.1, 10.0),
        "feature_weight": (1.0, 0.1),
    }

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        unit = typical_length(X)
        rank = self.rank or min(candidates.shape[1], 100)
        weights = TermWeights(self.feature_weight, self.fit_weight, self.sparsity_penalty)
        rng, Y = check_random_state(self.random_state), candidates.astype(float)
        (G, S, _, W), history = factorise(X / unit, Y, rank, weights, self._stopping, rng)
        self._record(history)
        return self._judge(G @ S, self._keep_weights(W, unit, X), candidates)
