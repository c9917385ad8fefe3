"""Use any scikit-learn multi-label classifier as one of tagsift's own is used."""

from dataclasses import replace
from typing import Any

from sklearn.base import clone

from tagsift._arrays import Matrix, dense
from tagsift.data.dataset import Dataset
from tagsift.methods.base import Tagger
from tagsift.methods.fitting import fit_dataset


def fit_copy(estimator: Any, data: Dataset, verified: Matrix | None) -> Any:
    """A copy of `estimator`, fitted on the candidates of `data`."""
    if not isinstance(estimator, Tagger):
        # Few of scikit-learn's own classifiers take sparse labels.
        data = replace(data, candidates=dense(data.candidates))
    return fit_dataset(clone(estimator), data, verified)
