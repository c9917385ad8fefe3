"""Small inputs, and what is public about an object."""

import inspect
import io
import re
import warnings
from contextlib import redirect_stderr, redirect_stdout

import numpy as np
import pandas as pd

from tagsift.cli import main
from tagsift.methods.registry import make_method
from tests.problems import over_tagged

TAGS = np.array(["red", "green", "blue"])
# docs/api.md describes these once for all the estimators.
COMMON_ATTRIBUTES = [
    "classes_",
    "coef_",
    "confidence_",
    "credible_labels_",
    "intercept_",
    "label_names_",
    "n_features_in_",
    "n_iter_",
    "objective_history_",
]


def arrays():
    X, candidates, truth = over_tagged(60, n_labels=len(TAGS), n_features=4)
    return X.round(2), candidates, truth


def table():
    """A column of each kind."""
    X, candidates, truth = arrays()
    rows = range(len(X))
    return pd.DataFrame(
        {
            "id": [f"T-{row}" for row in rows],
            "text": [f"it is {' and '.join(TAGS[row > 0])}" for row in truth],
            "amount": np.where(np.arange(len(X)) % 7, X[:, 0], np.nan),
            "shop": np.where(X[:, 1] > 0, "north", "south"),
            "opened": [f"2024-0{row % 9 + 1}-1{row % 7}" for row in rows],
            "embedding": [str(row) for row in X.tolist()],
            "tags": [", ".join(TAGS[row > 0]) for row in candidates],
            "truth": [", ".join(TAGS[row > 0]) for row in truth],
        }
    )


def fitted(method, X=None, **parameters):
    features, candidates, _ = arrays()
    with warnings.catch_warnings(action="ignore"):
        model = make_method(method, parameters, seed=0)
        return model.fit(features if X is None else X, pd.DataFrame(candidates, columns=TAGS))


def command(line):
    """Run the command line in this process, and return its stdout."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            main(line.split())
        except SystemExit as stop:
            assert not stop.code, err.getvalue()  # noqa: PT017
    return out.getvalue()


def public_attributes(instance):
    """The attributes that `instance` has, of those that its docstring lists."""
    doc = inspect.getdoc(type(instance)) or ""
    section = re.search(r"^Attributes\n-+\n(.*?)(?=^\w+\n-+$|\Z)", doc, re.M | re.S)
    headings = re.findall(r"^(\w[\w, ]*?) :", section[1], re.M) if section else []
    names = [name for heading in headings for name in heading.split(", ")]
    return [name for name in sorted({*names, *COMMON_ATTRIBUTES}) if hasattr(instance, name)]
