"""Small data sets, and an estimator whose results the tests dictate."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from tagsift import Dataset
from tests.problems import over_tagged

NAMES = ["alpha", "beta", "gamma", "delta"]


def example_data(names=NAMES, **options):
    X, candidates, truth = over_tagged(n_labels=len(names), **options)
    ids = [f"r{number}" for number in range(1, len(X) + 1)]
    return Dataset(X, candidates.astype(np.int8), truth.astype(np.int8), names, ids)


def example_table(names=NAMES):
    data = example_data(names)
    tags = ["|".join(np.array(names)[row > 0]) for row in data.candidates]
    return pd.DataFrame(data.X.round(3)).add_prefix("x").assign(id=data.ids, tags=tags)


def answered(sheet, data, lines):
    """A spot check with those `lines` answered from the truth."""
    is_true = data.truth[sheet["row"] - 1, sheet["tag"].map(data.label_names.index)]
    answers = np.where(is_true, "keep", "drop")
    return sheet.assign(checked=sheet["checked"].mask(sheet.index.isin(lines), answers))


def read_csv(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


class Dictated(BaseEstimator):
    """Its features are its confidences, and it ignores whatever a person checked."""

    def fit(self, X, y, verified=None):
        given = y.toarray() if hasattr(y, "toarray") else y
        self.confidence_ = X * given
        self.credible_labels_ = self.confidence_ >= 0.4
        self.unsure_ = self.credible_labels_ & (X < 0.6)
        return self

    def predict_proba(self, X):
        return X


def dictated_data():
    confidence = np.array([[0.9, 0.1, 0.0], [0.2, 0.95, 0.0], [0.5, 0.3, 0.7], [0.0, 0.0, 0.0]])
    candidates = np.array([[1, 1, 0], [1, 0, 0], [1, 1, 1], [0, 0, 0]], dtype=np.int8)
    return Dataset(confidence, candidates, label_names=["a", "b", "c"], ids=list("wxyz"))
