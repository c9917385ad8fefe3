"""Bases for the methods that descend an objective, and for those whose result is linear."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from tagsift._arrays import Array, Matrix
from tagsift.methods.base import Disambiguator
from tagsift.methods.checks import check_fits_machine
from tagsift.solvers.history import History, Stopping
from tagsift.solvers.label_sets import SetThreshold, credible_candidates, fit_set_threshold

# A solver's iterates, multipliers and temporaries, counted generously.
_WORKING_ARRAYS = 16


class IterativeDisambiguator(Disambiguator):
    """A method with `max_iter` and perhaps `tol`. It has `objective_history_` and `n_iter_`."""

    max_iter: int
    tol: float

    @property
    def _stopping(self) -> Stopping:
        return Stopping(self.max_iter, self.tol)

    def _check_size(self, X: Matrix, candidates: Matrix) -> None:
        check_fits_machine(type(self).__name__, *self._memory(X, candidates))

    def _memory(self, X: Matrix, candidates: Matrix) -> tuple[float, str]:
        """The bytes that a fit needs, and what for."""
        (n_rows, n_features), n_labels = X.shape, candidates.shape[1]
        return (
            8 * _WORKING_ARRAYS * (n_rows + n_features + n_labels) * n_labels,
            f"dense arrays of {n_rows:,} rows and {n_features:,} features by {n_labels:,} tags",
        )

    def _record_rounds(self, objective: list[float]) -> None:
        """Record a fit for which running `max_iter` rounds is part of the method."""
        self.objective_history_, self.n_iter_ = np.array(objective), len(objective)

    def _record(self, history: History) -> None:
        """Record a descent that should have reached `tol`."""
        self._record_rounds(history.objective)
        if not history.converged:
            warnings.warn(
                f"{type(self).__name__} stopped at max_iter={self.max_iter} before reaching "
                f"tol={self.tol:g}. Raise one of them.",
                ConvergenceWarning,
                stacklevel=2,
            )


class LinearDisambiguator(IterativeDisambiguator):
    """Scores are linear in the scaled features, and a learnt threshold turns them into sets."""

    set_threshold_: SetThreshold

    def _keep_weights(self, W: Array, unit: float, X: Matrix) -> Array:
        """Keep the weights found for ``[X / unit, 1]``. Return the training rows' scores."""
        self.coef_, self.intercept_ = W[:-1].T / unit, W[-1].copy()
        return self._scores(X)

    def _judge(self, confidence: Array, scores: Array, candidates: Array) -> tuple[Array, Array]:
        """Return `confidence` and the credible labels, and learn the set threshold from those."""
        credible = credible_candidates(confidence, scores, candidates)
        self.set_threshold_ = fit_set_threshold(scores, credible)
        return confidence, credible

    def _scores(self, X: Matrix) -> Array:
        return X @ self.coef_.T + self.intercept_

    def _label_sets(self, X: Matrix) -> Array:
        return self.set_threshold_(self._scores(X))
