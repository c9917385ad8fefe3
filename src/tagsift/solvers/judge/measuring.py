"""What random checks show, as in prediction-powered inference (Angelopoulos et al. 2023).

Each figure is the judge's own expectation, corrected by its mean error on checks that it did not
see. So a wrong judge widens an interval, but does not move it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tagsift._arrays import Array
from tagsift._sums import AddsUp

_Z = 1.645  # 90%
# The checks also decide which tags are kept, so figures of the kept or the dropped vary more.
_WORTH_IN_A_GROUP = 0.75


@dataclass(frozen=True)
class Totals(AddsUp):
    """Sums that add up over parts of the rows. Each pair is for the dropped and the kept."""

    unchecked: Array
    doubt: Array  # the expected number of those that are wrong
    checked: Array

    @classmethod
    def of(cls, confidence: Array, kept: Array, is_checked: Array) -> "Totals":
        weights = ~is_checked, (1 - confidence) * ~is_checked, is_checked
        return cls(*(np.bincount(kept, weight, 2) for weight in weights))


def measure(is_true: Array, confidence: Array, kept: Array, totals: Totals) -> dict[str, Any]:
    """The figures of ``summary["measured"]``, from random checks and `Judge.held_out` of them."""

    def wrong_among(checks: Array, group: Any, worth: float = _WORTH_IN_A_GROUP) -> Array:
        expected = np.sum(totals.doubt[group]) / max(np.sum(totals.unchecked[group]), 1)
        return _corrected(expected, ~is_true[checks], 1 - confidence[checks], worth)

    n_open, n_dropped = totals.unchecked.sum(), totals.unchecked[0]
    n_wrong = totals.checked[0] + n_open * wrong_among(np.ones_like(kept), slice(None), 1)
    remaining = totals.unchecked[1] * wrong_among(kept, 1)
    return {
        "checks": len(is_true),
        "wrong_share": _figure(n_wrong / (n_open + totals.checked.sum())),
        "drop_precision": _figure(wrong_among(~kept, 0)) if n_dropped else None,
        "remaining": _figure(remaining.round().astype(int)),
        # An interval narrows as the root of the checks.
        "checks_to_halve": int(min(3 * len(is_true), n_open)),
    }


def _corrected(expected: float, is_wrong: Array, doubt: Array, worth: float) -> Array:
    """A share and its interval: Wilson's, for as many plain checks as would be as precise."""
    n_checks = len(is_wrong)
    if not n_checks:
        return np.array([expected, 0, 1])
    errors = is_wrong - doubt
    share = float(np.clip(expected + errors.mean(), 0, 1))
    # A run of checks with no mistake may still hide three, so no variance counts as less.
    plain, assisted = (max(n_checks * values.var(), 3) for values in (is_wrong, errors))
    pull = _Z**2 / (worth * max(n_checks - 1, 0.5) * plain / assisted)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.r_[share, ((share + pull / 2 + np.array([-reach, reach])) / (1 + pull)).clip(0, 1)]


def _figure(values: Array) -> dict[str, float]:
    return dict(zip(("estimate", "low", "high"), values.tolist(), strict=True))
