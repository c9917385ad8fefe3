"""The judge against a general optimiser, enumeration, and noise whose truth is known."""

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, logit

from tagsift.solvers.judge import Scored, Totals, fit_judge, measure, views
from tagsift.solvers.judge.crowd import Crowd, fit_crowd


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def table(rng, *, consistent, n_rows=600):
    """Three tags a row. Consistent mistakes make the scorer far too sure, but leave its order."""
    candidates = rng.random((n_rows, 8)).argsort(axis=1) < 3
    log_odds = rng.normal(0, 2, candidates.sum())
    scored = Scored.of(
        candidates,
        log_odds=log_odds + 6 * consistent,
        scores=expit(log_odds),
        shares=expit(log_odds) / 2,
        uses=candidates.sum(axis=0),
        n_rows=n_rows,
    )
    return scored, rng.random(len(scored)) < expit(log_odds)


def answered(is_true, lines):
    answers = np.zeros(len(is_true), np.int8)
    answers[lines] = 2 * is_true[lines] - 1
    return answers


def errors(scored, is_true, answers=None, **told):
    _, kept, _ = fit_judge(scored, answers, **told).verdicts(scored)
    return np.mean(kept != is_true)


def test_newtons_steps_and_evidence_match_a_general_optimiser(rng, monkeypatch):
    monkeypatch.setattr(views, "_SLIP", 0)
    terms, local = rng.normal(size=(40, 3)), rng.normal(size=(40, 2))
    groups, offset, is_true = np.arange(40) % 4, rng.normal(size=40), rng.random(40) < 0.6
    design = np.hstack([terms, (np.eye(4)[groups, :, None] * local[:, None]).reshape(40, -1)])

    def loss(weights):
        chances = expit(offset + design @ weights)
        return weights @ weights / 2 - stats.bernoulli.logpmf(is_true, chances).sum()

    best = minimize(loss, np.zeros(11))
    hessian = approx_fprime(best.x, lambda at: approx_fprime(at, loss, 1e-5), 1e-4)
    common, own, evidence = views._logistic(terms, local, groups, offset, is_true, 1.0)
    np.testing.assert_allclose(np.r_[common, own.ravel()], best.x, atol=1e-3)
    assert evidence == pytest.approx(-best.fun - np.linalg.slogdet(hessian)[1] / 2, abs=0.01)


@pytest.mark.parametrize("consistent", [False, True])
def test_checks_tell_which_kind_of_noise_it_is(rng, consistent):
    scored, is_true = table(rng, consistent=consistent)
    judge = fit_judge(scored, answered(is_true, rng.permutation(len(scored))[:100]))
    assert judge.beliefs[int(consistent)] > 0.9
    assert judge.confidence(scored).mean() == pytest.approx(is_true.mean(), abs=0.08)


def test_thirty_checks_or_a_share_find_consistent_mistakes(rng):
    scored, is_true = table(rng, consistent=True)
    assert errors(scored, is_true) > 0.45
    assert errors(scored, is_true, answered(is_true, rng.permutation(len(scored))[:30])) < 0.3
    assert errors(scored, is_true, wrong_share=0.5) < 0.3


def test_checks_chosen_by_suspicion_help_too(rng):
    scored, is_true = table(rng, consistent=True)
    assert errors(scored, is_true, answered(is_true, scored.log_odds.argsort()[:60])) < 0.35


def test_a_stated_share_is_met_until_enough_checks_outweigh_it(rng):
    scored, is_true = table(rng, consistent=True)
    assert fit_judge(scored, wrong_share=0.2).confidence(scored).mean() == pytest.approx(0.8, 1e-3)
    judge = fit_judge(scored, answered(is_true, np.arange(400)), wrong_share=0.2)
    assert judge.confidence(scored).mean() == pytest.approx(is_true.mean(), abs=0.06)
    assert "not at the 20% that was stated" in judge.warnings[0]


@pytest.mark.parametrize("max_true", [1, 2])
def test_no_row_keeps_or_expects_more_than_its_cap(rng, max_true):
    scored, _ = table(rng, consistent=True)
    answers = np.zeros(len(scored), np.int8)
    answers[scored.log_odds[:3].argmin()] = 1
    confidence, kept, _ = fit_judge(scored, answers, max_true=max_true).verdicts(scored, answers)
    assert scored.row_sums(kept).max() == max_true
    assert scored.row_sums(confidence).max() <= max_true + 1e-6
    assert kept[answers > 0].all()


@pytest.mark.parametrize("n_checks", [1, 3, 5, 10, 19, 40])
def test_contrary_checks_overturn_nothing_in_silence(rng, n_checks):
    scored, _ = table(rng, consistent=True)
    answers = answered(np.zeros(len(scored), bool), np.argsort(-scored.log_odds)[:n_checks])
    before, judge = fit_judge(scored).verdicts(scored)[1], fit_judge(scored, answers)
    changed = np.mean(before != judge.verdicts(scored)[1])
    assert changed < 0.05 or (n_checks > 5 and "spot check" in judge.warnings[0])


def test_new_checks_replace_the_earlier_ones(rng):
    scored, is_true = table(rng, consistent=True)
    first, second = answered(~is_true, np.arange(50)), answered(is_true, np.arange(50, 100))
    again = fit_judge(scored, first).with_checks(scored, second)
    np.testing.assert_allclose(
        again.confidence(scored), fit_judge(scored, second).confidence(scored)
    )


