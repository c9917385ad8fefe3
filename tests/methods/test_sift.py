import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tagsift import Dataset, InputError, Sift, TagsiftWarning, metrics
from tagsift.methods.fitting import fit_dataset
from tagsift.solvers.sift import chunks, noise, training
from tests.problems import over_tagged


def fit(X, candidates, **evidence):
    return Sift(n_centers=100, random_state=0).fit(X, candidates, **evidence)


def dropped(model, candidates):
    return candidates - model.credible_labels_


@pytest.fixture(scope="module")
def problem():
    return over_tagged(n_rows=900, n_labels=6, noise=0.25, spread=1.0)


@pytest.fixture(scope="module")
def shadowed():
    """Tag 5 is given with tag 0 whether or not it applies, so the features vouch for it."""
    X, candidates, truth = over_tagged(n_rows=900, n_labels=6, noise=0.05, spread=0.6)
    candidates[:, 5] |= truth[:, 0]
    return X, candidates, truth


def test_confidences_and_predictions_are_probabilities(problem):
    X, candidates, truth = (part[:700] for part in problem)
    model = fit(X, candidates)
    assert metrics.calibration_error(truth, candidates, model.confidence_) < 0.06
    assert metrics.cleaning_scores(truth, candidates, model.credible_labels_)["verdict_f1"] > 0.85
    np.testing.assert_allclose(model.noise_rate_, 1 - truth.sum(0) / candidates.sum(0), atol=0.1)
    X_new, _, truth_new = (part[700:] for part in problem)
    everything = np.ones_like(truth_new)
    assert metrics.calibration_error(truth_new, everything, model.predict_proba(X_new)) < 0.05


@pytest.mark.parametrize("n_centers", [50, 200])
def test_a_rows_tag_does_not_vouch_for_itself(monkeypatch, n_centers):
    X, candidates, _ = over_tagged(n_rows=200, n_features=300, noise=0.02, spread=1.0)
    seen = []

    def record(tags, index, scores, *rest):
        seen.append(scores)
        return noise.fit_noise(tags, index, scores, *rest)

    monkeypatch.setattr(training, "fit_noise", record)
    model = Sift(n_centers=n_centers, random_state=0).fit(X, candidates)
    changes = []
    for row, tag in np.argwhere(candidates == 0)[:8]:
        added = candidates.copy()
        added[row, tag] = 1
        model.fit(X, added)
        changes.append(seen[-1][row, tag] - seen[0][row, tag])
    assert abs(np.mean(changes)) < 0.02  # one row in 200 also moves the shared settings


@pytest.mark.parametrize("seed", range(3))
def test_clean_data_is_left_alone(seed):
    X, _, truth = over_tagged(n_rows=400, seed=seed)
    assert dropped(fit(X, truth), truth).sum() <= 0.01 * truth.sum()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shares", [[0.3] * 5, [0.05, 0.1, 0.2, 0.4, 0.7]])
def test_features_that_say_nothing_give_unsure_and_one_warning(seed, shares):
    rng = np.random.default_rng(seed)
    candidates = (rng.random((400, 5)) < shares).astype(int)
    with pytest.warns(TagsiftWarning, match="features say too little") as caught:
        model = fit(rng.normal(size=(400, 10)), candidates)
    assert len(caught) == 1
    np.testing.assert_array_equal(model.unsure_, candidates)
    np.testing.assert_array_equal(model.credible_labels_, candidates)
    assert model.suggestions_.nnz == 0


@pytest.mark.filterwarnings("ignore::tagsift.TagsiftWarning")
@pytest.mark.parametrize("strength", [0.15, 0.25, 0.4, 0.6, 0.9])
def test_weak_features_do_not_turn_clean_tags_into_noise(strength):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 5))
    truth = (strength * X + rng.normal(size=X.shape) > 0.5).astype(int)
    assert dropped(fit(X, truth), truth).sum() < 0.05 * truth.sum()


def test_a_rare_tag_is_unsure_and_named(problem):
    X, candidates, _ = problem
    table = pd.DataFrame(candidates).assign(rare=np.arange(len(X)) < 4).astype(int)
    with pytest.warns(TagsiftWarning, match="too rare.*'rare'") as caught:
        model = fit(X, table)
    assert len(caught) == 1
    assert model.unsure_[:4, -1].all()
    assert dropped(model, table.to_numpy())[:, :-1].any()


