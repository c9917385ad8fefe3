"""The worth of an answer, against the F1 that scikit-learn finds after it."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score

from tagsift.review import worth


def test_a_certain_errors_worth_is_the_rise_in_f1_from_mending_it(session):
    pairs = session.assessment.pairs
    is_true = pairs.kept ^ (np.random.default_rng(0).random(len(pairs)) < 0.2)
    found = worth.worth_of_pairs(replace(pairs, probability=is_true * 1.0))
    assert not found[is_true == pairs.kept].any()
    for errors in (is_true & ~pairs.kept, pairs.kept & ~is_true):
        mended = pairs.kept ^ (np.arange(len(pairs)) == errors.argmax())
        rise = f1_score(is_true, mended) - f1_score(is_true, pairs.kept)
        assert found[errors.argmax()] == pytest.approx(rise, rel=0.01)


def test_large_files_are_sampled_and_small_ones_are_asked_from_the_top():
    # With a power of 2, a row of twice the worth is four times as likely to come early.
    first = worth.order_of_asking(np.tile([1.0, 2.0], 50_000))[:2000]
    assert (first % 2).mean() == pytest.approx(0.8, abs=0.03)
    assert all(worth.order_of_asking(np.tile([1.0, 2.0], 100))[:100] % 2)
