"""Cleaned and predicted rows keep to the data's way of listing parents."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tagsift
from tagsift.auditing.tagging.predictions import Choice, predict_table
from tagsift.judge import Answers, Drawn, Judge, Pairs, Reason, Rules, Tree, Verdict, decide
from tests.auditing.texts import made_up_texts

NAMES = ["animal", "pet", "cat", "plant"]
PARENTS = np.array([-1, 0, 1, -1])
VOCABULARY = pd.DataFrame(
    {
        "tag": ["cat", "dog", "pet", "eel", "animal"],
        "parent": ["pet", "pet", "animal", "animal", ""],
    }
)
ANCESTORS = {"cat": {"pet", "animal"}, "dog": {"pet", "animal"}, "pet": {"animal"}}
ANCESTORS |= {"eel": {"animal"}, "animal": set(), "fox": set()}


def decided(lists_parents, given, missing, answers=None, **rules):
    """One row, from the probabilities of its `given` and `missing` tags."""
    tags = np.array(sorted(map(NAMES.index, given | missing)))
    names, ones = [NAMES[tag] for tag in tags], np.ones(len(tags))
    pairs = Pairs(
        *(len(NAMES), np.zeros(1, int), 0 * tags, tags, np.isin(names, list(given))),
        *(ones, ones, ones > 0, np.zeros((1, 0)), np.zeros(1, bool)),
        answer=np.array([(answers or {}).get(name, 0) for name in names]),
        probability=np.array([(given | missing)[name] for name in names], np.float32),
    )
    judge = Judge({}, 0.0, [], tree=Tree(PARENTS, lists_parents))
    return decide(pairs, judge, Rules(**rules))


@pytest.mark.parametrize(
    ("lists_parents", "given", "missing", "options", "kept"),
    [
        (True, {"cat": 0.9}, {}, {}, "animal pet cat"),
        (True, {"animal": 0.9}, {"cat": 0.9}, {}, "animal pet cat"),
        (True, {"cat": 0.9}, {"pet": 0.01}, {"add": False}, "cat"),
        (True, {"plant": 1}, {"cat": 0}, {"add": False, "answers": {"cat": 1}}, " ".join(NAMES)),
        (True, {"animal": 0.3, "pet": 0.9}, {}, {}, "animal pet"),
        (True, {"animal": 0.05, "pet": 0.5}, {}, {}, ""),
        (True, {"animal": 0.1, "pet": 0.1}, {}, {"protected": (1,)}, "animal pet"),
        (True, dict.fromkeys(NAMES[:3], 0.9), {}, {"answers": {"pet": -1}}, "animal"),
        (True, {"pet": 1, "cat": 1}, {}, {"answers": {"pet": -1}, "protected": (2,)}, ""),
        (True, {"pet": 1, "cat": 1}, {}, {"answers": {"pet": -1}, "keep_one": True}, ""),
        (False, {"animal": 0.9}, {"cat": 0.9}, {}, "cat"),
        (False, {"animal": 0.9, "cat": 0.9}, {"pet": 0.9}, {}, "cat"),
        (False, {"animal": 0.1}, {"cat": 0.5}, {}, "animal"),
        (False, {"animal": 0.1}, {"cat": 0.9}, {"add": False}, "animal"),
        (False, {"animal": 0.9}, {"cat": 0.9}, {"protected": (0,)}, "animal"),
        (False, {"animal": 0.9}, {"cat": 0.9}, {"answers": {"animal": 1}}, "animal"),
        (False, {"animal": 0.9}, {"cat": 0.9}, {"answers": {"animal": -1}}, "cat"),
    ],
)
def test_the_tags_of_one_row(lists_parents, given, missing, options, kept):
    pairs = decided(lists_parents, given, missing, **options)
    assert " ".join(NAMES[tag] for tag in pairs.tags[pairs.kept]) == kept


def test_a_too_general_tag_is_not_called_wrong_and_no_ancestor_is_suggested():
    pairs = decided(False, {"animal": 0.9}, {"pet": 0.5, "cat": 0.9})
    assert pairs.verdict.tolist() == [Verdict.DROP, Verdict.DROP, Verdict.KEEP]
    assert pairs.reason[0] == Reason.TOO_GENERAL


@pytest.mark.parametrize(
    ("rows", "lists_parents"),
    [
        ([[1, 1, 1, 0]] * 9 + [[0, 0, 1, 0]], True),
        ([[0, 1, 1, 0]] * 3, True),  # No row has the root, which is only a heading.
        ([[0, 0, 1, 0]] * 9 + [[0, 1, 1, 0], [1, 0, 0, 0]], False),
        ([[0, 0, 1, 0], [0, 1, 1, 0]], None),
        ([[0, 0, 1, 1]], None),
    ],
)
def test_the_rows_show_whether_they_list_parents(rows, lists_parents):
    tree = Tree.recognise(PARENTS, sparse.csr_array(rows))
    assert (tree and tree.lists_parents) is lists_parents


def test_the_reasons_tell_a_needed_parent_from_a_child_that_is_ruled_out():
    spared = decided(True, {"animal": 0.1, "pet": 0.1}, {}, protected=(1,))
    assert spared.reason.tolist() == [Reason.PARENT, Reason.PROTECTED]
    refused = decided(True, {"animal": 1, "pet": 1}, {}, {"animal": -1}, protected=(1,))
    assert refused.reason.tolist() == [Reason.ANSWER, Reason.RULED_OUT]


def test_the_parents_of_a_rows_true_tags_are_true_too():
    answers = Answers.of_rows(np.array([7]), np.array([[0, 0, 1, 0]]), Drawn.AT_RANDOM)
    for lists_parents, expected in [(True, [1, 1, 1, -1]), (False, [-1, -1, 1, -1])]:
        completed = Tree(PARENTS, lists_parents).completed(answers)
        assert completed.at(np.full(4, 7), np.arange(4)).tolist() == expected


def noisy(lists_parents, most):
    """Every tenth row has lost its parents, or has the parent in place of the child."""
    table = made_up_texts(400, most=most)
    rows = [set(tags.split(";")) for tags in table["tags"]]
    for number, tags in enumerate(rows):
        above = set().union(*map(ANCESTORS.get, tags))
        if lists_parents and number % 10:
            tags |= above
        elif not (lists_parents or number % 10) and "cat" in tags and "dog" not in tags:
            tags ^= {"cat", "pet"}
    data = table.assign(tags=[";".join(sorted(tags)) for tags in rows])
    return tagsift.load(data, vocabulary=VOCABULARY), table


def assert_respected(rows, lists_parents):
    for tags in map(set, rows):
        above = set().union(*map(ANCESTORS.get, tags))
        assert above <= tags if lists_parents else not above & tags


@pytest.mark.parametrize(("lists_parents", "most"), [(True, 2), (False, 2), (False, 1)])
def test_an_audit_and_its_stored_model(lists_parents, most, tmp_path):
    data, truth = noisy(lists_parents, most)
    result = tagsift.audit(data, verified=truth[:80].rename(columns={"tags": "true_tags"}))
    for true, cleaned in zip(truth["tags"][:80], result.cleaned["tags"][:80], strict=True):
        assert set(true.split(";")) <= set(cleaned.split(";"))
    assert_respected(result.cleaned["tags"].str.split(";"), lists_parents)
    n_general = (result.tags["reason"].str.contains("too general")).sum()
    assert result.summary["too_general"] == n_general
    assert (n_general > 0, "Too general" in repr(result)) == (not lists_parents,) * 2

    tagsift.save_model(result.model, tmp_path / "model")
    batch = truth.assign(tags=result.cleaned["tags"].where(truth.index % 2 == 0, "cat"))
    again = tagsift.audit(batch, model=tmp_path / "model").cleaned["tags"]
    assert_respected([tags.split(";") for tags in again if tags], lists_parents)


@pytest.mark.parametrize("method", ["sift", "br"])
@pytest.mark.parametrize("lists_parents", [True, False])
def test_predictions(method, lists_parents, tmp_path):
    data, _ = noisy(lists_parents, 2)
    tagsift.save_model(tagsift.train(data, method, thresholds=True).model, tmp_path / "model")
    model = tagsift.load_model(tmp_path / "model")
    assert_respected(model.predict_tags(data.X), lists_parents)
    for choice in (Choice(), Choice(1), Choice(2), Choice(None, 0.01), Choice(3, 0.1, True)):
        tags = predict_table(model, data, choice)[0]["tags"]
        assert_respected(tags, lists_parents)
        if choice.top_k and choice.threshold is None:
            assert set(tags.map(len)) == {choice.top_k}
