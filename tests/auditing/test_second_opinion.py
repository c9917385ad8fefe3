"""What an audit asks of a second opinion, and what it makes of the replies."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import tagsift
from tagsift import Dataset, InputError, Sift
from tests.problems import over_tagged

NAMES = list("abcdef")
X, GIVEN, TRUTH = over_tagged(n_rows=500, n_labels=6, noise=0.05, spread=1.0)
GIVEN[:, 5] |= TRUTH[:, 0]  # a consistent mistake, for which the features vouch
DATA = Dataset(X, GIVEN, label_names=NAMES, ids=[f"r{row}" for row in range(500)])
DATA.records, DATA.kinds = pd.DataFrame({"text": list(map(str, range(500)))}), {"text": "text"}
LUCK = np.random.default_rng(1).random(TRUTH.shape)
MOSTLY_RIGHT = np.where(TRUTH ^ (LUCK < 0.07), 0.9, 0.1)


class Reader:
    """An opinion that replies from a table, and notes what it was asked."""

    def __init__(self, replies=MOSTLY_RIGHT):
        self.replies, self.asked = replies, []

    def __call__(self, texts, tags):
        cells = [(int(text), NAMES.index(tag)) for text, tag in zip(texts, tags, strict=True)]
        self.asked += cells
        return [self.replies[cell] for cell in cells]

    @property
    def rows(self):
        return {row for row, _ in self.asked}


def audit(data=DATA, **options):
    return tagsift.audit(data, Sift(n_centers=100), **options)


def mistakes(result):
    return (result.kept != TRUTH).sum()


@pytest.fixture(scope="module")
def unaided():
    return audit()


@pytest.fixture(scope="module")
def sheet(unaided):
    rows = unaided.row_check.head(100)
    return rows.assign(
        true_tags=[np.compress(TRUTH[row - 1], NAMES).tolist() for row in rows["row"]]
    )


def test_a_good_opinion_finds_a_consistent_mistake_but_is_no_check(unaided):
    reader = Reader()
    result = audit(opinion=reader)
    assert mistakes(result) < 0.5 * mistakes(unaided)
    assert (result.summary["checked"], result.summary["measured"]) == (0, None)
    assert set(result.tags["checked"]) == {""}
    # Given tags and others come mixed, in an order that does not tell them apart.
    assert reader.asked == sorted(set(reader.asked))
    assert set(reader.asked) > set(zip(*GIVEN.nonzero(), strict=True))
    assert all(0 in GIVEN[row, [t for r, t in reader.asked if r == row]] for row in range(20))


@pytest.mark.parametrize("budget", [0, 30, 150])
def test_the_budget_holds_and_checked_rows_come_first(sheet, budget):
    reader = Reader()
    audit(opinion=reader, opinion_rows=budget, verified=sheet)
    assert len(reader.rows) == budget
    assert len(reader.rows & set(sheet["row"] - 1)) == min(budget, 100)


@pytest.mark.parametrize(
    "replies", [LUCK, 1 - MOSTLY_RIGHT, LUCK * np.nan], ids=["random", "inverted", "silent"]
)
def test_checks_keep_a_bad_opinion_from_doing_harm(sheet, replies):
    without, with_it = audit(verified=sheet), audit(verified=sheet, opinion=Reader(replies))
    assert mistakes(with_it) <= mistakes(without) + 0.02 * TRUTH.sum()
    assert with_it.summary["checked"] == without.summary["checked"]


def test_an_opinion_that_could_be_of_no_use_is_refused(unaided):
    with pytest.raises(InputError, match="the data has none"):
        audit(replace(DATA, records=None, kinds={}), opinion=Reader())
    with pytest.raises(InputError, match="trained without a second opinion"):
        tagsift.audit(DATA, model=unaided.model, opinion=Reader())


@pytest.mark.parametrize("lean", [-3, 3], ids=["grudging", "generous"])
def test_a_score_on_its_own_scale_ranks_tags_but_changes_no_more(unaided, lean):
    taste = np.linspace(-1.5, 1.5, len(NAMES))
    noise = np.random.default_rng(2).normal(size=TRUTH.shape)
    result = audit(opinion=Reader(expit(3 * TRUTH - 1.5 + lean + taste + noise)))
    assert mistakes(result) <= mistakes(unaided) + 0.01 * TRUTH.sum()
    aucs = [
        roc_auc_score(TRUTH[GIVEN > 0], each.soft_labels[GIVEN > 0]) for each in (unaided, result)
    ]
    assert aucs[1] > aucs[0]
