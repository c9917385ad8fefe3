"""The intervals, in simulations where the truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tagsift._parts import Parts
from tagsift.judge import Answers, Drawn, Knowledge, Rules, judge_pairs
from tagsift.judge.measuring import Totals, measure
from tests.judge.tables import Case, made_up, one_label, several_tags, table_of


def measured(case, answers, judge=None):
    """The figures and the decided pairs. A `judge` that is given learns nothing, which is quick."""
    judgement = judge_pairs(Parts([case.pairs]), answers, Knowledge(), Rules(), judge)
    [decided] = judgement.pairs.collect("")
    return measure(judgement, Totals.of(decided)), decided


def holds(figure, value):
    return figure["low"] - 1e-9 <= value <= figure["high"] + 1e-9


def holding_for_rows(case, answers, judge=None):
    found, decided = measured(case, answers, judge)
    is_true, n_true, held, f1 = decided.at(case.truth), case.truth.sum(), {}, []
    for when, tags in {"before": decided.given, "after": decided.kept}.items():
        hits = is_true[tags].sum()
        f1.append(2 * hits / (tags.sum() + n_true))
        actual = {"precision": hits / tags.sum(), "recall": hits / n_true, "f1": f1[-1]}
        held |= {f"{name} {when}": holds(found[when][name], actual[name]) for name in actual}
    return held | {"gain": holds(found["gain"], f1[1] - f1[0])}


@pytest.mark.parametrize("consistent", [False, True], ids=["a fair judge", "one far too sure"])
def test_nine_intervals_in_ten_hold_for_random_tags(consistent):
    case, held = made_up(consistent=consistent), []
    judge = case.judge(wrong_share=0.3 if consistent else None)[0].judge
    for seed in range(100):
        found, decided = measured(case, case.random_tags(100, seed), judge)
        is_dropped = ~decided.kept & (decided.answer == 0)
        actual = {
            "wrong_share": 1 - case.is_true.mean(),
            "drop_precision": 1 - case.is_true[is_dropped].mean(),
            "right_dropped": case.is_true[is_dropped].sum(),
            "remaining": (decided.kept & ~case.is_true).sum(),
        }
        held.append([holds(found[name], value) for name, value in actual.items()])
    assert np.mean(held, axis=0).min() > 0.8
    assert np.mean(held, axis=0)[0] < 0.98


@pytest.mark.parametrize("n_suspects", [0, 400])
@pytest.mark.parametrize("make", [several_tags, one_label])
def test_they_hold_for_random_rows_also_beside_many_chosen_answers(make, n_suspects):
    case, held = make(), []
    judge, suspects = (
        case.judge(wrong_share=0.05)[0].judge,
        case.suspects(n_suspects, Drawn.BLINDLY),
    )
    for seed in range(50):
        rows = case.random_rows(100, seed)
        answers = Answers.join([rows, suspects[~np.isin(suspects.rows, rows.rows)]])
        held.append(holding_for_rows(case, answers, judge))
    shares = pd.DataFrame(held).mean()
    assert shares.min() > 0.7, shares
    assert 0.85 < shares.mean() < 0.98, shares


def test_with_every_row_checked_the_figures_are_exact():
    case = several_tags()
    found = measured(case, case.random_rows(900), case.judge()[0].judge)[0]
    precision = case.is_true[case.pairs.given].mean()
    assert list(found["before"]["precision"].values()) == pytest.approx([precision] * 3)
    assert list(found["after"]["f1"].values()) == [1, 1, 1]
    assert found["remaining"]["high"] == 0


def test_only_random_answers_measure():
    case = several_tags()
    assert measured(case, case.random_rows(100, drawn=Drawn.BLINDLY))[0] is None


def sure_judge_measures(n_wrong, n_checks):
    """The share of wrong tags among very many, where the judge takes all to be true."""
    given = np.ones((10_000, 2), bool)
    truth = given & (np.arange(given.size) >= n_wrong).reshape(given.shape)
    case = Case(table_of(given, log_odds=np.full(given.size, 12.0)), truth)
    judge = case.judge(wrong_share=0)[0].judge
    return measured(case, case.answers_at(np.arange(n_checks)), judge)[0]["wrong_share"]


def test_checks_that_all_agree_leave_room_for_unseen_mistakes():
    # One time in ten, 30 checks miss mistakes that are this common.
    assert sure_judge_measures(0, 30)["high"] > 0.75 * (1 - 0.1 ** (1 / 30))


def test_a_judge_that_knows_nothing_gives_about_wilsons_interval():
    found, wilson = (
        sure_judge_measures(20, 50),
        stats.binomtest(20, 50).proportion_ci(0.9, "wilson"),
    )
    assert found["estimate"] == pytest.approx(0.4, abs=0.002)
    assert (found["low"], found["high"]) == pytest.approx(wilson, abs=0.02)
