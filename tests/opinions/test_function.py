import numpy as np
import pytest

from tagsift._errors import InputError
from tagsift.opinions import Counts, Question, open_opinion

ROW = Question("red wine", ("wine", "beer"), ("", "A drink."))


def test_a_function_is_asked_each_pair_once_and_nothing_is_stored(cache):
    calls = []

    def named(texts, tags):
        calls.append((texts, tags))
        return [None if t == "?" else t in text for text, t in zip(texts, tags, strict=True)]

    opinion = open_opinion(named)
    answers = opinion.ask([ROW, Question("", (), ()), Question("ale", ("?",), ("",)), ROW])
    np.testing.assert_equal(answers, [[1, 0], [], [np.nan], [1, 0]])
    assert opinion.ask([]) == []
    assert calls == [(["red wine", "red wine", "ale"], ["wine", "beer", "?"])]
    assert (opinion.name, opinion.counts) == ("named", Counts(requests=1))
    assert not cache.exists()


@pytest.mark.parametrize(
    ("returned", "fault"),
    [
        (None, "None for 2 pairs"),
        ([0.5], r"shape \(1,\) for 2 pairs"),
        ([[0.2, 0.8], [0.5, 0.5]], r"shape \(2, 2\)"),
        (["yes", "no"], "not all numbers"),
        ([0.5, 90], "90 for the tag 'beer'"),
        ([-np.inf, 0], "-inf for the tag 'wine'"),
    ],
)
def test_what_is_not_a_probability_for_each_pair_is_refused(returned, fault):
    with pytest.raises(InputError, match=fault):
        open_opinion(lambda texts, tags: returned).ask([ROW])


@pytest.mark.parametrize(("opinion", "url"), [(3, None), ("", None), (len, "http://localhost/v1")])
def test_what_is_no_source_is_refused(opinion, url):
    with pytest.raises(InputError, match="model"):
        open_opinion(opinion, url)
