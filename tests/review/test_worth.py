"""The worth of a check, against the same regression with its whole covariance written out."""

import numpy as np
import pytest

from tagsift.review.worth import variance_removed


def written_out(terms, local, tags, doubt, is_checked):
    design = np.hstack([terms, *(local * (tags == tag)[:, None] for tag in np.unique(tags))])
    precision = np.eye(design.shape[1]) + (design.T * doubt * is_checked) @ design
    covariance = design @ np.linalg.inv(precision) @ design.T
    return doubt * (covariance**2 @ doubt**2) / (1 + doubt * covariance.diagonal())


@pytest.mark.parametrize("checked", [0, 0.3])
def test_the_variance_that_a_check_removes(checked):
    rng = np.random.default_rng(0)
    terms, local = rng.normal(size=(300, 4)), rng.normal(size=(300, 3))
    lines = terms, local, rng.choice([0, 3, 4, 9], 300), rng.uniform(0, 0.25, 300)
    is_checked = rng.random(300) < checked
    assert variance_removed(*lines, is_checked) == pytest.approx(written_out(*lines, is_checked))
