"""Loading and compiling a method's code must not count against whichever cell comes first."""

import warnings
from contextlib import suppress
from functools import cache

import numpy as np
from scipy import sparse

from tagsift.experiments.cells import Contender


@cache
def warm_up(method: str, is_sparse: bool) -> None:
    """Fit a method on a toy problem, once a process."""
    values = np.random.default_rng(0).random((40, 40))
    values *= values > (0.95 if is_sparse else 0)
    X = sparse.csr_array(values) if is_sparse else values
    # Some rows have one tag alone, so that no method can skip its solver for want of two classes.
    tags = np.tile([[1, 0, 0], [1, 1, 0], [0, 1, 1], [0, 0, 1]], (10, 1))
    # What goes wrong here says nothing of the user's data, and the real fit will report its own.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        Contender(method).build(seed=0).fit(X, tags).predict(X)
