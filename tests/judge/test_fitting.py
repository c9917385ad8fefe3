"""The judge against a general optimiser, enumeration, and noise whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from tagsift._parts import Parts
from tagsift.judge import Drawn, Knowledge, Pairs, Rules, judge_pairs
from tagsift.judge.judgement import best_cut, fold_of
from tagsift.judge.regression import CAREFUL, Rates, fit_logistic
from tests.judge.tables import made_up, scored, several_tags
from tests.problems import one_label_each

CONSISTENT = made_up(consistent=True)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def errors(case, answers=None, **knowledge):
    return np.mean(case.judge(answers, **knowledge)[1].kept != case.is_true)


def test_the_weights_are_scikit_learns_where_nobody_slips(rng):
    design, is_true = rng.normal(size=(60, 4)), rng.random(60) < 0.6
    found = fit_logistic(sparse.csr_array(design), np.zeros(60), is_true * 1.0, 0.5, Rates(0, 1))
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8).fit(design, is_true)
    np.testing.assert_allclose(found.weights, theirs.coef_[0], atol=2e-3)


@pytest.mark.parametrize(("rates", "tolerance"), [(Rates(0, 1), 0.01), (CAREFUL, 0.1)])
def test_the_weights_and_their_evidence_match_a_general_optimiser(rng, rates, tolerance):
    design, offset, is_true = rng.normal(size=(40, 6)), rng.normal(size=40), rng.random(40) < 0.6

    def loss(weights):
        true = expit(offset + design @ weights)
        yes = true * rates.if_true + (1 - true) * rates.if_false
        return weights @ weights / 2 - stats.bernoulli.logpmf(is_true, yes).sum()

    best = minimize(loss, np.zeros(6))
    hessian = approx_fprime(best.x, lambda at: approx_fprime(at, loss, 1e-5), 1e-4)
    laplace = -best.fun - np.linalg.slogdet(hessian)[1] / 2
    found = fit_logistic(sparse.csr_array(design), offset, is_true * 1.0, 1.0, rates)
    np.testing.assert_allclose(found.weights, best.x, atol=2e-3)
    assert found.log_evidence == pytest.approx(laplace, abs=tolerance)


@pytest.mark.parametrize("shape", [(0.1, 2), (0.3, 0.3), (1, 1), (1, 30), (5, 1)])
def test_no_other_cut_has_a_higher_expected_f1(rng, shape):
    chances = np.sort(rng.beta(*shape, 2000))[::-1]
    f1_of_the_top = 2 * chances.cumsum() / (np.arange(1, 2001) + chances.sum())
    n_chosen = (chances >= best_cut(chances)).sum()
    assert f1_of_the_top[n_chosen - 1] == pytest.approx(f1_of_the_top.max(), abs=1e-4)


@pytest.mark.parametrize("consistent", [False, True])
def test_checks_tell_which_kind_of_noise_it_is(consistent):
    case = made_up(consistent=consistent)
    judgement, decided = case.judge(case.random_tags(200))
    assert judgement.judge.beliefs[int(consistent)] > 0.9
    assert decided.probability.mean() == pytest.approx(case.is_true.mean(), abs=0.08)


def test_thirty_checks_or_a_share_find_consistent_mistakes():
    assert errors(CONSISTENT) > 0.45
    assert errors(CONSISTENT, CONSISTENT.random_tags(30)) < 0.3
    assert errors(CONSISTENT, wrong_share=0.5) < 0.3


def test_checks_that_the_judge_asked_for_help_too():
    assert errors(CONSISTENT, CONSISTENT.suspects(60, Drawn.BLINDLY)) < 0.35


def test_a_stated_share_is_met_until_enough_checks_outweigh_it():
    assert CONSISTENT.judge(wrong_share=0.2)[1].probability.mean() == pytest.approx(0.8, 1e-3)
    decided = CONSISTENT.judge(CONSISTENT.random_tags(400), wrong_share=0.2)[1]
    assert decided.probability.mean() == pytest.approx(CONSISTENT.is_true.mean(), abs=0.06)


@pytest.mark.parametrize("max_true", [1, 2])
def test_no_row_keeps_or_expects_more_than_its_cap(max_true):
    confirmed = CONSISTENT.answers_at([CONSISTENT.pairs.log_odds[:3].argmin()])
    decided = CONSISTENT.judge(replace(confirmed, values=np.ones(1)), max_true=max_true)[1]
    assert decided.row_sums(decided.kept).max() == max_true
    assert decided.row_sums(decided.probability).max() <= max_true + 1e-6
    assert decided.kept[decided.answer > 0].tolist() == [True]


def test_parts_are_judged_as_the_whole_is():
    case = several_tags()
    answers = case.random_rows(60)
    parts = Parts(map(case.pairs.take, np.split(np.arange(900), [1, 300])))
    joined = Pairs.join(judge_pairs(parts, answers, Knowledge(), Rules()).pairs.collect(""))
    whole = case.judge(answers)[1]
    np.testing.assert_allclose(joined.probability, whole.probability, atol=1e-6)
    np.testing.assert_array_equal(joined.verdict, whole.verdict)


def test_a_check_does_not_score_a_judge_that_saw_it():
    answers = CONSISTENT.random_tags(30)
    flipped = replace(answers, values=answers.values * np.where(np.arange(30), 1, -1))
    first, second = (CONSISTENT.judge(each)[0].checked for each in (answers, flipped))
    folds = fold_of(first)[first.rows]
    is_own_fold = folds == folds[first.answer != second.answer]
    np.testing.assert_array_equal(first.probability == second.probability, is_own_fold)


def test_a_tag_that_the_text_names_is_likelier_true():
    case = made_up(consistent=False)
    judge, is_named = case.judge()[0].judge, np.arange(len(case.pairs)) % 10 == 0
    gain = judge.probability(case.pairs.with_evidence("named", is_named))
    gain -= judge.probability(case.pairs)
    assert (gain[is_named] > 0).all()
    assert not gain[~is_named].any()


def test_checks_teach_which_label_is_mistaken_for_which(rng):
    X, given, truth = one_label_each(flipped=0)
    given[(truth[:, 0] > 0) & (rng.random(900) < 0.65)] = np.eye(5)[1]
    case = scored(X, given, truth)
    answers = case.random_rows(100)
    judgement, taught = case.judge(answers)
    assert case.mistakes(taught, answers) < 0.3 * case.mistakes(case.judge()[1], answers)
    mix_ups = judgement.judge.views[1].mix_ups.toarray()
    assert mix_ups[1, 0] == mix_ups.max() > 0


def test_checks_that_show_no_gain_make_the_judge_change_less():
    case = several_tags()
    as_given = case._replace(truth=case.pairs.matrix(case.pairs.given).toarray())
    judgement, decided = as_given.judge(as_given.random_rows(25))
    unaided = case.judge()[1]
    assert judgement.is_cautious
    assert (decided.kept != decided.given).sum() < 0.2 * (unaided.kept != unaided.given).sum()
    assert not case.judge(case.random_rows(100))[0].is_cautious
