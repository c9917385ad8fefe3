"""Planted problems are listed, and nothing else is."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tagsift
from tagsift import Dataset
from tagsift.auditing.findings.problems import find_problems, leaked_rows

N_PLAIN = 200


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghijklm"), 6)) for _ in range(400)]
    texts = [" ".join(rng.choice(words, 25)) for _ in range(N_PLAIN)]
    rows = [(f"r{at}", text, "a;b" if at % 2 else "a", "train") for at, text in enumerate(texts)]
    foreign = ["".join(rng.choice(list("nopqrstuvwxyz"), 6)) for _ in range(25)]
    rows += [
        ("copy", texts[1], "b;a", "train"),
        ("near", f"{texts[2]} {words[0]}", "a", "train"),
        ("conflict", texts[4], "b", "train"),
        ("leak", texts[6], "a", "test"),
        ("blank", "", "a", "train"),
        ("none", "N/A", "b", "train"),
        ("none too", "N/A", "a", "test"),
        ("odd", " ".join(foreign), "a", "train"),
        ("odd too", " ".join(foreign[:20][::-1]).replace(foreign[0], ""), "a", "train"),
        ("fresh", " ".join(rng.choice(words, 25)), "a", "test"),
    ]
    return pd.DataFrame(rows, columns=["id", "text", "tags", "part"])


def listed(problems):
    return set(problems[["kind", "id", "other_id"]].itertuples(index=False, name=None))


EXACT = {("copy", "copy", "r1"), ("copy", "leak", "r6"), ("leak", "leak", "r6")}
EXACT |= {("conflict", "r4", "conflict"), ("conflict", "conflict", "r4")}
EXACT |= {("empty", name, "") for name in ("blank", "none", "none too")}


def test_each_kind_is_listed(table):
    problems = find_problems(tagsift.load(table, split="part"))
    odd = {("outlier", "odd", ""), ("outlier", "odd too", "")}
    assert listed(problems) - {("copy", "odd too", "odd")} == EXACT | odd | {("copy", "near", "r2")}
    assert table["id"][problems["row"] - 1].tolist() == problems["id"].tolist()


def test_without_features_equal_texts_are_copies(table):
    assert listed(find_problems(tagsift.load(table, split="part", features=False))) == EXACT


def test_given_groups_are_used_and_every_row_of_a_conflict_is_listed():
    data = Dataset(np.eye(5), [["a"], ["a"], ["b"], ["b"], ["c"]])
    conflicts = {("conflict", *pair) for pair in ("13", "23", "31")}
    assert listed(find_problems(data, np.array([7, 7, 7, 1, 2]))) == conflicts | {
        ("copy", "2", "1")
    }


@pytest.mark.parametrize("shape", [(1, 3), (400, 0), (400, 30)])
def test_plain_rows_have_no_problem(shape):
    X = np.random.default_rng(0).normal(size=shape)
    problems = find_problems(Dataset(X, np.ones((len(X), 2))))
    assert problems.empty
    assert list(problems) == ["row", "id", "kind", "other_id"]


def test_rows_from_one_template_are_no_copies_unless_they_are_equal():
    X = sparse.csr_array(np.c_[np.ones(50), np.eye(49)[[*range(49), 48]]])
    problems = find_problems(Dataset(X, np.ones((50, 2))), groups=np.zeros(50, int))
    assert listed(problems) == {("copy", "50", "49")}


def test_leaks_between_two_sets(table):
    data = tagsift.load(table, split="part")
    train, test = data.split(np.flatnonzero(~data.is_test), np.flatnonzero(data.is_test))
    assert dict(zip(test.ids, leaked_rows(train, test), strict=True)) == {
        "leak": True,
        "none too": False,
        "fresh": False,
    }
