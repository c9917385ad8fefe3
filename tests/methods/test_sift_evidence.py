"""Sift on real vocabularies, and with what a team knows: names, labellers, other scores."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

import tagsift
from benchmarks.crowds import KINDS, simulated
from tagsift import Dataset, InputError, Sift, TagsiftWarning
from tagsift.evidence import EVIDENCE, RowFacts
from tagsift.evidence.named import Named
from tests.judge.tables import table_of


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(0)
    truth = np.eye(6, dtype=int)[rng.integers(6, size=900)]
    X = truth @ rng.normal(size=(6, 12)) + rng.normal(size=(900, 12))
    return X, truth | (rng.random(truth.shape) < 0.2), truth


def n_found(problem, X, candidates):
    _, given, truth = problem
    kept = Sift(random_state=0, n_centers=100).fit(X, candidates).credible_labels_
    return ((given > truth) & (kept[: len(truth), : truth.shape[1]] == 0)).sum()


@pytest.mark.filterwarnings("ignore:Tags with under")
def test_rare_tags_and_near_copies_hide_no_wrong_tags(problem):
    (X, candidates, truth), rng = problem, np.random.default_rng(0)
    plain = n_found(problem, X, candidates)
    assert plain > 0.8 * (candidates > truth).sum()
    rare = rng.random((len(X), 400)) < 2 / len(X)
    assert n_found(problem, X, np.hstack([candidates, rare])) > 0.97 * plain
    copies = X[0] * rng.uniform(0.98, 1.02, (112, X.shape[1]))
    crowded = np.vstack([X, copies]), np.vstack([candidates, np.tile(truth[0], (112, 1))])
    assert n_found(problem, *crowded) > 0.95 * plain


@pytest.mark.parametrize(
    ("text", "tag", "share"),
    [
        ("Two TUTORIALS, at last", "tutorial", 1),
        ("a computer", "computer-vision", 0.5),
        ("a smart start", "art", 0),
        ("Learn R today", "r", 1),
        ("room 12", "12", 0),
        ("机器学习入门", "学习", 1),
        (None, "tutorial", 0),
    ],
)
def test_how_far_a_text_names_a_tag(text, tag, share):
    assert Named().measure(table_of([[1]]), RowFacts([tag], np.zeros(1, bool), [text])) == [share]


@pytest.mark.parametrize("per_row", [1, 3])
def test_each_kind_of_labeller_is_named_and_their_votes_help(problem, per_row):
    crowd = simulated(problem[0], problem[2], per_row)
    alone = Sift(random_state=0, n_centers=100).fit(crowd.X, crowd.candidates)
    model = Sift(random_state=0, n_centers=100)
    model.fit(crowd.X, crowd.candidates, annotations=crowd.annotations)
    patterns = model.labellers_.set_index("labeller")["pattern"]
    assert patterns[patterns != ""].to_dict() == {kind: kind for kind in KINDS}
    given = crowd.candidates > 0
    before, after = (
        roc_auc_score(crowd.truth[given], m.confidence_[given]) for m in (alone, model)
    )
    assert after > before
    assert alone.labellers_ is None


def test_a_labeller_who_did_little_is_drawn_to_the_crowd(problem):
    crowd = simulated(problem[0], problem[2], 3)
    row, tag = np.argwhere(crowd.candidates > crowd.truth)[0]
    annotations = pd.concat(
        [crowd.annotations, pd.DataFrame([{"row": row, "labeller": "new", "tag": str(tag)}])]
    )
    model = Sift(random_state=0, n_centers=100)
    table = model.fit(crowd.X, crowd.candidates, annotations=annotations).labellers_
    new = table.set_index("labeller").loc["new"]
    assert new["pattern"] == ""
    assert new["precision_low"] < 0.2 < new["precision"] < 0.7 < new["precision_high"]


def test_an_overused_tag_is_named(problem):
    X, _, truth = problem
    lines = [(row, who, "abcdef"[tag]) for row, tag in np.argwhere(truth) for who in "xyz"]
    lines += [(row, "z", "c") for row in range(0, len(X), 3)]
    candidates = truth.copy()
    candidates[::3, 2] = 1
    annotations = pd.DataFrame(lines, columns=["row", "labeller", "tag"])
    model = Sift(random_state=0, n_centers=100)
    model.fit(X, candidates, annotations=annotations, label_names=list("abcdef"))
    overused = model.labellers_.set_index("labeller")["overused"]
    assert overused.to_dict() == {"x": "", "y": "", "z": "c"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"row": 900, "labeller": "a", "tag": "0"}, "row 900; rows run from 0 to 899"),
        ({"row": 0, "labeller": None, "tag": "0"}, "no labeller"),
        ({"row": 0, "labeller": "a", "tag": "cat"}, "the tag 'cat'"),
        ({"row": 0, "worker": "a", "tag": "0"}, "the columns row, labeller and tag"),
    ],
)
def test_bad_annotations_are_named(problem, line, message):
    with pytest.raises(InputError, match=message):
        Sift().fit(*problem[:2], annotations=pd.DataFrame([line]))


def test_a_stored_model_judges_new_rows_one_at_a_time_or_together(problem, tmp_path):
    X, candidates, truth = problem
    model = Sift(random_state=0, n_centers=100).fit(X[:700], candidates[:700])
    tagsift.save_model(model, tmp_path / "model.tagsift")
    model = tagsift.load_model(tmp_path / "model.tagsift")

    def probabilities(rows):
        data = Dataset(X[rows], sparse.csr_array(candidates[rows]))
        return tagsift.audit(data, model=model).soft_labels.toarray()

    together, given = probabilities(slice(700, None)), candidates[700:] > 0
    assert roc_auc_score(truth[700:][given], together[given]) > 0.97
    np.testing.assert_allclose(probabilities([705])[0], together[5], atol=1e-5)


def test_only_probabilities_fitted_on_their_own_rows_get_a_warning(problem):
    X, candidates, truth = problem
    data, trees = Dataset(X, candidates), ExtraTreesRegressor(20, random_state=0)
    with pytest.warns(TagsiftWarning, match="fitted on these very rows"):
        tagsift.audit(data, probabilities=trees.fit(X, candidates).predict(X))
    result = tagsift.audit(data, probabilities=cross_val_predict(trees, X, candidates, cv=3))
    assert result.summary["warnings"] == []
    assert (result.kept != truth)[candidates > 0].mean() < 0.15


class Shouted:
    """A piece of evidence that tagsift does not have."""

    name = "shouted"

    def measure(self, pairs, facts):
        return np.array([text.isupper() for text in facts.texts])[pairs.rows]


def test_new_evidence_is_learnt_from_checks_and_a_model_without_it_still_judges(problem, tmp_path):
    X, given, _ = problem
    is_spam = np.arange(len(X)) % 3 == 0
    truth, texts = problem[2] * ~is_spam[:, None], np.where(is_spam, "BUY", "hello")
    verified = (2 * truth - 1) * (np.arange(len(X)) < 100)[:, None]
    data = Dataset(X, given)
    data.records, data.kinds = pd.DataFrame({"text": texts}), {"text": "text"}

    def stored(name):
        model = Sift(random_state=0, n_centers=100).fit(X, given, verified, texts=texts)
        tagsift.save_model(model, tmp_path / name)
        return tmp_path / name

    def spam_kept(model):
        return (tagsift.audit(data, model=model).kept * given)[is_spam].sum() / is_spam.sum()

    earlier = stored("earlier")
    at_first = spam_kept(earlier)
    with patch("tagsift.evidence.EVIDENCE", [*EVIDENCE, Shouted()]):
        later = stored("later")
        assert spam_kept(later) < 0.3 * at_first
        assert spam_kept(earlier) == at_first
    assert spam_kept(later) > 0.5 * at_first