def test_parts_are_judged_as_the_whole_is(rng):
    scored, is_true = table(rng, consistent=True)
    judge = fit_judge(scored, answered(is_true, np.arange(60)))
    parts = [scored.take(rows) for rows in np.array_split(np.arange(600), 3)]
    whole = judge.confidence(scored)
    np.testing.assert_allclose(np.concatenate([*map(judge.confidence, parts)]), whole, atol=1e-6)
    np.testing.assert_array_equal(judge.confidence(Scored.join(parts)), whole)


def test_a_check_does_not_score_a_judge_that_saw_it(rng):
    scored, is_true = table(rng, consistent=True)
    lines = rng.permutation(len(scored))[:30]
    found = []
    for sign in (1, -1):
        answers = answered(is_true, lines)
        answers[lines[0]] = sign
        found.append(fit_judge(scored, answers).held_out(scored, answers, lines)[0])
    assert found[0][0] == found[1][0]
    assert found[0][1] != found[1][1]


@pytest.mark.parametrize("bias", [0, 3], ids=["a calibrated judge", "one far too sure"])
def test_nine_intervals_in_ten_hold(rng, bias):
    log_odds = rng.normal(0, 2, 3000)
    is_true, confidence = rng.random(3000) < expit(log_odds), expit(log_odds + bias)
    holds = []
    for _ in range(300):
        is_checked = rng.permutation(3000) < 100
        kept = np.where(is_checked, is_true, confidence > 0.4)
        checks = is_true[is_checked], confidence[is_checked], confidence[is_checked] > 0.4
        measured = measure(*checks, Totals.of(confidence, kept, is_checked))
        actual = {
            "wrong_share": 1 - is_true.mean(),
            "drop_precision": 1 - is_true[~kept & ~is_checked].mean(),
            "remaining": (kept & ~is_true).sum(),
        }
        holds.append([measured[k]["low"] <= v <= measured[k]["high"] for k, v in actual.items()])
    assert (np.mean(holds, axis=0) > 0.85).all()
    assert np.mean(holds, axis=0)[0] < 0.96


def test_checks_that_all_agree_leave_room_for_unseen_mistakes():
    is_true = np.arange(30) < 20
    totals = Totals(np.array([1000, 2000]), np.array([1000, 0]), np.array([10, 20]))
    found = measure(is_true, is_true * 1.0, is_true, totals)["wrong_share"]
    # One time in ten, 30 checks miss mistakes that are this common.
    assert found["high"] - found["estimate"] > 1 - 0.1 ** (1 / 30)


def test_a_judge_that_knows_nothing_gives_wilsons_interval():
    is_true, ones = np.arange(50) < 30, np.ones(50)
    totals = Totals(np.array([0, 1e9]), np.zeros(2), np.array([20, 30]))
    found = measure(is_true, ones, ones > 0, totals)["wrong_share"]
    wilson = stats.binomtest(20, 50).proportion_ci(0.9, "wilson")
    assert (found["low"], found["estimate"], found["high"]) == pytest.approx(
        (wilson.low, 0.4, wilson.high), abs=0.002
    )


def voted(gave, saw):
    """One tag a row, given by the labellers in `gave`. Rows where nobody gave it have no line."""
    candidates, zeros = gave.any(axis=1, keepdims=True), np.zeros(gave.any(axis=1).sum())
    scored = Scored.of(
        candidates, log_odds=zeros, scores=zeros, shares=zeros, uses=np.array([99]), n_rows=99
    )
    return scored.told(None, sparse.csr_array(gave), sparse.csr_array(saw))


def test_votes_weigh_as_a_ratio_of_truncated_binomials():
    counts = np.array([1, 2, 4])
    scored = voted(np.arange(4) < counts[:, None], np.ones((3, 4)))
    true, false = (stats.binom(4, chance) for chance in (0.8, 0.1))
    crowd = Crowd(np.tile(logit([0.8, 0.1]), (4, 1)), np.array([true.sf(0), false.sf(0)]))
    expected = np.log(true.pmf(counts) / true.sf(0) / (false.pmf(counts) / false.sf(0)))
    np.testing.assert_allclose(crowd.evidence(scored), expected, atol=1e-6)


def test_each_labellers_rates_are_recovered_though_unvoted_tags_are_unseen(rng):
    rates = np.array([[0.9, 0.05], [0.6, 0.1], [0.8, 0.4], [0.3, 0.3], [0.8, 0.1]])
    is_true = rng.random(8000) < 0.4
    saw = rng.random((8000, 5)).argsort(axis=1) < 4
    gave = saw & (rng.random((8000, 5)) < rates.T[1 - is_true])
    scored = voted(gave, saw)
    crowd, shift = fit_crowd(scored, np.zeros(len(scored)), 1.5)
    np.testing.assert_allclose(expit(crowd.rates), rates, atol=0.03)
    assert expit(shift) == pytest.approx(is_true[gave.any(axis=1)].mean(), abs=0.02)


def test_a_tag_that_the_text_names_is_likelier_true(rng):
    scored, _ = table(rng, consistent=False)
    judge, is_named = fit_judge(scored), np.arange(len(scored)) % 10 == 0
    gain = judge.confidence(scored.told(scored.matrix(is_named), None, None))
    gain -= judge.confidence(scored)
    assert (gain[is_named] > 0).all()
    assert not gain[~is_named].any()


def test_many_checks_that_only_confirm_tags_get_a_warning(rng):
    scored, _ = table(rng, consistent=False)
    judge = fit_judge(scored, answered(np.ones(len(scored), bool), np.arange(30)))
    assert "all with the same answer" in judge.warnings[0]