def test_the_warning_uses_a_data_sets_names(problem):
    X, candidates, _ = problem
    data = Dataset(X, np.c_[candidates, np.arange(len(X)) < 4], label_names=list("abcdefg"))
    with pytest.warns(TagsiftWarning, match="unsure: 'g'"):
        fit_dataset(Sift(n_centers=100), data)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_copied_rows_do_not_vouch_for_each_other(problem, container):
    X, candidates, _ = problem
    twice = fit(container(np.vstack([X, X])), np.vstack([candidates, candidates]))
    once = fit(X, candidates).confidence_
    np.testing.assert_allclose(twice.confidence_, np.vstack([once, once]), atol=1e-5)


def test_nor_do_copies_of_wide_rows_beyond_the_sample():
    X, candidates, truth = over_tagged(n_rows=1500, n_features=400, spread=3)
    X, candidates, truth = (np.vstack([part, part]) for part in (X, candidates, truth))
    model = Sift(n_centers=50, sample_size=2000, random_state=0).fit(X, candidates)
    assert metrics.cleaning_scores(truth, candidates, model.credible_labels_)["dropped_f1"] > 0.8


@pytest.mark.parametrize(("on_the_copy", "expected"), [(0, 0), (1, 1)])
def test_a_check_reaches_a_rows_copy_unless_that_has_its_own(problem, on_the_copy, expected):
    X, candidates, truth = (np.vstack([part[:300], part[:300]]) for part in problem)
    verified = np.zeros_like(truth)
    verified[[0, 300], truth[0].argmax()] = -1, on_the_copy
    kept = fit(X, candidates, verified=verified).credible_labels_
    assert kept[[0, 300], truth[0].argmax()].tolist() == [0, expected]


def test_wild_values_do_not_flatten_their_columns(problem):
    X, candidates, truth = problem
    wild = X.copy()
    wild[0], wild[1::100, 0] = 1e9, -9999
    tame, found = (
        metrics.confidence_auc(truth, candidates, fit(features, candidates).confidence_)
        for features in (X, wild)
    )
    assert found > tame - 0.02


def test_verdicts_follow_the_confidence(problem):
    X, candidates, _ = problem
    model = fit(X, candidates)
    np.testing.assert_array_equal(model.credible_labels_, model.confidence_ >= 0.4)
    middling = (model.confidence_ >= 0.4) & (model.confidence_ < 0.6)
    np.testing.assert_array_equal(model.unsure_, middling)


def test_removed_tags_are_suggested():
    X, _, truth = over_tagged(n_rows=400)
    candidates = truth * (np.arange(400) >= 20)[:, None]
    suggested = fit(X, candidates).suggestions_.toarray() > 0
    assert suggested[:20][truth[:20] > 0].mean() > 0.7
    assert truth[suggested].mean() > 0.9


def test_little_is_suggested_where_nothing_was_left_out():
    X, candidates, _ = over_tagged(n_rows=600, spread=0.6)
    suggested = fit(X, candidates).suggestions_.data
    assert (suggested >= 0.25).sum() <= 3
    assert len(suggested) < 0.05 * len(X)


def test_checks_are_obeyed_even_against_the_evidence(problem):
    X, candidates, truth = problem
    verified = np.zeros_like(truth)
    verified[:5] = (1 - 2 * truth[:5]) * candidates[:5]
    model = fit(X, candidates, verified=sparse.csr_array(verified))
    np.testing.assert_array_equal(model.confidence_[:5], verified[:5] > 0)
    np.testing.assert_array_equal(model.credible_labels_[:5], verified[:5] > 0)
    assert not model.unsure_[:5].any()


def test_confirmed_missing_tags_are_learnt_but_not_made_candidates(problem):
    X, candidates, truth = problem
    without = candidates * (np.arange(6) > 0)
    model = fit(X, without, verified=truth * (np.arange(6) == 0))
    assert not model.credible_labels_[:, 0].any()
    assert (model.predict(X)[:, 0] == truth[:, 0]).mean() > 0.9


def test_a_few_checked_rows_correct_the_others(shadowed):
    X, candidates, truth = shadowed
    before = fit(X, candidates)
    checked, rest = slice(100), slice(100, None)
    verified = np.zeros_like(truth)
    verified[checked] = ((2 * truth - 1) * candidates)[checked]
    after = fit(X, candidates, verified=verified)
    errors = [np.abs(model.confidence_ - truth)[rest, 5].sum() for model in (before, after)]
    assert errors[1] < 0.7 * errors[0]


