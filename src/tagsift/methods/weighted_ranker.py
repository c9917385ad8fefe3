"""What PML-lc and PML-fp share: everything but the prior on the confidences."""

from abc import abstractmethod

from sklearn.utils import check_random_state

from tagsift._arrays import Array, Matrix
from tagsift.methods.iterative import LinearDisambiguator
from tagsift.methods.parameters import Seed
from tagsift.solvers.label_sets import fit_set_threshold, relative_to_best
from tagsift.solvers.matrices import typical_length, with_ones
from tagsift.solvers.ranking import Prior, fit_weighted_ranking


class WeightedRanker(LinearDisambiguator):
    """A ranking SVM that weighs each pair of labels by the difference of their confidences."""

    ranking_weight: float
    random_state: Seed

    @abstractmethod
    def _prior(self, X: Matrix, candidates: Array) -> Prior:
        """Omega, for features whose rows have a typical length of 1."""

    def _memory(self, X: Matrix, candidates: Matrix) -> tuple[float, str]:
        n_pairs = int(candidates.sum()) * candidates.shape[1]
        n_bytes, _ = super()._memory(X, candidates)
        return n_bytes + 8 * n_pairs, f"{n_pairs:,} pairs of a candidate and another tag"

    def _disambiguate_and_learn(self, X: Matrix, candidates: Array) -> tuple[Array, Array]:
        unit = typical_length(X)
        W, P, history = fit_weighted_ranking(
            with_ones(X / unit),
            candidates,
            self._prior(X / unit, candidates),
            c1=self.ranking_weight,
            stopping=self._stopping,
            rng=check_random_state(self.random_state),
        )
        self._record(history)
        self.set_threshold_ = fit_set_threshold(self._keep_weights(W, unit, X), P > 0)
        return relative_to_best(P), P > 0
