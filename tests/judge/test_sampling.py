"""Right answers do no harm, however they were picked, and random ones teach."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from tagsift import TagsiftWarning
from tagsift.judge import Answers, Drawn, sampling
from tests.judge.tables import Case, one_label, several_tags, table_of

pytestmark = pytest.mark.filterwarnings("ignore:The answers on")


def picked(case, how):
    pairs = case.pairs
    of_one_tag = pairs.given & (pairs.tags == 4)
    is_corrected = (pairs.matrix(pairs.given).toarray() != case.truth).any(axis=1)
    at = {
        "all uses of a tag": of_one_tag,
        "its wrong uses": of_one_tag & ~case.is_true,
        "only wrong tags": pairs.given & ~case.is_true & (pairs.rows < 400),
        "only right tags": pairs.given & case.is_true & (pairs.rows < 200),
        "only missing tags": ~pairs.given & case.is_true & (pairs.rows < 400),
    }
    if how == "the top suspects":
        return case.suspects(100, Drawn.UNKNOWN)
    if how == "only corrected rows":
        return case.whole_rows(np.flatnonzero(is_corrected)[:80], Drawn.UNKNOWN)
    return case.answers_at(np.flatnonzero(at[how]), Drawn.UNKNOWN)


@pytest.mark.parametrize("make", [several_tags, one_label])
@pytest.mark.parametrize(
    "how",
    [
        "the top suspects",
        "all uses of a tag",
        "its wrong uses",
        "only wrong tags",
        "only right tags",
        "only missing tags",
        "only corrected rows",
    ],
)
def test_picked_answers_are_obeyed_and_do_no_harm_to_other_rows(make, how):
    case = make()
    answers = picked(case, how)
    with pytest.warns(TagsiftWarning, match="look picked"):
        decided = case.judge(answers)[1]
    is_answered = decided.answer != 0
    np.testing.assert_array_equal(decided.kept[is_answered], decided.answer[is_answered] > 0)
    assert case.mistakes(decided, answers) <= case.mistakes(case.judge()[1], answers)


def test_random_gold_rows_teach_as_the_row_check_does():
    case = several_tags()
    gold = case.random_rows(100, drawn=Drawn.UNKNOWN)
    decided = case.judge(gold)[1]
    np.testing.assert_array_equal(decided.verdict, case.judge(case.random_rows(100))[1].verdict)
    assert case.mistakes(decided, gold) < 0.7 * case.mistakes(case.judge()[1], gold)


def test_missing_tags_that_were_only_confirmed_do_not_teach_that_all_are_true():
    case = several_tags()
    of_rows = case.pairs.rows < 200
    given, with_missing = (
        case.answers_at(np.flatnonzero(of_rows & chosen), Drawn.UNKNOWN)
        for chosen in (case.pairs.given, case.pairs.given | case.is_true)
    )
    mistakes = [case.mistakes(case.judge(each)[1], with_missing) for each in (given, with_missing)]
    assert mistakes[1] == mistakes[0] < case.mistakes(case.judge()[1], with_missing)


@pytest.mark.parametrize(("n_tags", "per_row"), [(2, 1), (5, 2), (400, 1), (400, 4)])
def test_random_rows_are_seldom_taken_for_picked(n_tags, per_row):
    rng = np.random.default_rng(0)
    given = (rng.exponential(size=(2000, n_tags)) * np.arange(1, n_tags + 1)).argsort(axis=1)
    pairs = table_of(given.argsort(axis=1) < per_row)
    pairs = replace(pairs, probability=expit(rng.normal(3, 2, len(pairs))))
    case = Case(pairs, pairs.matrix(rng.random(len(pairs)) < pairs.probability).toarray())
    draws = [case.random_rows(n, seed, Drawn.UNKNOWN) for n in (20, 500) for seed in range(25)]
    settled = [
        sampling.with_known_draws(each, pairs.take(np.unique(each.rows)), pairs) for each in draws
    ]
    assert sum((each.drawn == Drawn.BY_HAND).any() for each in settled) <= 1


def test_random_rows_can_show_that_rows_have_more_than_one_label_but_a_list_cannot():
    case = one_label()
    truth = case.truth.copy()
    truth[:900:5] |= np.roll(truth[:900:5], 1, axis=1)
    case = case._replace(truth=truth)
    for drawn in (Drawn.AT_RANDOM, Drawn.UNKNOWN):
        assert not case.judge(case.random_rows(100, drawn=drawn))[0].judge.one_label
    assert case.judge(case.whole_rows(np.arange(0, 100, 5), Drawn.UNKNOWN))[0].judge.one_label


@pytest.mark.parametrize(
    ("second", "of_the_third"), [([1, 0, 0], [1, -1, -1]), ([0, 1, 0], [0, 0, 0])]
)
def test_copies_share_their_answers_only_if_those_agree(second, of_the_third):
    pairs = replace(table_of(np.ones((4, 3))), copy_of=np.array([0, 0, 0, 1]))
    answers = Answers.of_rows(np.arange(2), np.array([[1, 0, 0], second]), Drawn.BY_HAND)
    decided = Case(pairs, None).judge(answers)[1]
    assert decided.answer[6:].tolist() == [*of_the_third, 0, 0, 0]
