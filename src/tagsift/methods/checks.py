"""Checks that a method makes before it starts work."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from tagsift._errors import InputError
from tagsift._memory import machine_memory

_USABLE_SHARE = 0.5
MAX_PAIRS = 100_000
_MAX_COMPARED_ROWS = 200_000


def check_number(
    value: object,
    name: str,
    *,
    low: float | None = None,
    high: float | None = None,
    integer: bool = False,
    above: float | None = None,
) -> None:
    """Require a finite number with ``low <= value <= high`` and ``value > above``."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if (
            math.isfinite(number)
            and (isinstance(value, Integral) or not integer)
            and (low is None or number >= low)
            and (above is None or number > above)
            and (high is None or number <= high)
        ):
            return
    limits = {"of at least": low, "above": above, "of at most": high}
    bounds = " and".join(f" {word} {at:.10g}" for word, at in limits.items() if at is not None)
    raise InputError(f"{name} must be a {'whole ' * integer}number{bounds}, not {value!r}.")


def check_choice(value: object, name: str, choices: Collection[object]) -> None:
    """Require one of `choices`."""
    if value not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_seed(random_state: object) -> None:
    """Require what scikit-learn accepts as a `random_state`."""
    if random_state is not None and not isinstance(random_state, np.random.RandomState):
        check_number(random_state, "random_state", low=0, high=2**32 - 1, integer=True)


def check_jobs(n_jobs: object) -> None:
    """Require what joblib accepts as `n_jobs`."""
    if n_jobs is not None and not (isinstance(n_jobs, Integral) and n_jobs != 0):
        raise InputError(f"n_jobs must be a number of workers, or -1 for all, not {n_jobs!r}.")


def check_fits_machine(method: str, n_bytes: float, why: str) -> None:
    """Refuse work that needs over half of the memory. `why` completes "needs 9 GB for ..."."""
    memory = machine_memory()
    if n_bytes > _USABLE_SHARE * memory:
        raise InputError(
            f"{method} needs about {n_bytes / 1e9:,.1f} GB for {why}, too much for this "
            f"machine's {memory / 1e9:,.1f} GB. Use Sift (--method sift), which works on "
            "chunks of rows."
        )


def check_pairs(method: str, n_labels: int, n_features: int, max_pairs: int | None) -> None:
    """Refuse more pairs of labels than the user allows or the machine holds."""
    n_pairs = n_labels * (n_labels - 1) // 2
    pairs = f"the {n_pairs:,} pairs of {n_labels:,} tags"
    if max_pairs is not None and n_pairs > max_pairs:
        raise InputError(
            f"{method} would fit a classifier for each of {pairs}. Use Sift (--method sift), "
            f"which fits all tags at once, or raise max_pairs from {max_pairs:,}."
        )
    check_fits_machine(method, n_pairs * (4 * n_features + 64), pairs)


def check_row_pairs(method: str, n_rows: int) -> None:
    """Refuse to compare more pairs of rows than a machine gets through in hours."""
    if n_rows > _MAX_COMPARED_ROWS:
        raise InputError(
            f"{method} compares every pair of rows, and {n_rows:,} are over its limit of "
            f"{_MAX_COMPARED_ROWS:,}. Use Sift (--method sift), or a sample of the rows."
        )