@pytest.mark.parametrize("slip", [-1, 1])
@pytest.mark.parametrize("n_checks", [1, 5])
def test_a_few_contrary_checks_change_little(problem, slip, n_checks):
    X, candidates, _ = problem
    before = fit(X, candidates)
    surest = np.where(candidates, slip * before.confidence_, np.inf).argsort(None)[:n_checks]
    verified = np.zeros_like(candidates)
    verified.flat[surest] = slip
    after = fit(X, candidates, verified=verified)
    assert (before.credible_labels_ != after.credible_labels_).sum() < 0.02 * candidates.sum()


def test_votes_are_evidence():
    X, _, truth = over_tagged(n_rows=600, spread=1.5)
    votes = np.random.default_rng(0).binomial(3, np.where(truth, 0.85, 0.08))
    candidates = (votes > 0).astype(int)
    without, with_votes = (
        metrics.confidence_auc(truth, candidates, fit(X, candidates, **evidence).confidence_)
        for evidence in ({}, {"votes": votes, "voters": np.full(600, 3)})
    )
    assert 1 - with_votes < (1 - without) / 2


def test_one_labeller_a_row_adds_nothing(problem):
    X, candidates, _ = problem
    np.testing.assert_allclose(
        fit(X, candidates, votes=candidates).confidence_, fit(X, candidates).confidence_, atol=1e-6
    )


def test_rare_words_are_learnt_beyond_the_centres():
    rng = np.random.default_rng(0)
    topic = rng.integers(4, size=3000)
    words = np.c_[topic * 100 + rng.integers(100, size=3000), rng.integers(400, 900, (3000, 8))]
    X = sparse.csr_array((np.ones(words.size), (np.arange(3000).repeat(9), words.ravel())))
    truth = np.eye(4, dtype=int)[topic]
    model = fit(X[:2500], truth[:2500] | (rng.random((2500, 4)) < 0.2))
    assert model.score(X[2500:], truth[2500:]) > 0.9


@pytest.mark.parametrize("sample_size", [300, 50_000])
def test_chunks_and_threads_do_not_change_the_result(problem, monkeypatch, sample_size):
    X, candidates, _ = problem
    model = Sift(n_centers=100, sample_size=sample_size, random_state=0)
    whole = model.fit(X, candidates).confidence_, model.predict_proba(X)
    monkeypatch.setattr(chunks, "_CELLS_A_CHUNK", 130_000)
    model.set_params(n_jobs=2).fit(X, candidates)
    np.testing.assert_allclose(model.confidence_, whole[0], atol=2e-3)
    np.testing.assert_allclose(model.predict_proba(X), whole[1], atol=2e-3)


@pytest.mark.parametrize("n_rows", [1, 2, 3, 12])
@pytest.mark.parametrize("n_labels", [1, 2, 4])
@pytest.mark.parametrize("fill", [0, 1, None])
def test_degenerate_data_gives_finite_results_and_no_numerical_warning(n_rows, n_labels, fill):
    rng = np.random.default_rng(0)
    shape = (n_rows, n_labels)
    candidates = rng.integers(2, size=shape) if fill is None else np.full(shape, fill)
    for X in (rng.normal(size=(n_rows, 3)), np.zeros((n_rows, 3)), np.ones((n_rows, 3))):
        with warnings.catch_warnings(action="error"):
            warnings.simplefilter("ignore", TagsiftWarning)
            model = Sift(random_state=0).fit(X, candidates, verified=candidates * (X[:, :1] > 0))
            assert np.isfinite(model.confidence_).all()
            assert np.isfinite(model.decision_function(X)).all()


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({"verified": np.zeros((3, 6))}, r"verified must be .* \(900, 6\)"),
        ({"verified": 2 * np.eye(900, 6, -1)}, "verified holds 2 at row 1, column 0"),
        ({"votes": -np.eye(900, 6)}, "votes holds -1 at row 0"),
        ({"votes": 3 * np.eye(900, 6), "voters": np.full(900, 2)}, "more votes than voters"),
        ({"voters": np.ones(900)}, "without votes"),
    ],
)
def test_bad_evidence_is_named(problem, evidence, message):
    with pytest.raises(InputError, match=message):
        fit(*problem[:2], **evidence)
