from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import tagsift
from tagsift.auditing.findings.confusions import Confusions
from tagsift.judge import Pairs
from tests.auditing.planted import checked_rows, load, planted_table

N_TAGS = 4


def confusions_of_row(given, true):
    if not (wrong := given - true):
        return [(N_TAGS, tag) for tag in true - given]
    return list(product(wrong, true - given or true or {N_TAGS}))


def test_the_counts_are_the_mean_over_every_possible_truth():
    rng = np.random.default_rng(0)
    chances, given = rng.uniform(0.3, 0.7, (30, N_TAGS)), rng.random((30, N_TAGS)) < 0.4
    by_row = [Counter() for _ in given]
    for row, truth in product(range(30), product([False, True], repeat=N_TAGS)):
        for cell in confusions_of_row({*np.flatnonzero(given[row])}, {*np.flatnonzero(truth)}):
            by_row[row][cell] += np.where(truth, chances[row], 1 - chances[row]).prod()
    expected = np.zeros((N_TAGS + 1, N_TAGS + 1))
    for cell, count in sum(by_row, Counter()).items():
        expected[cell] = count

    rows, tags = np.indices(given.shape).reshape(2, -1)
    pairs = Pairs(N_TAGS, np.arange(30), rows, tags, given.ravel(), *[None] * 5)
    confusions = Confusions.of(replace(pairs, probability=chances.ravel()))
    np.testing.assert_allclose(confusions.counts().toarray(), expected, atol=1e-9)
    of_rows = confusions.chances(np.array([1]), np.array([2])).toarray().ravel()
    np.testing.assert_allclose(of_rows, [row[1, 2] for row in by_row], atol=1e-9)


def test_a_planted_mistake_leads_with_its_size_its_word_and_examples(tmp_path):
    table, truth = planted_table()
    result = tagsift.audit(load(table), verified=checked_rows(tagsift.audit(load(table)), truth))
    first, listed = result.patterns.iloc[0], result.summary["patterns"][0]
    assert (first["tag"], first["should_be"], first["measured"]) == ("refund", "billing", True)
    assert first["rows"] == pytest.approx(30, abs=12)
    assert listed["words"][0] == "chargeback"
    examples = table.iloc[np.array(listed["example_rows"]) - 1]
    assert first[["example_1", "example_2", "example_3"]].tolist() == examples["text"].tolist()
    assert examples["text"].str.endswith("chargeback").all()
    assert tmp_path / "patterns.csv" in result.save(tmp_path)


def test_unaided_patterns_are_called_unmeasured_and_clean_tags_have_none():
    table, truth = planted_table()
    assert tagsift.audit(load(table.assign(tags=truth))).patterns.empty
    result = tagsift.audit(load(table.assign(text=table["text"].str.removesuffix(" chargeback"))))
    assert result.patterns[["tag", "should_be", "measured"]].iloc[0].tolist() == [
        "refund",
        "billing",
        False,
    ]
    assert "seem to recur (not measured" in repr(result)
