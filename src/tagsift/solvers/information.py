"""MILI-PML's greedy selection, with every information term counted over the training rows."""

from functools import cache, lru_cache

import numpy as np
from scipy.special import entr

from tagsift._arrays import Array

Labels = tuple[int, ...]

_ROUNDING = 1e-12


class CountedInformation:
    """Entropies in nats, from the frequencies of the boolean `candidates` Y.

    `x` holds, for each label, the whole number from 0 that stands for a row's features. Neither
    changes between rounds, so each term is counted once.
    """

    def __init__(self, candidates: Array, x: Array) -> None:
        self.candidates, self._x = candidates, x
        self._n_log_n = -entr(np.arange(len(candidates) + 1))
        self.entropies, self.information = cache(self._entropies), cache(self._information)
        self._groups = lru_cache(maxsize=256)(self._group_rows)

    def _entropies(self, labels: Labels, given: Labels) -> Array:
        """H(Y_k | Y_given) for each k of `labels`."""
        return self._entropies_within(labels, self._groups(given))

    def _information(self, k: int, given: Labels) -> float:
        """I(Y_k; X | Y_given)."""
        groups = self._groups(given)
        finer = _split(groups, self._x[:, k])
        return (self._entropies_within((k,), groups) - self._entropies_within((k,), finer)).item()

    def _entropies_within(self, labels: Labels, groups: Array) -> Array:
        sizes = np.bincount(groups)
        # A row that is alone in its group adds nothing, and after a few labels most are.
        rows = np.flatnonzero(sizes[groups] > 1)
        rows, sizes = rows[np.argsort(groups[rows])], sizes[sizes > 1]
        entries = self.candidates[rows][:, labels]
        present = np.add.reduceat(entries, sizes.cumsum() - sizes, dtype=int)
        n_log_n, sizes = self._n_log_n, sizes[:, None]
        surprise = n_log_n[sizes] - n_log_n[present] - n_log_n[sizes - present]
        return surprise.sum(axis=0) / len(groups)

    def _group_rows(self, given: Labels) -> Array:
        """The same number for the rows that agree on the labels `given`."""
        if not given:
            return np.zeros(len(self.candidates), dtype=int)
        return _split(self._groups(given[:-1]), self.candidates[:, given[-1]])


def select_greedily(
    counted: CountedInformation, log_likelihood: Array, epsilon: float
) -> tuple[Array, Array]:
    """Algorithm 2. Return the selection, and each candidate's gain when taken or given up.

    `log_likelihood` is each label's mean log Q(y_k | x). Given the set S taken so far, the gain of
    Eq. 20 is ``log_likelihood[k] + H(Y_k | Y_S)``. It never grows with S, so the gains returned
    order a row's candidates as the search did. A row keeps its first whatever `epsilon` is.
    """
    remaining, gains = counted.candidates.copy(), np.zeros(counted.candidates.shape)
    # Rows that have taken the same labels go on together.
    branches: list[tuple[Labels, Array]] = [((), np.arange(len(remaining)))]
    while branches:
        taken, rows = branches.pop()
        rows = rows[remaining[rows].any(axis=1)]
        if not len(rows):
            continue
        labels = np.flatnonzero(remaining[rows].any(axis=0))
        gain = log_likelihood[labels] + counted.entropies(tuple(labels.tolist()), taken)
        entries = np.ix_(rows, labels)
        gains[entries] = np.where(remaining[entries], gain, gains[entries])
        best = labels[np.where(remaining[entries], gain.round(12), -np.inf).argmax(axis=1)]
        for k in set(best.tolist()):
            if not taken or counted.information(k, taken) > epsilon + _ROUNDING:
                remaining[rows[best == k], k] = False
                branches.append(((*taken, k), rows[best == k]))
    return counted.candidates & ~remaining, gains


def _split(groups: Array, values: Array) -> Array:
    """Divide the groups by `values`, and number them again without gaps."""
    entries = groups * (int(values.max()) + 1) + values
    return np.cumsum(np.bincount(entries) > 0)[entries] - 1
