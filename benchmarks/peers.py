"""What a user would do without tagsift."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import KFold
from sklearn.preprocessing import Normalizer, StandardScaler

from tagsift._arrays import Array, Matrix


class Result(NamedTuple):
    scores: Array  # of the test rows
    confidence: Array  # of the training rows
    kept: Array


def ridge(X_train: Matrix, candidates: Array, X_test: Matrix) -> Result:
    """RBF kernel ridge on 1,500 Nystroem centres, with the penalty chosen by leave-one-out."""
    X_train, X_test = _scaled(X_train, X_test)
    n_rows = X_train.shape[0]
    mean_square_distance = 2 * ((X_train**2).sum() / n_rows - (X_train.mean(axis=0) ** 2).sum())
    kernel = Nystroem(
        gamma=1 / mean_square_distance, n_components=min(1500, n_rows), random_state=0
    )
    model = RidgeCV(
        np.logspace(-2, 2, 9), scoring="neg_mean_squared_error", store_cv_results=True
    ).fit(kernel.fit_transform(X_train), candidates)
    left_out = model.cv_results_[:, :, list(model.alphas).index(model.alpha_)]
    return Result(model.predict(kernel.transform(X_test)), left_out * candidates, candidates)


def cleanlab_pipeline(X_train: Matrix, candidates: Array, X_test: Matrix) -> Result:
    """Out-of-fold logistic regression, cleanlab's flags for each class, and a refit."""
    from cleanlab.multilabel_classification.filter import find_multilabel_issues_per_class

    X_train, X_test = _scaled(X_train, X_test)
    out_of_fold = np.zeros(candidates.shape)
    for fit, held in KFold(5, shuffle=True, random_state=0).split(candidates):
        out_of_fold[held] = _one_vs_rest(X_train[fit], candidates[fit], X_train[held])
    tag_lists = [np.flatnonzero(row).tolist() for row in candidates]
    flagged = find_multilabel_issues_per_class(tag_lists, out_of_fold, n_jobs=1)
    kept = candidates * ~flagged
    scores = logit(_one_vs_rest(X_train, kept, X_test).clip(1e-12, 1 - 1e-12))
    return Result(scores, out_of_fold, kept)


def _one_vs_rest(X_train: Matrix, labels: Array, X_test: Matrix) -> Array:
    model = LogisticRegression(C=3 if sparse.issparse(X_train) else 0.03, max_iter=1000)
    return np.column_stack(
        [
            model.fit(X_train, label).predict_proba(X_test)[:, 1]
            if label.min() < label.max()
            else np.full(X_test.shape[0], float(label[0]))
            for label in labels.T
        ]
    )


def _scaled(X_train: Matrix, X_test: Matrix) -> tuple[Matrix, Matrix]:
    scaler = (Normalizer() if sparse.issparse(X_train) else StandardScaler()).fit(X_train)
    return scaler.transform(X_train), scaler.transform(X_test)
